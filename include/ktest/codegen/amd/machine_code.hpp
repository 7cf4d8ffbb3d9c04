// One AMD code object. Its metadata is read at once. It is disassembled on first use, and only once.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/binary/amd/amdgcn.hpp>
#include <ktest/binary/amd/code_object.hpp>
#include <ktest/binary/amd/occupancy.hpp>
#include <ktest/binary/amd/rocm.hpp>
#include <ktest/binary/common/kernel_name.hpp>
#include <ktest/codegen/model/code_query.hpp>
#include <ktest/codegen/model/once.hpp>
#include <ktest/support/run_tool.hpp>

namespace ktest::detail::codegen::amd {

inline constexpr const char* built_without_optimising =
    "built with -O0, whose code says nothing of the optimised one (build with -O2 or -O3)";

class machine_code {
 public:
  /// The bytes must outlive this. Throws `binary::malformed`.
  machine_code(std::string_view bytes, architecture target)
      : bytes_(bytes),
        target_(target),
        facts_(binary::amd::read_code_object(bytes)),
        functions_(binary::elf_file(bytes).functions()) {
    for (const binary::elf_function& function : functions_) {
      if (function.is_defined) sizes_.find_or_add(function.name, function.size);
    }
    for (const binary::amd::amd_kernel& kernel : facts_.kernels) {
      if (sizes_.find(kernel.name) == nullptr)
        throw binary::malformed("the code object lacks its kernel " + kernel.name);
    }
  }
  machine_code(const machine_code&) = delete;
  machine_code& operator=(const machine_code&) = delete;

  [[nodiscard]] architecture target() const { return target_; }
  [[nodiscard]] const binary::amd::code_object& facts() const { return facts_; }

  /// Whether s_endpgm is its only instruction.
  [[nodiscard]] bool does_nothing(const binary::amd::amd_kernel& kernel) const {
    return *sizes_.find(kernel.name) <= 4;
  }

  /// The code of a function and its callees, or of all functions if the name is empty. Throws `failed` and `skipped`.
  [[nodiscard]] binary::amd::amdgcn_text text(std::string_view function, const time_limit& limit) {
    disassembling_.run(limit, [&] { disassemble(limit); });
    binary::amd::amdgcn_text result = function.empty() ? listing_->whole() : listing_->from(function);
    // An instruction that was not decoded might be the one that a negative check forbids.
    if (result.has_undecoded_words) throw too_old(disassembler_ + " does not know all of its instructions");
    return result;
  }

  [[nodiscard]] kernel_resources resources(const binary::amd::amd_kernel& kernel, const time_limit& limit) {
    const auto amount = [](std::uint64_t value) { return static_cast<long long>(value); };
    kernel_resources result{binary::reported_name(kernel.name), amount(kernel.vgprs)};
    result.spill_store_bytes = 4 * amount(kernel.spilled_vgprs + kernel.spilled_sgprs);
    // Whatever a callee spills takes scratch.
    result.spills_may_be_more = kernel.has_dynamic_stack || (kernel.scratch_bytes > 0 && may_call(kernel, limit));
    if (result.spill_store_bytes == 0 && !result.spills_may_be_more) result.spill_load_bytes = 0;
    result.stack_is_unbounded = kernel.has_dynamic_stack;
    result.stack_bytes = amount(kernel.scratch_bytes);
    result.shared_bytes = amount(kernel.lds_bytes);
    result.does_nothing = does_nothing(kernel);
    result.warp_size = static_cast<int>(kernel.wave_size);
    const auto add_line = [&](const char* label, std::uint64_t value) {
      result.further_lines += label + std::to_string(value) + "\n";
    };
    add_line("SGPRs: ", kernel.sgprs);
    add_line("AGPRs: ", kernel.agprs);
    add_line("spilled VGPRs: ", kernel.spilled_vgprs);
    add_line("spilled SGPRs: ", kernel.spilled_sgprs);
    add_line("wave size: ", kernel.wave_size);
    result.why_unknown = "AMD's metadata does not count a callee's spills (bound them with ktest::max_stack_bytes)";
    if (const binary::amd::compute_unit* const unit = binary::amd::find_compute_unit(target_.number)) {
      result.occupancy = [unit, &kernel](int threads, long long dynamic_bytes) {
        return binary::amd::amd_occupancy(*unit, kernel, threads, dynamic_bytes);
      };
    } else {
      result.why_unknown = "ktest does not know the compute unit of " + target_.name();
    }
    return result;
  }

 private:
  bool may_call(const binary::amd::amd_kernel& kernel, const time_limit& limit) {
    try {
      return sizes_.values().size() > facts_.kernels.size() && text(kernel.name, limit).calls;
    } catch (const skipped&) {
      return true;
    }
  }

  [[nodiscard]] skipped too_old(const std::string& symptom) const {
    return skipped("llvm-objdump is too old for " + target_.name() + ": " + symptom + " (put a later one on PATH)");
  }

  void disassemble(const time_limit& limit) {
    for (const std::string& program : binary::amd::find_rocm_or_llvm("llvm-objdump")) {
      disassembler_ = program;
      // With --mcpu, a version that does not know the processor says so. Without, it would guess or crash.
      support::tool_call call{program,
                              {"-d", "--mcpu=" + target_.name(), support::tool_input_path},
                              std::string(bytes_),
                              limit.allow_for(1)};
      call.has_product = true;
      const support::tool_result result = support::run_tool(call);
      const bool lacks_amdgpu = support::contains(result.output, "can't find target");
      if (lacks_amdgpu || support::contains(result.output, "is not a recognized processor")) continue;
      constexpr const char* heading = "the machine code cannot be disassembled";
      if (result.outcome != support::tool_result::kind::succeeded) {
        throw failed(heading, result.summary + "\n" + support::first_lines(result.output, 3));
      }
      try {
        listing_.emplace(result.product, functions_);
        return;
      } catch (const binary::malformed& error) {
        throw failed(heading, program + ": " + error.what());
      }
    }
    if (disassembler_.empty()) throw skipped("llvm-objdump was not found (put it on PATH, or set ROCM_PATH)");
    throw too_old(disassembler_ + " does not know it");
  }

  std::string_view bytes_;
  architecture target_;
  binary::amd::code_object facts_;
  std::vector<binary::elf_function> functions_;
  support::stable_map<std::uint64_t> sizes_;  // of the functions that are defined
  std::string disassembler_;
  once disassembling_;
  std::optional<binary::amd::amdgcn_listing> listing_;
};

}  // namespace ktest::detail::codegen::amd
