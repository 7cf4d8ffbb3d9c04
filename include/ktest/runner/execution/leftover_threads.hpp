// Notices checks from threads that an earlier test started. Such a thread may be finishing that test's work, or it may
// belong to a pool that this test uses. Only running the test again in a fresh worker tells which.
#pragma once

#include <dirent.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <vector>

namespace ktest::detail::runner::execution {

class leftover_threads {
 public:
  /// Call it on the test's own thread, before the test starts.
  void find() {
    DIR* const folder = ::opendir("/proc/self/task");
    if (folder == nullptr) return;
    while (const dirent* const entry = ::readdir(folder)) {
      const std::size_t id = std::strtoul(entry->d_name, nullptr, 10);
      if (id != 0 && id != own_id()) ids_.push_back(id);
    }
    ::closedir(folder);
  }

  [[nodiscard]] bool include_this_thread() const { return std::count(ids_.begin(), ids_.end(), own_id()) != 0; }

  std::atomic<unsigned long long> checks{0};  // that they have made during this test

 private:
  static std::size_t own_id() {
    static thread_local const auto id = static_cast<std::size_t>(::syscall(SYS_gettid));
    return id;
  }

  std::vector<std::size_t> ids_;
};

}  // namespace ktest::detail::runner::execution
