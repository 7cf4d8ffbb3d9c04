// Runs a host function that was queued in a stream.
#pragma once

#include <utility>

#include <ktest/sim/device/host_threads.hpp>
#include <ktest/sim/device/work.hpp>

namespace ktest::detail::sim::device {

/// As with a GPU it has a thread of its own, since it may wait for the one that submitted it.
class host_call {
 public:
  host_call(const host_work& what, error status) : thread_(start(what, status)) {}

  /// The first call waits longer, so that a function which does not block keeps its place in the order.
  [[nodiscard]] bool has_returned() { return thread_.joins_within(std::exchange(timeout_microseconds_, 20)); }

 private:
  struct arguments {
    host_work what;
    error status;
  };

  static background_thread start(const host_work& what, error status) {
    const auto run = [](void* owned) -> void* {
      const arguments mine = *static_cast<arguments*>(owned);
      delete static_cast<arguments*>(owned);
      calls_are_forbidden = true;
      mine.what.invoke(mine.what, mine.status);
      return nullptr;
    };
    auto* const handed = new arguments{what, status};
    try {
      return {run, handed};
    } catch (const api_error&) {
      delete handed;
      throw;
    }
  }

  background_thread thread_;
  long timeout_microseconds_ = 100'000;
};

}  // namespace ktest::detail::sim::device
