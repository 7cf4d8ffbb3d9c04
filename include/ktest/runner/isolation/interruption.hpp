// Turns SIGINT, SIGTERM and SIGHUP into a flag, so that the supervisor can end its worker and finish the report.
#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <cstddef>

namespace ktest::detail::runner::isolation {

/// Catches the signals for as long as it lives.
class interruption {
 public:
  interruption() {
    caught_ = 0;
    for (std::size_t i = 0; i < signals.size(); ++i) {
      ::sigaction(signals[i], nullptr, &previous_[i]);
      if (signals[i] == SIGHUP && previous_[i].sa_handler == SIG_IGN) continue;  // under nohup
      struct sigaction action{};
      // A closed pipe should be an error from write(), and an inherited SIG_IGN would hide how a worker ended.
      action.sa_handler = signals[i] == SIGPIPE ? SIG_IGN : signals[i] == SIGCHLD ? SIG_DFL : remember;
      ::sigaction(signals[i], &action, nullptr);
    }
  }
  interruption(const interruption&) = delete;
  interruption& operator=(const interruption&) = delete;
  ~interruption() {
    for (std::size_t i = 0; i < signals.size(); ++i) ::sigaction(signals[i], &previous_[i], nullptr);
  }

  [[nodiscard]] static bool has_come() { return caught_ != 0; }

  /// Acts as if a signal had come.
  static void raise() { caught_ = SIGINT; }

 private:
  static constexpr std::array<int, 5> signals{SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGCHLD};

  static void remember(int signal) { caught_ = signal; }

  static inline std::atomic<int> caught_ = 0;
  std::array<struct sigaction, signals.size()> previous_{};
};

}  // namespace ktest::detail::runner::isolation
