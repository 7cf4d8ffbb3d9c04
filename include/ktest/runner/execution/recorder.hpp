// Sends a running test's events, and tracks which iterations are open. Any thread of the test may use it.
#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <vector>

#include <ktest/core/failure.hpp>
#include <ktest/runner/report/events.hpp>

namespace ktest::detail::runner::execution {

class recorder {
 public:
  explicit recorder(report::event_sink& to) : to_(to) {}

  /// Does nothing once the device is lost: all that follows from that is noise.
  void send(const report::record& event) {
    const std::lock_guard lock(mutex_);
    // Iterations that an exception left are reported late, so that the exception itself is reported inside them.
    for (; abandoned_ > 0; --abandoned_) {
      if (!closed_) to_.send(report::left(report::iteration_end::abandoned));
    }
    if (!closed_) to_.send(event);
  }

  void note(const std::string& text) { send(report::noted(text)); }

  void check() {
    if (checks_++ == 0 || abandoned_ > 0) send(report::checked());
  }

  [[nodiscard]] unsigned long long check_count() const { return checks_; }

  void use_seed() {
    if (!used_seed_.exchange(true)) send(report::used_seed());
  }

  /// Reports it inside the iterations that the exception has just left.
  void fail_by_exception(const core::failure& failure) {
    const std::lock_guard lock(mutex_);
    if (!closed_) to_.send(report::failed(failure));
  }

  void enter(const report::iteration& which) {
    const std::lock_guard lock(mutex_);
    send(report::entered(which));
    open_.push_back({checks_, std::uncaught_exceptions()});
  }

  /// Whether an exception is leaving the innermost iteration.
  [[nodiscard]] bool is_unwinding() {
    const std::lock_guard lock(mutex_);
    return std::uncaught_exceptions() > open_.back().exceptions;
  }

  /// Returns whether the iteration executed a check. `ends_test` says that no further one will run.
  bool leave(bool ends_test = false) {
    const std::lock_guard lock(mutex_);
    const bool has_checked = checks_ > open_.back().checks;
    if (is_unwinding() || ends_test) {
      ++abandoned_;
    } else {
      send(report::left(has_checked ? report::iteration_end::checked : report::iteration_end::unchecked));
    }
    open_.pop_back();
    return has_checked;
  }

  /// The last event.
  void lose_device(const report::device_loss& loss) {
    const std::lock_guard lock(mutex_);
    if (!closed_) to_.send(report::lost_device(loss));
    closed_ = true;
  }

  [[nodiscard]] bool is_closed() const { return closed_; }

 private:
  /// The counts when it began.
  struct open_iteration {
    unsigned long long checks;
    int exceptions;
  };

  report::event_sink& to_;
  std::recursive_mutex mutex_;
  std::atomic<unsigned long long> checks_{0};
  std::atomic<int> abandoned_{0};
  std::atomic<bool> used_seed_{false};
  std::atomic<bool> closed_{false};
  std::vector<open_iteration> open_;
};

}  // namespace ktest::detail::runner::execution
