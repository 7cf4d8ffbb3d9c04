// Runs LLVM's opt on the bitcode that hipcc embedded, which is not optimised yet, and translates the result to PTX.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/binary/amd/rocm.hpp>
#include <ktest/binary/common/bytes.hpp>
#include <ktest/sim/amdgcn/translate.hpp>
#include <ktest/sim/device/errors.hpp>
#include <ktest/support/run_tool.hpp>

namespace ktest::detail::sim::api::hip {

inline constexpr const char* bitcode_flag = "-Xarch_device -Wp,-fembed-bitcode=all";

/// After a device link the section holds several modules, one after another. Each is a magic number and then blocks,
/// whose second word is their length in words.
[[nodiscard]] inline std::vector<std::string_view> bitcode_modules(std::string_view section) {
  constexpr std::string_view magic = "BC\xC0\xDE";
  std::vector<std::string_view> modules;
  for (std::size_t start = 0, end = 0; (start = section.find(magic, end)) != std::string_view::npos;) {
    for (end = start + magic.size(); end + 8 <= section.size() && (section[end] & 3) == 1;)
      end += 8 + std::size_t{4} * binary::read<std::uint32_t>(section, end + 4, "the bitcode");
    modules.push_back(binary::slice(section, start, end - start, "the bitcode"));
  }
  return modules;
}

[[nodiscard]] inline support::tool_result run_opt(const std::string& program, std::vector<std::string> arguments,
                                                  std::string input) {
  constexpr double timeout_seconds = 3600;
  support::tool_call run{program, std::move(arguments), std::move(input), timeout_seconds};
  run.arguments.emplace_back("-S");
  run.has_product = true;
  run.environment = {"LD_PRELOAD="};  // a preloaded simulator would act in opt too
  return support::run_tool(std::move(run));
}

/// Uses the first opt that can read the bitcode. Throws `unsupported_feature`, with what to install.
[[nodiscard]] inline std::string translate_bitcode(std::string_view bitcode, unsigned wave_size) {
  std::string failure = "none was found on PATH, in $ROCM_PATH or in /opt/rocm";
  for (const std::string& program : binary::amd::find_rocm_or_llvm("opt")) {
    support::tool_result done =
        run_opt(program, {"-passes=strip-nonlinetable-debuginfo,globaldce"}, std::string(bitcode));
    if (done.outcome == support::tool_result::kind::succeeded) {
      // Accesses are merged as the code generator would. A local array stays in memory, where its bounds are checked.
      // Short branches become selections, as under nvcc, since a wave that parts is slow here.
      done = run_opt(program,
                     {"-passes=default<O3>,function(load-store-vectorizer)", "-disable-promote-alloca-to-vector",
                      "-vectorize-slp=false", "-two-entry-phi-node-folding-threshold=8",
                      "-mattr=+wavefrontsize" + std::to_string(wave_size)},
                     amdgcn::prepare_for_optimiser(done.product));
    }
    if (done.outcome == support::tool_result::kind::succeeded) return amdgcn::translate_to_ptx(done.product, wave_size);
    failure = done.summary + ": " + std::string(support::trim(support::first_lines(done.output, 1)));
  }
  throw device::unsupported_feature(
      "HIP code without LLVM's opt: install the package llvm or rocm-llvm, no older than hipcc's clang (" + failure +
      ")");
}

}  // namespace ktest::detail::sim::api::hip
