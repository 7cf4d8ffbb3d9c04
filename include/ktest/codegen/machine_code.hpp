// One cubin, read and disassembled when that is first asked for, and only once.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <ktest/binary/nvidia/cubin.hpp>
#include <ktest/binary/nvidia/ptxas_report.hpp>
#include <ktest/binary/nvidia/sass.hpp>
#include <ktest/binary/nvidia/toolkit.hpp>
#include <ktest/codegen/lazy.hpp>
#include <ktest/codegen/model/settings.hpp>
#include <ktest/codegen/model/verdict.hpp>
#include <ktest/support/run_tool.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen {

class machine_code {
 public:
  /// With what `ptxas -v` said as it made the cubin, if that is known.
  machine_code(std::string cubin, binary::architecture target, std::string_view ptxas_output = "")
      : cubin_(std::move(cubin)), target_(target), report_(binary::nvidia::read_ptxas_report(ptxas_output)) {}
  machine_code(const machine_code&) = delete;
  machine_code& operator=(const machine_code&) = delete;

  [[nodiscard]] binary::architecture target() const { return target_; }
  [[nodiscard]] const binary::nvidia::ptxas_report& report() const { return report_; }

  /// Throws `failed`.
  [[nodiscard]] const binary::nvidia::cubin_kernel& kernel(std::string_view entry_name) {
    try {
      if (!kernels_) kernels_ = binary::nvidia::read_cubin(cubin_, target_);
    } catch (const binary::malformed& error) {
      throw failed("the machine code cannot be read", error.what());
    }
    const auto found = kernels_->find(entry_name);
    if (found == kernels_->end()) throw lacks(entry_name);
    return found->second;
  }

  /// Of a function and its callees, or with no name, of all. Throws `failed` and `skipped`.
  [[nodiscard]] binary::nvidia::sass_text sass(std::string_view function, const settings& chosen,
                                               const time_limit& limit) {
    const binary::nvidia::sass_listing& all =
        listing_.get(limit, [&] { return binary::nvidia::sass_listing(disassembly_ = disassemble(chosen, limit)); });
    if (function.empty()) return all.whole();
    if (!all.has(function)) throw lacks(function);
    return all.from(function);
  }

 private:
  static failed lacks(std::string_view name) {
    return {"the machine code lacks the kernel", "it has no function " + std::string(name)};
  }

  /// An nvdisasm reads only the cubins of toolkits near its own age, so each is tried.
  [[nodiscard]] std::string disassemble(const settings& chosen, const time_limit& limit) const {
    std::string obstacle = binary::nvidia::tool_is_missing("nvdisasm", chosen.cuda_path);
    for (const std::string& program : binary::nvidia::find_tools("nvdisasm", chosen.cuda_path)) {
      support::tool_call call{program, {"-c", support::tool_input_path}, cubin_, limit.allow_for(1)};
      call.has_product = true;
      support::tool_result result = support::run_tool(call);
      if (result.outcome == support::tool_result::kind::succeeded) return std::move(result.product);
      const std::string complaint(support::trim(support::first_lines(result.output, 3)));
      if (result.outcome == support::tool_result::kind::overran || result.was_signalled) {
        throw failed("the machine code cannot be disassembled", result.summary + "\n" + complaint);
      }
      obstacle = "no nvdisasm reads this code for " + target_.name() + " (" + result.summary + ": " + complaint + ")";
    }
    throw skipped(obstacle);
  }

  std::string cubin_;
  binary::architecture target_;
  binary::nvidia::ptxas_report report_;
  std::optional<binary::nvidia::cubin_kernels> kernels_;
  std::string disassembly_;
  lazy<binary::nvidia::sass_listing> listing_;
};

}  // namespace ktest::detail::codegen
