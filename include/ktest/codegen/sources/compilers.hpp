// Chooses the compiler for a source.
#pragma once

#include <unistd.h>

#include <string>
#include <vector>

#include <ktest/binary/amd/rocm.hpp>
#include <ktest/binary/nvidia/toolkit.hpp>
#include <ktest/codegen/model/settings.hpp>
#include <ktest/codegen/sources/compile_commands.hpp>

namespace ktest::detail::codegen::sources {

struct compiler {
  std::string program;
  bool is_clang;  // hipcc too; any other compiler gets nvcc's flags
};

[[nodiscard]] inline bool is_named_like_clang(const std::string& program) {
  const std::string names = support::file_name(program) + " " + support::file_name(support::real_path(program));
  return support::contains(names, "clang") || support::contains(names, "hipcc");
}

/// A bare name is searched for on PATH. Returns "" if there is no such program.
[[nodiscard]] inline std::string find_program(const std::string& name, const std::string& folder) {
  const auto runs = [](const std::string& path) { return support::is_file(path) && ::access(path.c_str(), X_OK) == 0; };
  if (support::contains(name, "/"))
    return runs(support::join_paths(folder, name)) ? support::join_paths(folder, name) : "";
  for (const std::string& each : binary::path_folders()) {
    if (runs(support::join_paths(each, name))) return support::join_paths(support::resolved(each), name);
  }
  return "";
}

/// Which compilers can do a job. hipcc is a clang that knows where HIP's headers and libraries are.
enum class family { cuda, hip, clang };

/// --compiler, else the build's own, else one that is installed. Only clang prints IR, and reads OpenCL and HIP; the
/// others are skipped where that is needed. Throws `skipped`.
[[nodiscard]] inline compiler choose_compiler(family needed, const settings& chosen, const compile_command& build) {
  const bool needs_clang = needed != family::cuda;
  if (!chosen.compiler.empty()) {
    const std::string named = find_program(chosen.compiler, support::resolved("."));
    if (named.empty()) throw skipped("the compiler " + chosen.compiler + " was not found (check --compiler)");
    if (!needs_clang || is_named_like_clang(named)) return {named, is_named_like_clang(named)};
  }
  if (!build.words.empty()) {
    const std::string own = find_program(build.words.front(), build.folder);
    const bool is_nvcc = support::contains(support::file_name(own), "nvcc");
    if (is_nvcc ? !needs_clang && chosen.cuda_path.empty() : is_named_like_clang(own)) return {own, !is_nvcc};
  }
  if (needs_clang) {
    std::vector<std::string> found = binary::amd::find_rocm_or_llvm(needed == family::hip ? "hipcc" : "clang");
    if (found.empty()) found = binary::amd::find_rocm_or_llvm("clang");
    if (!found.empty()) return {support::absolute_path(found.front()), true};
    throw skipped(std::string(needed == family::hip ? "hipcc" : "clang") +
                  " was not found (put it on PATH, or pass --compiler=PATH)");
  }
  const std::vector<std::string> found = binary::nvidia::find_tools("nvcc", chosen.cuda_path);
  if (found.empty()) throw skipped(binary::nvidia::tool_is_missing("nvcc", chosen.cuda_path));
  return {support::absolute_path(found.front()), false};
}

}  // namespace ktest::detail::codegen::sources
