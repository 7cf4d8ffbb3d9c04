// Delays abort(), so that a worker can still report when the GPU's runtime ends it over a kernel's fault.
#pragma once

#include <semaphore.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <ctime>
#include <thread>
#include <utility>

namespace ktest::detail::runner::isolation {

/// For ktest's own threads, which must not receive the program's signals.
inline void block_signals() {
  sigset_t all;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

class abort_watch {
 public:
  /// `report` runs in a thread of its own, since a signal handler may call very few functions. If it returns, or takes
  /// long because the aborting thread holds a lock that it needs, the abort goes on.
  template <class Report>
  static void start(Report report) {
    process_ = ::getpid();
    ::sem_init(&aborting_, 0, 0);
    ::sem_init(&done_, 0, 0);
    std::thread([report] {
      block_signals();
      while (::sem_wait(&aborting_) != 0) {
      }
      report();
      ::sem_post(&done_);
    }).detach();
    struct sigaction action{};
    action.sa_handler = delay;
    ::sigaction(SIGABRT, &action, &previous_);
  }

 private:
  static constexpr int most_seconds = 10;

  static void delay(int signal) {
    if (::getpid() == process_) {  // a child that a test forked has no such thread
      ::sem_post(&aborting_);
      const timespec deadline{std::time(nullptr) + most_seconds, 0};
      while (::sem_timedwait(&done_, &deadline) != 0 && errno == EINTR) {
      }
    }
    ::sigaction(signal, &previous_, nullptr);
    ::raise(signal);
  }

  static inline pid_t process_ = 0;
  static inline sem_t aborting_;
  static inline sem_t done_;
  static inline struct sigaction previous_;
};

}  // namespace ktest::detail::runner::isolation
