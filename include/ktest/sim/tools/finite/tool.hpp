// ktest::finite(): follows the NaNs and infinities that arithmetic makes, and reports those that reach global memory.
#pragma once

#include <memory>

#include <ktest/sim/model/events.hpp>
#include <ktest/sim/tools/report/finding_counts.hpp>

namespace ktest::detail::sim::tools::finite {

using namespace model;

/// tracker.hpp implements it. It is rarely wanted, so it stays out of the code that all launches run.
class observer {
 public:
  virtual ~observer() = default;

  void on(const events::function_entry& event) { ++event.frame.watchers; }
  virtual void on(const events::instruction& event) = 0;
  virtual void on(const events::access& event) = 0;
  virtual void on(const events::parameter_copy& event) = 0;
  virtual void on(const events::function_exit& event) = 0;
  virtual void on(const events::launch_pause& event) = 0;
};

[[nodiscard]] std::unique_ptr<observer> make_tracker(grid_state& grid, report::pending_findings& found);

struct tool {
  static std::unique_ptr<observer> start(grid_state& grid, report::pending_findings& found) {
    return grid.settings.options.requires_finite ? make_tracker(grid, found) : nullptr;
  }
};

}  // namespace ktest::detail::sim::tools::finite
