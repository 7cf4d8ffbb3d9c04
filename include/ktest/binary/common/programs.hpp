// Searching for programs on PATH.
#pragma once

#include <unistd.h>

#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/support/file.hpp>
#include <ktest/support/ranges.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::binary {
inline namespace common {

/// An environment variable, or "" if it is not set.
[[nodiscard]] inline std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

[[nodiscard]] inline std::vector<std::string> path_folders() {
  std::vector<std::string> folders;
  const std::string path = variable("PATH");
  for (const std::string_view folder : support::split(path, ':')) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  return folders;
}

/// The candidates that are executable, without those that are links to an earlier one.
[[nodiscard]] inline std::vector<std::string> distinct_programs(const std::vector<std::string>& candidates) {
  std::vector<std::string> paths;
  std::vector<std::string> real_paths;
  for (const std::string& path : candidates) {
    if (::access(path.c_str(), X_OK) != 0) continue;
    const std::string real = support::real_path(path);
    if (support::has(real_paths, real)) continue;
    real_paths.push_back(real);
    paths.push_back(path);
  }
  return paths;
}

}  // namespace common
}  // namespace ktest::detail::binary
