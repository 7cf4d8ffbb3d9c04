// The simulator's lock, and the threads that it starts.
#pragma once

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <ctime>
#include <mutex>

#include <ktest/sim/device/errors.hpp>
#include <ktest/support/thread.hpp>

namespace ktest::detail::sim::device {

/// Set in a stream's host function, which may not call the device, and during a call: a signal handler that calls exit
/// must not wait for the lock that its own thread holds.
inline thread_local bool calls_are_forbidden = false;

/// With a plain mutex, a holder that unlocked only for an instant could keep the other threads out for ever.
class fair_mutex {
 public:
  void lock() {
    ++waiting_;
    mutex_.lock();
    --waiting_;
  }
  void unlock() { mutex_.unlock(); }

  /// For the holder: lets any waiting thread in, and stays out for at least this long.
  void yield(unsigned microseconds) {
    if (microseconds == 0 && waiting_ == 0) return;
    unlock();
    ::usleep(std::max(microseconds, 1U));
    lock();
  }

 private:
  std::mutex mutex_;
  std::atomic<int> waiting_{0};
};

/// It is detached unless it was joined.
class background_thread {
 public:
  background_thread(void* (*body)(void*), void* argument) {
    require(support::start_background_thread(body, argument, &thread_), error::operating_system);
  }
  background_thread(const background_thread&) = delete;
  background_thread& operator=(const background_thread&) = delete;
  ~background_thread() {
    if (!is_joined_) ::pthread_detach(thread_);
  }

  [[nodiscard]] bool joins_within(long microseconds) {
    constexpr long second = 1'000'000'000;
    timespec now{};
    ::clock_gettime(CLOCK_REALTIME, &now);
    const long nanoseconds = now.tv_nsec + microseconds * 1000;
    const timespec deadline{now.tv_sec + nanoseconds / second, nanoseconds % second};
    is_joined_ = is_joined_ || ::pthread_timedjoin_np(thread_, nullptr, &deadline) == 0;
    return is_joined_;
  }

 private:
  pthread_t thread_{};
  bool is_joined_ = false;
};

}  // namespace ktest::detail::sim::device
