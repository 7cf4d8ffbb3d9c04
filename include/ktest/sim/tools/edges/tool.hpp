// After a launch that left blocks out, nothing is known of what those would have written. So in each allocation that
// the launch wrote to, all other bytes become undefined, and so do those that it updated atomically. So does an
// allocation that it was given and did not touch.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <ktest/sim/model/events.hpp>
#include <ktest/sim/tools/report/finding_counts.hpp>

namespace ktest::detail::sim::tools::edges {

using namespace model;

/// tool_impl.hpp has the definitions.
class partial_launches {
 public:
  std::string notes;  // a line for each

  /// Marks a finding about undefined bytes of an allocation that existed at an earlier such launch, and all after it.
  void excuse(std::vector<finding>& found, address_space& memory);
  void add(const grid_state& grid);

 private:
  // The serial of the latest allocation at such a launch. It counts only once that launch's own findings have been
  // taken.
  std::uint64_t latest_allocation_ = 0;
  std::uint64_t next_latest_allocation_ = 0;
};

using unwritten_query = std::vector<region>(device_state&, const allocation&, std::uint64_t address,
                                            std::uint64_t bytes);

class observer {
 public:
  observer(grid_state& grid, partial_launches& launches, unwritten_query* find_unwritten)
      : grid_(grid), launches_(launches), find_unwritten_(find_unwritten) {}

  void on(const events::access& event);
  void on(const events::launch_pause& event);

 private:
  void forget_the_rest(allocation& home, std::vector<region>::const_iterator first) const;
  void forget_untouched_arguments() const;

  grid_state& grid_;
  partial_launches& launches_;
  unwritten_query* find_unwritten_;
  std::vector<region> stores_;  // an atomic update has the size 0
  std::vector<const allocation*> touched_;
};

template <unwritten_query* FindUnwritten>
struct tool {
  partial_launches launches;

  std::unique_ptr<observer> start(grid_state& grid, report::pending_findings& /*found*/) {
    const core::extent all = grid.request.shape.grid;
    const bool is_whole = grid.running.x == all.x && grid.running.y == all.y && grid.running.z == all.z;
    return is_whole ? nullptr : std::make_unique<observer>(grid, launches, FindUnwritten);
  }
};

}  // namespace ktest::detail::sim::tools::edges
