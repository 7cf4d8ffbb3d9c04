// Determines an NVIDIA kernel's resources from ptxas's report and from the cubin.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/binary/common/kernel_name.hpp>
#include <ktest/binary/nvidia/occupancy.hpp>
#include <ktest/binary/nvidia/ptxas.hpp>
#include <ktest/codegen/model/code_query.hpp>
#include <ktest/codegen/nvidia/machine_code.hpp>
#include <ktest/codegen/nvidia/module.hpp>
#include <ktest/ptx/calls.hpp>

namespace ktest::detail::codegen::nvidia {

inline void add_occupancy(kernel_resources& to, const binary::nvidia::cubin_kernel& facts, architecture target) {
  const binary::nvidia::multiprocessor* const hardware = binary::nvidia::find_multiprocessor(target.number);
  if (hardware == nullptr) {
    to.why_unknown = "ktest does not know the multiprocessor of " + target.name();
    return;
  }
  binary::nvidia::group_needs needs{0, static_cast<std::size_t>(*to.shared_bytes), static_cast<int>(*to.registers),
                                    static_cast<int>(facts.barriers)};
  to.occupancy = [hardware, needs, bound = facts.max_threads](int group_size, long long dynamic_bytes) {
    if (bound != 0 && static_cast<unsigned>(group_size) > bound) return 0.0;
    binary::nvidia::group_needs group = needs;
    group.threads = group_size;
    group.shared_bytes += static_cast<std::size_t>(dynamic_bytes);
    const int warps = binary::nvidia::resident_groups(*hardware, group) * group.warps();
    return static_cast<double>(warps * binary::nvidia::multiprocessor::warp_size) / hardware->threads;
  };
}

/// A cubin does not count spills, but a kernel without a stack has none.
[[nodiscard]] inline kernel_resources resources_in(machine_code& code, std::string_view entry_name) {
  const binary::nvidia::cubin_kernel& facts = code.kernel(entry_name);
  kernel_resources result{binary::reported_name(entry_name), facts.registers};
  result.stack_is_unbounded = facts.stack_bytes == binary::nvidia::cubin_kernel::unbounded;
  if (!result.stack_is_unbounded) result.stack_bytes = facts.stack_bytes;
  result.stack_may_be_more = facts.holds_callees;
  if (facts.stack_bytes == 0 && !facts.holds_callees) result.spill_store_bytes = result.spill_load_bytes = 0;
  result.shared_bytes = static_cast<long long>(facts.shared_bytes);
  result.does_nothing = facts.only_exits;
  result.why_unknown =
      "machine code does not count spills, or show recursion (" + how_to_embed_ptx(code.target()) + ")";
  add_occupancy(result, facts, code.target());
  return result;
}

inline void add_spills(kernel_resources& to, const binary::nvidia::function_report& function) {
  *to.spill_store_bytes += function.spill_store_bytes;
  *to.spill_load_bytes += function.spill_load_bytes;
}

/// Under -rdc ptxas may compile a function again for a kernel's launch bounds, as name$1. The worst copy counts.
[[nodiscard]] inline binary::nvidia::function_report worst_copy(const binary::nvidia::function_reports& all,
                                                                std::string_view name) {
  binary::nvidia::function_report worst;
  all.index().visit_from(name, [&](const std::string& found, std::size_t position) {
    if (found.size() > name.size() && found[name.size()] != '$') return true;
    const binary::nvidia::function_report& copy = all.values()[position];
    worst.frame_bytes = std::max(worst.frame_bytes, copy.frame_bytes);
    worst.spill_store_bytes = std::max(worst.spill_store_bytes, copy.spill_store_bytes);
    worst.spill_load_bytes = std::max(worst.spill_load_bytes, copy.spill_load_bytes);
    return true;
  });
  return worst;
}

/// Where calls through pointers could form a cycle, ptxas says nothing, and leaves the callees out of the stack.
[[nodiscard]] inline bool omits_callees(long long stack_bytes, const binary::nvidia::entry_report& report,
                                        std::string_view entry) {
  const long long own = worst_copy(report.functions, entry).frame_bytes;
  return support::any_of(report.functions.values(), [&](const binary::nvidia::function_report& function) {
    return &function != report.functions.find(entry) && own + function.frame_bytes > stack_bytes;
  });
}

/// Under -rdc the link lays out shared variables at module scope, which include those of templates.
[[nodiscard]] inline bool uses_modules_shared_memory(ptx_definition entry) {
  return support::any_of(entry.code->references, [&](std::string_view name) {
    const ptx::definition* const used = entry.image->find(name);
    return used != nullptr && support::contains(used->text, ".shared");
  });
}

/// One run of ptxas serves several kernels, and some of its warnings name only an instruction.
inline void add_warnings(kernel_resources& to, const kernel_code& code, const binary::nvidia::ptxas_report& report) {
  const ptx_definition entry = code.functions[0];
  to.why_warnings_unknown.clear();
  for (const std::string& warning : report.performance_warnings) {
    const std::string_view name = binary::nvidia::function_named_in(warning);
    const auto is_named = [&](const ptx_definition& function) { return function.code->name == name; };
    bool applies = support::any_of(code.functions, is_named);
    if (name.empty()) {
      const std::string_view opcode = binary::nvidia::first_quoted(warning);
      const auto may_cause = [&](const ptx::definition& function) {
        return opcode.empty() || ptx::uses(function, opcode);
      };
      long long suspects = 0;
      for (const std::string& other : report.entries.index().names())
        suspects += may_cause(*entry.image->find(other)) ? 1 : 0;
      applies =
          support::any_of(code.functions, [&](const ptx_definition& function) { return may_cause(*function.code); });
      if (applies &&
          suspects > std::count(report.performance_warnings.begin(), report.performance_warnings.end(), warning)) {
        to.why_warnings_unknown =
            "ptxas does not say which kernel this is about, so choose the test with --test: " + warning;
        continue;
      }
    }
    if (applies && !support::contains(to.performance_warnings, warning)) to.performance_warnings += warning + "\n";
  }
}

/// `assembled(image)` gives what ptxas made of that image. `linked` is the result of the device link, if there is one.
template <class Assembled>
[[nodiscard]] kernel_resources resources_of(const kernel_code& code, const Assembled& assembled, machine_code* linked) {
  const ptx_definition entry = code.functions[0];
  machine_code& own = assembled(*entry.image);
  const binary::nvidia::entry_report* const reported = own.report().entries.find(entry.code->name);
  if (reported == nullptr) {
    throw failed("ptxas did not report on the kernel", "ktest does not understand what this ptxas prints with -v");
  }

  const bool is_relocatable = binary::nvidia::is_relocatable(entry.image->ptxas_options);
  const bool is_whole = !is_relocatable || (!ptx::uses(*entry.code, "call") && !uses_modules_shared_memory(entry));
  kernel_resources result{binary::reported_name(entry.code->name)};
  if (linked != nullptr) {
    result = resources_in(*linked, entry.code->name);
  } else if (is_whole) {
    result = resources_in(own, entry.code->name);
    result.stack_may_be_more = false;
    result.registers = reported->registers;
    result.shared_bytes = reported->shared_bytes;
    if (is_relocatable) result.stack_bytes = worst_copy(own.report().functions, entry.code->name).frame_bytes;
    add_occupancy(result, own.kernel(entry.code->name), own.target());
  } else {
    result.why_unknown =
        "it has calls or variables that only a device link resolves, and there is none for " + own.target().name();
  }

  if (!is_relocatable) {
    // ptxas sees the whole program, and reports on each kernel's own copies of its callees.
    result.spill_store_bytes = result.spill_load_bytes = 0;
    for (const binary::nvidia::function_report& function : reported->functions.values()) add_spills(result, function);
  } else if (code.without_ptx.empty() && code.undefined.empty()) {
    result.spill_store_bytes = result.spill_load_bytes = 0;
    for (const ptx_definition& function : code.functions) {
      add_spills(result, worst_copy(assembled(*function.image).report().functions, function.code->name));
    }
  }

  std::vector<const ptx::definition*> functions;
  for (const ptx_definition& function : code.functions) {
    functions.push_back(function.code);
    if (functions.size() == 1 && !ptx::uses(*entry.code, "call")) break;  // it only takes the others' addresses
  }
  result.stack_is_unbounded |= ptx::has_unbounded_stack(functions);
  const auto is_indirect = [](const ptx::definition* function) { return ptx::calls_through_pointer(*function); };
  if (!is_relocatable && result.stack_bytes && support::any_of(functions, is_indirect)) {
    result.stack_is_unbounded |= omits_callees(*result.stack_bytes, *reported, entry.code->name);
  }
  result.does_nothing = ptx::does_nothing(*entry.code);
  add_warnings(result, code, own.report());
  return result;
}

}  // namespace ktest::detail::codegen::nvidia
