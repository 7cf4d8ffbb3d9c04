// Finds a test's source file at run time. The compiler recorded its path relative to the folder in which it ran.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/codegen/model/verdict.hpp>
#include <ktest/core/location.hpp>
#include <ktest/support/path.hpp>

namespace ktest::detail::codegen {
inline namespace model {

/// The folders in which the compiler may have run, the likeliest first: a build directory that holds the program, the
/// working directory, then the program's folder and those above it.
[[nodiscard]] inline std::vector<std::string> build_folders() {
  std::vector<std::string> folders;
  std::vector<std::string> others(1, support::real_path("."));
  for (std::string folder = support::real_path("/proc/self/exe"); folder.size() > 1;) {
    folder = support::parent_of(folder);
    const bool is_build =
        support::is_file(folder + "/compile_commands.json") || support::is_file(folder + "/build.ninja");
    (is_build ? folders : others).push_back(folder);
  }
  for (const std::string& folder : others) folders.push_back(folder);
  return folders;
}

/// For --source-root: the longest suffix of the file's path that exists below the root.
[[nodiscard]] inline std::string moved_to(const std::string& root, const std::string& file) {
  const std::string path = "/" + support::normal_path(file);
  std::vector<std::string> candidates;
  for (std::size_t slash = path.find('/'); slash != std::string_view::npos; slash = path.find('/', slash + 1)) {
    const std::string suffix = path.substr(slash + 1);
    if (!support::starts_with(suffix, "/") && !support::starts_with(suffix, "../"))
      candidates.push_back(support::join_paths(root, suffix));
  }
  for (const std::string& candidate : candidates) {
    if (support::is_file(candidate)) return candidate;
  }
  // Perhaps only the files that the tests read were moved.
  for (const std::string& candidate : candidates) {
    if (support::is_folder(support::parent_of(candidate))) return candidate;
  }
  return candidates.back();
}

/// The absolute path of the folder that holds a test's file, or "" if it cannot be found.
[[nodiscard]] inline std::string find_test_folder(const std::string& as_compiled, const std::string& source_root) {
  if (!source_root.empty()) return support::resolved(support::parent_of(moved_to(source_root, as_compiled)));
  for (const std::string& folder : build_folders()) {
    const std::string file = support::join_paths(folder, as_compiled);
    if (support::is_file(file)) return support::resolved(support::parent_of(file));
  }
  return "";
}

/// Resolves a path that a test names. Throws `failed`.
[[nodiscard]] inline std::string path_from(core::location test, const std::string& path,
                                           const std::string& source_root) {
  if (support::starts_with(path, "/")) return path;
  const std::string folder = find_test_folder(test.file, source_root);
  if (!folder.empty()) return support::normal_path(folder + "/" + path);
  throw failed(
      "the test's own file cannot be found",
      "paths start at its folder, but " + std::string(test.file) +
          " does not exist relative to the working directory or to the program's folder\npass --source-root=DIR");
}

}  // namespace model
}  // namespace ktest::detail::codegen
