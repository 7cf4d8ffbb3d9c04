// Paths as strings. <filesystem> would add a second to every build of the runner.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/support/file.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::support {

/// "b.cu" for "a/b.cu".
[[nodiscard]] inline std::string file_name(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1));
}

/// "a" for "a/b.cu", "/" for "/a", and "" for "a".
[[nodiscard]] inline std::string parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  return std::string(slash == std::string_view::npos ? "" : path.substr(0, slash == 0 ? 1 : slash));
}

/// ".cu" for "a/b.cu". It is empty for "b" and for ".b".
[[nodiscard]] inline std::string extension_of(std::string_view path) {
  const std::string name = file_name(path);
  const std::size_t dot = name.rfind('.');
  return dot == std::string_view::npos || dot == 0 ? "" : name.substr(dot);
}

/// An absolute `path` replaces the folder.
[[nodiscard]] inline std::string join_paths(std::string_view folder, std::string_view path) {
  if (folder.empty() || starts_with(path, "/")) return std::string(path);
  return std::string(folder).append(ends_with(folder, "/") ? "" : "/").append(path);
}

/// Removes "." and "folder/.." without looking at the file system.
[[nodiscard]] inline std::string normal_path(std::string_view path) {
  std::vector<std::string_view> kept;
  for (const std::string_view name : split(path, '/')) {
    if (name == ".." && !kept.empty() && kept.back() != "..") {
      kept.pop_back();
    } else if (!name.empty() && name != ".") {
      kept.push_back(name);
    }
  }
  return (starts_with(path, "/") ? "/" : "") + join(kept, "/");
}

[[nodiscard]] inline std::string absolute_path(std::string_view path) { return join_paths(real_path("."), path); }

/// The absolute path, with links resolved in the part of it that exists.
[[nodiscard]] inline std::string resolved(std::string_view path) {
  const std::string whole = absolute_path(path);
  std::string existing = whole;
  while (existing.size() > 1 && ::access(existing.c_str(), F_OK) != 0) existing = parent_of(existing);
  return normal_path(real_path(existing) + "/" + whole.substr(existing.size()));
}

}  // namespace ktest::detail::support
