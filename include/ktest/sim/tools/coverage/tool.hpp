// Counts how many threads enter each basic block.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <ktest/sim/model/events.hpp>
#include <ktest/sim/tools/coverage/recorder.hpp>
#include <ktest/sim/tools/report/finding_counts.hpp>

namespace ktest::detail::sim::tools::coverage {

class observer {
 public:
  explicit observer(const kernel& entry) : kernel_(entry) {}

  void on(const events::function_entry& event) {
    if (event.frame.slot >= by_frame_.size()) by_frame_.resize(event.frame.slot + 1);
    by_frame_[event.frame.slot] = counters_for(kernel_, *event.frame.callee);
  }

  KTEST_DETAIL_INLINE void on(const events::probe& event) {
    const call_frame& frame = *event.now.warp->frame;
    by_frame_[frame.slot][event.now.instruction - frame.body->instructions.data()] +=
        static_cast<unsigned>(count_lanes(event.lanes));
  }

  void on(const events::launch_pause& /*event*/) const { add_counters(kernel_); }

 private:
  const kernel& kernel_;
  std::vector<std::uint64_t*> by_frame_;
};

struct tool {
  static std::unique_ptr<observer> start(grid_state& grid, report::pending_findings& /*found*/) {
    return grid.settings.measures_coverage ? std::make_unique<observer>(grid.kernel) : nullptr;
  }
};

}  // namespace ktest::detail::sim::tools::coverage
