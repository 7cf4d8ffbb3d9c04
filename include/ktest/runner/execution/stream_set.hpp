// The text streams of this process.
#pragma once

#include <list>
#include <mutex>

#include <ktest/launch/device_session.hpp>
#include <ktest/runner/execution/open_stream.hpp>

namespace ktest::detail::runner::execution {

struct stream_set {
  std::recursive_mutex mutex;  // separate from the device's, which a hanging test holds
  std::list<open_stream> all;
  open_stream* of_test = nullptr;  // ktest::test_stream()

  /// Makes sure that the test's own stream exists. The log must be empty.
  [[nodiscard]] core::status provide(launch::device_session& session) {
    const std::lock_guard lock(mutex);
    if (of_test == nullptr) of_test = &all.emplace_back(session.backend(), "ktest::test_stream()", 1 << 16, 1 << 10);
    if (of_test->is_open()) return {};
    const core::status status = of_test->open();
    return status.ok() ? session.log().set_stream(of_test->handle) : status;
  }

  /// After a synchronisation that found this.
  [[nodiscard]] core::status drain(const launch::sync_result& found) {
    const std::lock_guard lock(mutex);
    core::status status;
    for (open_stream& each : all) {
      if (found.context_lost || found.was_reset) each.forget_device();
      if (status.ok()) status = each.drain();
    }
    return status;
  }

  void remove(const open_stream& gone) {
    all.remove_if([&](const open_stream& each) { return &each == &gone; });
  }
};

/// Never destroyed: a static stream may outlive any other static.
[[nodiscard]] inline stream_set& program_streams() {
  static stream_set& only = *new stream_set;
  return only;
}

}  // namespace ktest::detail::runner::execution
