// One launch of a kernel, from its first block to its last. grid_impl.hpp has the definitions.
#pragma once

#include <atomic>
#include <memory>

#include <ktest/sim/model/kernel.hpp>
#include <ktest/sim/model/launch.hpp>

namespace ktest::detail::sim::execution {

/// While any thread keeps this above 0, `advance` soon returns `waiting`, however long the kernel would run.
inline std::atomic<int> pause_requests{0};

class grid {
 public:
  /// The device and the kernel must outlive it.
  grid(model::device_state& device, const model::kernel& entry, model::launch request);
  ~grid();

  /// Runs until the kernel ends or waits. `stuck` means that this call changed no memory. Anything may change between
  /// two calls.
  [[nodiscard]] model::progress advance();
  /// After `failed`.
  [[nodiscard]] const model::fault& failure() const;
  /// After `stuck`.
  [[nodiscard]] model::finding deadlock() const;
  /// After `waiting` or `stuck`: where the threads stand.
  [[nodiscard]] model::finding hang() const;

 private:
  class runner;
  std::unique_ptr<runner> runner_;
};

}  // namespace ktest::detail::sim::execution
