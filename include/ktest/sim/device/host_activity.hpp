// Whether any host thread could still write the memory that a waiting kernel polls. If none can, that is a deadlock.
#pragma once

#include <dirent.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>

#include <ktest/sim/device/handles.hpp>
#include <ktest/support/file.hpp>

namespace ktest::detail::sim::device {

[[nodiscard]] inline std::uint64_t this_thread_id() { return static_cast<std::uint64_t>(::syscall(SYS_gettid)); }

/// Reads a line of /proc/PID/task/TID/syscall: "running", or a system call's number and arguments.
[[nodiscard]] inline bool is_blocked_without_timeout(const std::string& line) {
  long call = -1;
  unsigned long long third = 0;
  unsigned long long fourth = 0;
  std::sscanf(line.c_str(), "%ld %*x %*x %llx %llx", &call, &third, &fourth);
#ifdef SYS_poll
  if (call == SYS_poll) return static_cast<int>(third) < 0;
#endif
  return (call == SYS_futex && fourth == 0) || (call == SYS_ppoll && third == 0);
}

enum class host_activity {
  none,     // each thread waits for the device, or for another thread
  unknown,  // /proc does not say
  some,
};

[[nodiscard]] inline host_activity activity_apart_from(const number_list& ignored) {
  const std::unique_ptr<DIR, int (*)(DIR*)> threads(::opendir("/proc/self/task"), ::closedir);
  if (!threads) return host_activity::unknown;
  host_activity result = host_activity::none;
  while (const dirent* const entry = ::readdir(threads.get())) {
    const std::uint64_t id = std::strtoull(entry->d_name, nullptr, 10);
    if (id == 0 || contains(ignored, id)) continue;
    const std::optional<std::string> line = support::read_file("/proc/self/task/" + std::to_string(id) + "/syscall");
    if (!line || line->empty()) {
      result = host_activity::unknown;
    } else if (!is_blocked_without_timeout(*line)) {
      return host_activity::some;
    }
  }
  return result;
}

}  // namespace ktest::detail::sim::device
