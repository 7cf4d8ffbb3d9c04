// The arguments with which nvcc and clang compile a source for one architecture.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <ktest/binary/nvidia/toolkit.hpp>
#include <ktest/codegen/sources/compile_directory.hpp>
#include <ktest/codegen/sources/compilers.hpp>
#include <ktest/codegen/sources/flags.hpp>
#include <ktest/codegen/sources/toolkit_root.hpp>

namespace ktest::detail::codegen::sources {

enum class output_kind {
  device_code,  // PTX, which nvcc wraps in a fat binary with ptxas's options; or AMD's code object
  ir,
  object,  // the whole file, since some errors show only in the host's pass
};

struct compilation {
  compiler tool;
  bool is_opencl;  // else it is CUDA for NVIDIA and HIP for AMD, whatever its name
  architecture target;
  output_kind wanted;
  const compiler_flags& flags;

  [[nodiscard]] bool has(std::string_view name) const {
    return support::any_of(flags, [&](const compiler_flag& flag) { return flag.is(name); });
  }
};

using words = std::vector<std::string>;

inline void append(words& to, const words& more) {
  for (const std::string& word : more) to.push_back(word);
}

[[nodiscard]] inline words nvcc_arguments(const compilation& job) {
  const std::string ptx = "compute" + job.target.name().substr(2);
  if (job.wanted == output_kind::object)
    return {"-x", "cu", "-c", "-gencode=arch=" + ptx + ",code=" + job.target.name()};
  return {"-x", "cu", "-fatbin", "--no-compress", "-gencode=arch=" + ptx + ",code=" + ptx};
}

[[nodiscard]] inline words opencl_arguments(const compilation& job) {
  if (job.target.is_amd) return {"-x", "cl", "--target=amdgcn-amd-amdhsa", "-mcpu=" + job.target.name(), "-nogpulib"};
  return {"-x", "cl", "--target=nvptx64-nvidia-cuda", "-march=" + job.target.name()};
}

[[nodiscard]] inline words hip_arguments(const compilation& job) {
  words result{"-x", "hip", "--offload-arch=" + job.target.name()};
  if (job.wanted == output_kind::ir) result.push_back("-nogpulib");
  // nvcc includes its runtime's header too, so one source can serve both vendors.
  if (!job.has("-nogpuinc")) append(result, {"-include", "hip/hip_runtime.h"});
  return result;
}

[[nodiscard]] inline words cuda_arguments(const compilation& job, const settings& chosen,
                                          compile_directory& directory) {
  words result{"-x", "cuda", "--cuda-gpu-arch=" + job.target.name(), "-Wno-unknown-cuda-version"};
  if (job.has("-nocudainc") || job.has("-nogpuinc")) {
    result.push_back("-nocudalib");
    return result;
  }
  const std::vector<std::string> nvccs = binary::nvidia::find_tools("nvcc", chosen.cuda_path);
  const std::string root = job.has("--cuda-path") || nvccs.empty() ? "" : toolkit_root(nvccs.front());
  if (!root.empty()) {
    result.push_back("--cuda-path=" + root);
    // conda keeps the headers apart, and CUDA 13 those of CCCL.
    constexpr const char* folders[] = {"/include", "/targets/x86_64-linux/include", "/targets/sbsa-linux/include"};
    for (const char* const headers : folders) {
      if (support::is_folder(root + headers)) append(result, {"-idirafter", root + headers});
      if (support::is_folder(root + headers + "/cccl")) append(result, {"-idirafter", root + headers + "/cccl"});
    }
  }
  // clang always includes these, though CUDA 13 has dropped the first and the second comes only with cuRAND.
  append(result, {"-idirafter", directory.empty_headers({"texture_fetch_functions.h", "curand_mtgp32_kernel.h"})});
  return result;
}

[[nodiscard]] inline words clang_arguments(const compilation& job, const settings& chosen,
                                           compile_directory& directory) {
  words result = job.is_opencl       ? opencl_arguments(job)
                 : job.target.is_amd ? hip_arguments(job)
                                     : cuda_arguments(job, chosen, directory);
  append(result, {"-O3", "-fno-caret-diagnostics"});
  if (!job.is_opencl && job.wanted != output_kind::object) result.push_back("--cuda-device-only");
  if (job.wanted == output_kind::ir) result.push_back("-emit-llvm");
  const bool is_text = job.wanted == output_kind::ir || (job.wanted == output_kind::device_code && !job.target.is_amd);
  result.push_back(is_text ? "-S" : "-c");
  return result;
}

[[nodiscard]] inline bool suits(const compiler_flag& flag, const compilation& job) {
  switch (flag.known != nullptr ? flag.known->compilers : known_flag::suits::all) {
    case known_flag::suits::cxx: return !job.is_opencl;
    case known_flag::suits::nvcc: return !job.tool.is_clang;
    // --target has chosen the vendor already, and for CUDA it would name the host.
    case known_flag::suits::clang: return job.tool.is_clang && !flag.is("--target");
    default: return true;
  }
}

/// All but the input and the output.
[[nodiscard]] inline words arguments_for(const compilation& job, const settings& chosen, compile_directory& directory) {
  words result = job.tool.is_clang ? clang_arguments(job, chosen, directory) : nvcc_arguments(job);
  if (!job.is_opencl && !job.has("-std")) result.push_back("-std=c++17");
  for (compiler_flag flag : job.flags) {
    if (!suits(flag, job)) continue;
    if (flag.has_path() && !job.tool.is_clang) flag.value = directory.safe_path(flag.value);
    flag.add_to(result);
  }
  return result;
}

/// ptxas's options for PTX that did not come from nvcc, which stores them in its fat binary.
[[nodiscard]] inline std::string ptxas_options_in(const compiler_flags& flags, language written_in) {
  // OpenCL's built-in functions are left to the library of whoever runs the kernel.
  std::string options = written_in == language::opencl ? "-c " : "";
  for (const compiler_flag& flag : flags) {
    if (flag.is("-fgpu-rdc")) options += "-c ";
    if (flag.is("-Xptxas") || flag.is("-Xcuda-ptxas") || (written_in == language::ptx && flag.known == nullptr)) {
      options += support::replace_all(flag.value, ",", " ") + " ";
    }
  }
  return options;
}

}  // namespace ktest::detail::codegen::sources
