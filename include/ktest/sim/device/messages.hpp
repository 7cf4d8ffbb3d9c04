// The simulator's own messages on standard error, and its exit statuses.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <string>

namespace ktest::detail::sim::device {

inline constexpr int status_after_finding = 66;
inline constexpr int status_for_wrong_usage = 2;

inline void say(const std::string& text) { std::fprintf(stderr, "ktest-sim: %s\n", text.c_str()); }

[[noreturn]] inline void exit_now(int status) {
  std::fflush(nullptr);
  ::_exit(status);
}

[[noreturn]] inline void exit_for_wrong_usage(const std::string& text) {
  say(text);
  exit_now(status_for_wrong_usage);
}

}  // namespace ktest::detail::sim::device
