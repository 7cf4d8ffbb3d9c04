// Which compiler takes a source.
#pragma once

#include <glob.h>
#include <unistd.h>

#include <cstddef>
#include <string>
#include <vector>

#include <ktest/binary/amd/rocm.hpp>
#include <ktest/binary/nvidia/toolkit.hpp>
#include <ktest/codegen/model/settings.hpp>
#include <ktest/codegen/model/verdict.hpp>
#include <ktest/codegen/sources/compile_commands.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen {

struct compiler {
  fs::path program;
  bool is_clang;  // hipcc too; any other is called as nvcc is
};

[[nodiscard]] inline bool is_named_like_clang(const fs::path& program) {
  const std::string names = program.filename().string() + " " + support::resolved(program).filename().string();
  return support::contains(names, "clang") || support::contains(names, "hipcc");
}

/// A bare name is sought on PATH. Empty when there is no such program.
[[nodiscard]] inline fs::path find_program(const fs::path& name, const fs::path& folder) {
  const auto runs = [](const fs::path& path) { return support::is_file(path) && ::access(path.c_str(), X_OK) == 0; };
  if (name.has_parent_path()) return runs(folder / name) ? folder / name : "";
  for (const std::string& each : binary::path_folders()) {
    if (runs(each / name)) return support::resolved(each) / name;
  }
  return "";
}

/// Which compilers can do a job. hipcc is a clang that knows where HIP's headers and libraries are.
enum class family { cuda, hip, clang };

/// --compiler, else the build's own, else one that is installed. Only clang prints IR, and reads OpenCL and HIP; the
/// others are passed over where that is needed. Throws `skipped`.
[[nodiscard]] inline compiler choose_compiler(family needed, const settings& chosen, const compile_command& build) {
  const bool needs_clang = needed != family::cuda;
  if (!chosen.compiler.empty()) {
    const fs::path named = find_program(chosen.compiler, support::resolved("."));
    if (named.empty()) throw skipped("the compiler " + chosen.compiler + " was not found (check --compiler)");
    if (!needs_clang || is_named_like_clang(named)) return {named, is_named_like_clang(named)};
  }
  if (!build.words.empty()) {
    const fs::path own = find_program(build.words.front(), build.folder);
    const bool is_nvcc = support::contains(own.filename().string(), "nvcc");
    if (is_nvcc ? !needs_clang && chosen.cuda_path.empty() : is_named_like_clang(own)) return {own, !is_nvcc};
  }
  if (needs_clang) {
    std::vector<std::string> found = binary::amd::find_rocm_or_llvm(needed == family::hip ? "hipcc" : "clang");
    if (found.empty()) found = binary::amd::find_rocm_or_llvm("clang");
    if (!found.empty()) return {fs::absolute(found.front()), true};
    throw skipped(std::string(needed == family::hip ? "hipcc" : "clang") +
                  " was not found (put it on PATH, or pass --compiler=PATH)");
  }
  const std::vector<std::string> found = binary::nvidia::find_tools("nvcc", chosen.cuda_path);
  if (found.empty()) throw skipped(binary::nvidia::tool_is_missing("nvcc", chosen.cuda_path));
  return {fs::absolute(found.front()), false};
}

}  // namespace ktest::detail::codegen
