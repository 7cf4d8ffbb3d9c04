// Finds the CUDA toolkit's programs.
#pragma once

#include <glob.h>
#include <unistd.h>

#include <cstddef>
#include <string>
#include <vector>

#include <ktest/binary/common/programs.hpp>

namespace ktest::detail::binary::nvidia {

/// The folders to search, in order. If `cuda_path` is not empty, only that toolkit is searched.
[[nodiscard]] inline std::vector<std::string> tool_folders(const std::string& cuda_path) {
  if (!cuda_path.empty()) return std::vector<std::string>(1, cuda_path + "/bin");

  std::vector<std::string> folders = path_folders();
  constexpr const char* variables[] = {"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CONDA_PREFIX"};
  for (const char* const name : variables) {
    if (const std::string root = variable(name); !root.empty()) folders.push_back(root + "/bin");
  }
  folders.push_back("/usr/local/cuda/bin");
  glob_t versions{};
  if (::glob("/usr/local/cuda?*/bin", 0, nullptr, &versions) == 0) {
    for (std::size_t index = versions.gl_pathc; index-- > 0;) folders.push_back(versions.gl_pathv[index]);
  }
  ::globfree(&versions);
  folders.push_back("/opt/cuda/bin");
  return folders;
}

/// Every distinct program of that name. A machine may have several toolkits, and the first may not suit the code.
[[nodiscard]] inline std::vector<std::string> find_tools(const std::string& name, const std::string& cuda_path) {
  std::vector<std::string> paths = tool_folders(cuda_path);
  for (std::string& path : paths) path.append("/").append(name);
  return distinct_programs(paths);
}

/// The message for when `find_tools` finds nothing.
[[nodiscard]] inline std::string tool_is_missing(const std::string& name, const std::string& cuda_path) {
  if (!cuda_path.empty()) return name + " is not in " + cuda_path + "/bin (check --cuda-path)";
  return name + " was not found (put the CUDA toolkit on PATH, or pass --cuda-path=DIR)";
}

}  // namespace ktest::detail::binary::nvidia
