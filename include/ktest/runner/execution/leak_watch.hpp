// Notices when memory that earlier tests left allocated may starve later ones. ktest never frees it, since statics and
// caching allocators outlive tests; it asks for a fresh worker instead.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ktest/codegen/codegen.hpp>
#include <ktest/runner/execution/running_test.hpp>
#include <ktest/runner/execution/simulation.hpp>

namespace ktest::detail::runner::execution {

class leak_watch {
 public:
  /// Once the device is open.
  void begin_test(device_access& device) {
    if (free_at_first_ == 0) free_at_first_ = free_bytes(device);
    const core::simulator* const simulator = find_simulator();
    failed_allocations_ = simulator != nullptr ? simulator->failed_allocations() : 0;
  }

  /// Whether the test may have failed or been skipped only for lack of memory.
  [[nodiscard]] bool may_have_starved(const running_test& test) const {
    if (test.failure_count == 0 && !test.is_stopped) return false;
    if (const core::simulator* const simulator = find_simulator())
      return simulator->failed_allocations() > failed_allocations_;
    // A GPU does not tell when malloc has failed in a kernel.
    return test.lacked_memory || (test.failure_count > 0 && codegen::uses_kernel_heap());
  }

  /// Whether so much has leaked that a later test may quietly do less.
  [[nodiscard]] bool has_leaked_much(device_access& device) const {
    return device.session() != nullptr && free_bytes(device) < free_at_first_ - free_at_first_ / 4;
  }

 private:
  static std::size_t free_bytes(device_access& device) {
    std::size_t bytes = 0;
    return device.session()->backend().free_memory(bytes).ok() ? bytes : 0;
  }

  std::size_t free_at_first_ = 0;
  std::uint64_t failed_allocations_ = 0;
};

}  // namespace ktest::detail::runner::execution
