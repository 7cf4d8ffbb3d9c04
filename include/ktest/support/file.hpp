// Reading files, and asking what a path is.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/support/descriptor.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::support {

/// Returns nothing, and sets errno, if the file cannot be read to its end or is a folder.
[[nodiscard]] inline std::optional<std::string> read_file(const std::string& path) {
  const descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) return std::nullopt;
  std::string content;
  if (!read_all(file.number(), content)) return std::nullopt;
  return content;
}

/// These follow links, and return false for a path that cannot be examined.
[[nodiscard]] inline bool is_file(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

[[nodiscard]] inline bool is_folder(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

/// An error message if /proc is not mounted, as in a bare chroot. Otherwise empty.
[[nodiscard]] inline std::string proc_error() {
  if (::access("/proc/self/exe", F_OK) == 0) return "";
  return "/proc/self/exe does not exist, and ktest needs it to find the running program: mount /proc";
}

/// Reads a NUL-separated list in /proc/self, such as "cmdline", which is as it was when the process started.
[[nodiscard]] inline std::vector<std::string> words_at_start(const std::string& list) {
  const std::string text = read_file("/proc/self/" + list).value_or("");
  std::vector<std::string_view> words = split(text, '\0');
  if (words.size() > 1 || text.empty()) words.pop_back();
  return {words.begin(), words.end()};
}

/// The absolute path without links, or the path as given if it does not exist.
[[nodiscard]] inline std::string real_path(const std::string& path) {
  char resolved[PATH_MAX];
  return ::realpath(path.c_str(), resolved) != nullptr ? resolved : path;
}

}  // namespace ktest::detail::support
