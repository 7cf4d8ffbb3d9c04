// Under ktest::edge_groups: finds a 32-bit index that has overflowed, also where the access stays in bounds.
#pragma once

#include <cstdint>
#include <memory>

#include <ktest/sim/model/events.hpp>
#include <ktest/sim/tools/report/finding_counts.hpp>

namespace ktest::detail::sim::tools::overflow {

using namespace model;

/// tracker.hpp implements it. It is rarely wanted, so it stays out of the code that all launches run.
class observer {
 public:
  virtual ~observer() = default;

  void on(const events::function_entry& event) { ++event.frame.watchers; }
  virtual void on(const events::instruction& event) = 0;
};

[[nodiscard]] std::unique_ptr<observer> make_tracker(grid_state& grid);

struct tool {
  static std::unique_ptr<observer> start(grid_state& grid, report::pending_findings& /*found*/) {
    if (grid.settings.options.edge_groups == 0) return nullptr;
    std::uint64_t bytes = 0;
    for (const memory_kind kind : {memory_kind::device, memory_kind::managed, memory_kind::pinned})
      bytes += grid.device.memory.used_bytes(kind);
    return bytes > INT32_MAX ? make_tracker(grid) : nullptr;
  }
};

}  // namespace ktest::detail::sim::tools::overflow
