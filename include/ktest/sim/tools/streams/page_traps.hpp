// Notices the first access of a host thread to a page. The access then goes on as if nothing had happened.
//
// With userfaultfd the page is taken away until it is accessed, which neither system calls nor signal handlers notice.
// Only privileged processes may use that, so others protect the page and catch SIGSEGV. A system call would then fail,
// so such a trap is set only where every access is a race.
#pragma once

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include <ktest/sim/memory/page_table.hpp>
#include <ktest/support/file.hpp>
#include <ktest/support/text.hpp>
#include <ktest/support/thread.hpp>

namespace ktest::detail::sim::tools::streams {

struct host_access {
  std::uint64_t address = 0;  // 0 for none
  std::uint64_t instruction = 0;
};

class page_traps {
 public:
  static constexpr std::uint64_t page_size = memory::shadow_page_bytes;

  /// Never destroyed, since the program may access memory until its end.
  [[nodiscard]] static page_traps& instance() {
    static page_traps& only = *new page_traps;
    return only;
  }

  /// The id of a thread whose accesses do not count, or 0.
  std::atomic<long> ignored_thread{0};

  /// Whether a page may hold bytes that the host is allowed to access.
  [[nodiscard]] bool is_transparent() {
    const std::lock_guard<std::mutex> held(mutex_);
    choose_method();
    return method_ == method::userfaultfd;
  }

  /// Sets a trap on each of these pages, if it can.
  void set(std::uint64_t first, std::uint64_t pages) {
    const std::lock_guard<std::mutex> held(mutex_);
    choose_method();
    pages = std::min<std::uint64_t>(pages, most_pages - traps_.size());
    if (method_ == method::none || pages == 0) return;
    for (std::uint64_t page = 0; page < pages; ++page) traps_[first + page * page_size].is_set = true;
    set_count_ += pages;
    if (method_ == method::signal ? protect(first, pages * page_size) : take_away(first, pages * page_size)) return;
    for (std::uint64_t page = 0; page < pages; ++page) spring(first + page * page_size, {});
  }

  /// Removes the page's trap, if it has one, and returns the access that it caught.
  host_access remove(std::uint64_t page) {
    const std::lock_guard<std::mutex> held(mutex_);
    const auto found = traps_.find(page);
    if (found == traps_.end()) return {};
    spring(page, {});
    const host_access caught = found->second.caught;
    traps_.erase(found);
    return caught;
  }

  /// The pages whose traps have been sprung since the last call.
  [[nodiscard]] std::vector<std::uint64_t> take_sprung() {
    std::vector<std::uint64_t> pages;
    const std::lock_guard<std::mutex> held(mutex_);
    pages.swap(sprung_);
    return pages;
  }

 private:
  /// Each trap may split a mapping, of which Linux allows a process 65,530.
  static constexpr std::size_t most_pages = 16384;

  enum class method { unknown, none, userfaultfd, signal };

  struct trap {
    bool is_set = false;
    std::vector<std::byte> content{};  // of a page that was taken away
    host_access caught{};
  };

  page_traps() {
    // A child must find all of its memory, and has no use for the parent's descriptor.
    const auto in_child = [] {
      if (instance().method_ == method::userfaultfd) ::close(instance().faults_);
      instance().method_ = method::unknown;
      instance().mutex_.unlock();
    };
    const auto before_fork = [] {
      instance().mutex_.lock();
      instance().spring_all();
    };
    ::pthread_atfork(before_fork, [] { instance().mutex_.unlock(); }, in_child);
  }

  static void* pointer_to(std::uint64_t address) {
    return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  /// A debugger could not read a page that was taken away, and would stop at the signal.
  void choose_method() {
    if (method_ != method::unknown) return;
    const bool is_debugged =
        !support::contains(support::read_file("/proc/self/status").value_or(""), "TracerPid:\t0\n");
    method_ = is_debugged || ::getpagesize() != page_size ? method::none
              : open_userfaultfd()                        ? method::userfaultfd
                                                          : method::signal;
  }

  /// Gives the page back to the program. The mutex is held.
  void spring(std::uint64_t page, host_access caught) {
    const auto found = traps_.find(page);
    if (found == traps_.end() || !found->second.is_set) return;
    trap& sprung = found->second;
    if (method_ == method::signal) {
      ::mprotect(pointer_to(page), page_size, PROT_READ | PROT_WRITE);
      if (set_count_ == 1) restore_handler();
    } else {
      uffdio_copy back{page, reinterpret_cast<std::uint64_t>(sprung.content.data()), page_size, 0, 0};
      if (!sprung.content.empty()) ::ioctl(faults_, UFFDIO_COPY, &back);
      ::ioctl(faults_, UFFDIO_UNREGISTER, &back);  // which begins like a uffdio_range
    }
    --set_count_;
    sprung = {false, {}, caught};
  }

  void spring_all() {
    for (const auto& [page, each] : traps_) on_fault(page, {}, 0);
  }

  void on_fault(std::uint64_t address, host_access caught, long thread) {
    const std::uint64_t page = address - address % page_size;
    spring(page, thread == ignored_thread ? host_access{} : caught);
    sprung_.push_back(page);
  }

  // ---- With userfaultfd

  bool open_userfaultfd() {
    faults_ = static_cast<int>(::syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK));
    if (faults_ < 0) return false;
    constexpr std::uint64_t exact_address = 1 << 11;  // UFFD_FEATURE_EXACT_ADDRESS, since Linux 5.18
    uffdio_api wanted{UFFD_API, exact_address | UFFD_FEATURE_THREAD_ID | UFFD_FEATURE_PAGEFAULT_FLAG_WP, 0};
    if (::ioctl(faults_, UFFDIO_API, &wanted) == 0 &&
        support::start_background_thread([](void*) { return instance().serve_faults(); }))
      return true;
    ::close(faults_);
    return false;
  }

  /// Other threads may be writing to other bytes of the pages, so they are write-protected while they are saved.
  bool take_away(std::uint64_t first, std::uint64_t bytes) {
    uffdio_register watch{{first, bytes}, UFFDIO_REGISTER_MODE_MISSING | UFFDIO_REGISTER_MODE_WP, 0};
    uffdio_writeprotect freeze{{first, bytes}, UFFDIO_WRITEPROTECT_MODE_WP};
    if (::ioctl(faults_, UFFDIO_REGISTER, &watch) != 0 || ::ioctl(faults_, UFFDIO_WRITEPROTECT, &freeze) != 0)
      return false;
    for (std::uint64_t page = first; page < first + bytes; page += page_size) {
      const auto* const content = static_cast<const std::byte*>(pointer_to(page));
      traps_[page].content.assign(content, content + page_size);
    }
    return ::madvise(pointer_to(first), bytes, MADV_DONTNEED) == 0;
  }

  void* serve_faults() {
    for (pollfd ready{faults_, POLLIN, 0}; ::poll(&ready, 1, -1) < 0 || ready.revents == POLLIN;) {
      uffd_msg message{};
      if (::read(faults_, &message, sizeof message) != sizeof message) continue;
      const long thread = message.arg.pagefault.feat.ptid;
      const host_access caught = describe(message.arg.pagefault.address, thread);
      const std::lock_guard<std::mutex> held(mutex_);
      on_fault(message.arg.pagefault.address, caught, thread);
    }
    return nullptr;
  }

  /// The file holds "-1 SP PC" for a thread that is blocked outside a system call. Within one, the kernel may have
  /// asked for the whole page, so the address means nothing.
  [[nodiscard]] static host_access describe(std::uint64_t address, long thread) {
    constexpr int most_attempts = 1000;
    char path[64];
    std::snprintf(path, sizeof path, "/proc/self/task/%ld/syscall", thread);
    std::string line = "running";
    for (int attempt = 0; attempt < most_attempts && support::starts_with(line, "running");
         ++attempt, ::sched_yield()) {
      line = support::read_file(path).value_or("");
    }
    unsigned long long instruction = 0;
    return {std::sscanf(line.c_str(), "-1 %*x %llx", &instruction) == 1 ? address : 0, instruction};
  }

  // ---- With a signal

  /// The handler is installed only while a trap is set.
  bool protect(std::uint64_t first, std::uint64_t bytes) {
    struct sigaction own{};
    own.sa_sigaction = on_signal;
    own.sa_flags = SA_SIGINFO | SA_ONSTACK;
    ::sigfillset(&own.sa_mask);
    struct sigaction before{};
    ::sigaction(SIGSEGV, &own, &before);
    if (before.sa_sigaction != on_signal) programs_handler_ = before;
    return ::mprotect(pointer_to(first), bytes, PROT_NONE) == 0;
  }

  void restore_handler() const {
    struct sigaction current{};
    ::sigaction(SIGSEGV, nullptr, &current);
    if (current.sa_sigaction == on_signal) ::sigaction(SIGSEGV, &programs_handler_, nullptr);
  }

  /// Any other fault happens again when this returns, and then reaches the program's handler.
  static void on_signal(int, siginfo_t* info, [[maybe_unused]] void* context) {
    page_traps& self = instance();
    host_access caught{reinterpret_cast<std::uint64_t>(info->si_addr)};
#if defined(__x86_64__)
    caught.instruction = static_cast<std::uint64_t>(static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]);
#elif defined(__aarch64__)
    caught.instruction = static_cast<ucontext_t*>(context)->uc_mcontext.pc;
#endif
    const std::lock_guard<std::mutex> held(self.mutex_);
    const auto found = self.traps_.find(caught.address - caught.address % page_size);
    if (info->si_code > 0 && found != self.traps_.end())
      return self.on_fault(caught.address, caught, ::syscall(SYS_gettid));
    self.spring_all();
    ::sigaction(SIGSEGV, &self.programs_handler_, nullptr);
    if (info->si_code <= 0) ::raise(SIGSEGV);  // it was sent, so it would not happen again
  }

  std::mutex mutex_;
  method method_ = method::unknown;
  std::map<std::uint64_t, trap> traps_;
  std::size_t set_count_ = 0;
  std::vector<std::uint64_t> sprung_;
  int faults_ = -1;
  struct sigaction programs_handler_{};
};

}  // namespace ktest::detail::sim::tools::streams
