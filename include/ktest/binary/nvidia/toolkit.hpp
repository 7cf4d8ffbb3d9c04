// Where the CUDA toolkit's programs are.
#pragma once

#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/binary/common/programs.hpp>

namespace ktest::detail::binary::nvidia {

/// In the order in which they are tried. A `cuda_path` that is not empty names the only toolkit to look in.
[[nodiscard]] inline std::vector<std::string> tool_folders(const std::string& cuda_path) {
  if (!cuda_path.empty()) return {cuda_path + "/bin"};

  std::vector<std::string> folders = path_folders();
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CONDA_PREFIX"}) {
    if (const std::string root = variable(name); !root.empty()) folders.push_back(root + "/bin");
  }
  folders.emplace_back("/usr/local/cuda/bin");
  glob_t versions{};
  if (::glob("/usr/local/cuda?*/bin", 0, nullptr, &versions) == 0) {
    for (std::size_t index = versions.gl_pathc; index-- > 0;) folders.emplace_back(versions.gl_pathv[index]);
  }
  ::globfree(&versions);
  folders.emplace_back("/opt/cuda/bin");
  return folders;
}

/// Every distinct program of that name. A machine may have several toolkits, and the first may not suit the code.
[[nodiscard]] inline std::vector<std::string> find_tools(const std::string& name, const std::string& cuda_path) {
  std::vector<std::string> paths = tool_folders(cuda_path);
  for (std::string& path : paths) path.append("/").append(name);
  return distinct_programs(paths);
}

/// Says that `find_tools` found none, and what to do.
[[nodiscard]] inline std::string tool_is_missing(const std::string& name, const std::string& cuda_path) {
  if (!cuda_path.empty()) return name + " is not in " + cuda_path + "/bin (check --cuda-path)";
  return name + " was not found (put the CUDA toolkit on PATH, or pass --cuda-path=DIR)";
}

}  // namespace ktest::detail::binary::nvidia
