// After a launch that left blocks out, nothing is known of what those would have written. So every allocation that the
// kernel can write to becomes undefined, except for the final stores of the blocks that ran. These bytes are called
// left out. A kernel that uses them, or a host that can read them, makes what follows inconclusive.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include <ktest/sim/model/events.hpp>
#include <ktest/sim/tools/report/finding_counts.hpp>

namespace ktest::detail::sim::tools::edges {

using namespace model;

/// What the running test has seen. It outlasts a reset of the device.
struct test_state {
  std::atomic<bool> host_has_read{false};  // left-out bytes, or at least it can have
  const void* exempt_target = nullptr;     // of the next copy, which is ktest's own
};

inline test_state this_test;

/// tool_impl.hpp implements it. It is rarely wanted, so it stays out of the code that all launches run.
class observer {
 public:
  virtual ~observer() = default;

  virtual void on(const events::access& event) = 0;
  virtual void on(const events::fence& event) = 0;
  virtual void on(const events::launch_pause& event) = 0;
};

struct tool {
  std::map<std::uint64_t, std::uint64_t> partial;  // the serials, by address, of the allocations with left-out bytes
  std::string notes;                               // a line for each launch that left blocks out

  [[nodiscard]] std::unique_ptr<observer> start(grid_state& grid, report::pending_findings& found);
  void on(const events::host_copy& event, device_state& device, report::pending_findings& found);

  /// Whether its undefined bytes count as left out.
  [[nodiscard]] bool is_partial(const allocation& home) const;
  [[nodiscard]] bool has_left_out(device_state& device, const allocation& home, std::uint64_t address,
                                  std::uint64_t bytes) const;
  /// Left-out bytes may have been copied to it. Null stands for ordinary host memory.
  void note_copy_to(const allocation* home);
  void forget_freed(address_space& memory);
};

}  // namespace ktest::detail::sim::tools::edges
