// Finds ROCm's and LLVM's programs.
#pragma once

#include <string>
#include <vector>

#include <ktest/binary/common/programs.hpp>

namespace ktest::detail::binary::amd {

/// Every distinct program of that name, in the order in which they are likely to know the latest architectures: that of
/// $ROCM_PATH, versioned ones on PATH such as Debian's, the plain one on PATH, and that of /opt/rocm.
[[nodiscard]] inline std::vector<std::string> find_rocm_or_llvm(const std::string& name) {
  std::vector<std::string> candidates;
  const auto add_rocm = [&](const std::string& root) {
    constexpr const char* folders[] = {"/bin/", "/llvm/bin/", "/lib/llvm/bin/"};
    for (const char* const folder : folders) {
      if (!root.empty()) candidates.push_back(std::string(root).append(folder).append(name));
    }
  };
  const auto add_path = [&, folders = path_folders()](const std::string& file) {
    for (const std::string& folder : folders) candidates.push_back(std::string(folder).append("/").append(file));
  };
  add_rocm(variable("ROCM_PATH"));
  for (int version = 40; version >= 15; --version) add_path(name + "-" + std::to_string(version));
  add_path(name);
  add_rocm("/opt/rocm");
  return distinct_programs(candidates);
}

}  // namespace ktest::detail::binary::amd
