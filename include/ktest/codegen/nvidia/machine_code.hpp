// One cubin. It is read and disassembled on first use, and only once.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <ktest/binary/nvidia/cubin.hpp>
#include <ktest/binary/nvidia/ptxas_report.hpp>
#include <ktest/binary/nvidia/sass.hpp>
#include <ktest/binary/nvidia/toolkit.hpp>
#include <ktest/codegen/model/once.hpp>
#include <ktest/codegen/model/verdict.hpp>
#include <ktest/support/run_tool.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen::nvidia {

class machine_code {
 public:
  /// `ptxas_output` is what `ptxas -v` printed as it made the cubin, or empty.
  machine_code(std::string cubin, binary::architecture target, std::string_view ptxas_output)
      : cubin_(std::move(cubin)), target_(target), report_(binary::nvidia::read_ptxas_report(ptxas_output)) {}
  machine_code(const machine_code&) = delete;
  machine_code& operator=(const machine_code&) = delete;

  [[nodiscard]] binary::architecture target() const { return target_; }
  [[nodiscard]] const binary::nvidia::ptxas_report& report() const { return report_; }

  /// Throws `failed`.
  [[nodiscard]] const binary::nvidia::cubin_kernel& kernel(std::string_view entry_name) {
    try {
      if (kernels_.values().empty()) kernels_ = binary::nvidia::read_cubin(cubin_, target_);
    } catch (const binary::malformed& error) {
      throw failed("the machine code cannot be read", error.what());
    }
    const binary::nvidia::cubin_kernel* const found = kernels_.find(entry_name);
    if (found == nullptr) throw lacks(entry_name);
    return *found;
  }

  /// The code of a function and its callees, or of all functions if the name is empty. Throws `failed` and `skipped`.
  [[nodiscard]] binary::nvidia::sass_text sass(std::string_view function, const std::string& cuda_path,
                                               const time_limit& limit) {
    disassembling_.run(limit, [&] { listing_.emplace(disassembly_ = disassemble(cuda_path, limit)); });
    if (function.empty()) return listing_->whole();
    if (!listing_->has(function)) throw lacks(function);
    return listing_->from(function);
  }

 private:
  static failed lacks(std::string_view name) {
    return {"the machine code lacks the kernel", "it has no function " + std::string(name)};
  }

  /// An nvdisasm reads only the cubins of toolkits near its own version, so each is tried.
  [[nodiscard]] std::string disassemble(const std::string& cuda_path, const time_limit& limit) const {
    std::string problem = binary::nvidia::tool_is_missing("nvdisasm", cuda_path);
    for (const std::string& program : binary::nvidia::find_tools("nvdisasm", cuda_path)) {
      support::tool_call call{program, {"-c", support::tool_input_path}, cubin_, limit.allow_for(1)};
      call.has_product = true;
      support::tool_result result = support::run_tool(call);
      if (result.outcome == support::tool_result::kind::succeeded) return std::move(result.product);
      const std::string message(support::trim(support::first_lines(result.output, 3)));
      if (result.outcome == support::tool_result::kind::overran || result.was_signalled) {
        throw failed("the machine code cannot be disassembled", result.summary + "\n" + message);
      }
      problem = "no nvdisasm reads this code for " + target_.name() + " (" + result.summary + ": " + message + ")";
    }
    throw skipped(problem);
  }

  std::string cubin_;
  binary::architecture target_;
  binary::nvidia::ptxas_report report_;
  binary::nvidia::cubin_kernels kernels_;
  std::string disassembly_;
  once disassembling_;
  std::optional<binary::nvidia::sass_listing> listing_;
};

}  // namespace ktest::detail::codegen::nvidia
