// Threads that the program must not notice.
#pragma once

#include <pthread.h>

#include <csignal>
#include <initializer_list>

namespace ktest::detail::support {

/// The thread receives none of the program's signals. Without `joinable` it is detached. False if it cannot start.
[[nodiscard]] inline bool start_background_thread(void* (*body)(void*), void* argument = nullptr,
                                                  pthread_t* joinable = nullptr) {
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) ::sigdelset(&all, fault);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  const bool has_started = ::pthread_create(&thread, nullptr, body, argument) == 0;
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (joinable != nullptr) {
    *joinable = thread;
  } else if (has_started) {
    ::pthread_detach(thread);
  }
  return has_started;
}

}  // namespace ktest::detail::support
