// Who has called the runtime. That initialises the driver, and makes the primary context current in the calling thread.
#pragma once

#include <atomic>
#include <cstring>

namespace ktest::detail::sim::api::cudart {

struct runtime_use {
  static inline std::atomic<bool> by_process{false};
  static inline thread_local bool by_thread = false;  // the driver clears it once it has acted on it

  /// The calls that register device code before main do not count.
  static void note(const char* call) {
    constexpr char registration[] = "__cudaRegister";
    if (!by_thread && std::strncmp(call, registration, sizeof registration - 1) != 0) by_process = by_thread = true;
  }
};

}  // namespace ktest::detail::sim::api::cudart
