// A child that a test forks shares the worker's pipe, so what it sends late would be taken for a later test's.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <new>

namespace ktest::detail::runner::isolation {

class fork_watch {
 public:
  explicit fork_watch(int pipe)
      : pipe_(pipe),
        shared_(::mmap(nullptr, sizeof finished_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) {
    if (shared_ == MAP_FAILED) throw std::bad_alloc();
  }

  [[nodiscard]] bool is_in_child() const { return ::getpid() != worker_; }

  /// In the worker, before it announces that.
  void note_finished_test() {
    const pipe_lock lock(pipe_);
    *static_cast<std::size_t*>(shared_) = ++finished_;
  }

  /// In a child. Calls `send(is_late)`, during which the worker cannot finish a test.
  template <class Send>
  void send_from_child(Send send) const {
    const pipe_lock lock(pipe_);
    send(*static_cast<const std::size_t*>(shared_) != finished_);
  }

 private:
  /// Such a lock belongs to a process, and ends with it.
  struct pipe_lock {
    int pipe;

    explicit pipe_lock(int locked) : pipe(locked) { set(F_LOCK); }
    ~pipe_lock() { set(F_ULOCK); }

    /// It fails if the test has closed the pipe, which the next write reports.
    void set(int command) const { [[maybe_unused]] const int status = ::lockf(pipe, command, 0); }
  };

  int pipe_;
  void* shared_;              // the worker's `finished_`
  std::size_t finished_ = 0;  // tests; in a child, as it was at the fork
  pid_t worker_ = ::getpid();
};

}  // namespace ktest::detail::runner::isolation
