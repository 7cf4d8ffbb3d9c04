// An NVIDIA kernel's resources, from ptxas's report and from the cubin, each for what it can tell.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/binary/common/kernel_name.hpp>
#include <ktest/binary/nvidia/occupancy.hpp>
#include <ktest/binary/nvidia/ptxas.hpp>
#include <ktest/codegen/evidence.hpp>
#include <ktest/codegen/machine_code.hpp>
#include <ktest/codegen/module_code.hpp>
#include <ktest/ptx/calls.hpp>

namespace ktest::detail::codegen {

inline void add_occupancy(kernel_resources& to, const binary::nvidia::cubin_kernel& facts,
                          binary::architecture target) {
  const binary::nvidia::multiprocessor* const room = binary::nvidia::find_multiprocessor(target.number);
  if (room == nullptr) {
    to.why_unknown = "ktest does not know the multiprocessor of " + target.name();
    return;
  }
  binary::nvidia::group_needs needs{0, static_cast<std::size_t>(*to.shared_bytes), static_cast<int>(*to.registers),
                                    static_cast<int>(facts.barriers)};
  to.occupancy = [room, needs, bound = facts.max_threads](int group_size) mutable {
    if (bound != 0 && static_cast<unsigned>(group_size) > bound) return 0.0;
    needs.threads = group_size;
    const int warps = binary::nvidia::resident_groups(*room, needs) * needs.warps();
    return static_cast<double>(warps * binary::nvidia::multiprocessor::warp_size) / room->threads;
  };
}

/// A cubin counts no spills, but they would need a stack.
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
  for (auto next = all.lower_bound(name); next != all.end() && support::starts_with(next->first, name); ++next) {
    if (next->first.size() > name.size() && next->first[name.size()] != '$') continue;
    worst.frame_bytes = std::max(worst.frame_bytes, next->second.frame_bytes);
    worst.spill_store_bytes = std::max(worst.spill_store_bytes, next->second.spill_store_bytes);
    worst.spill_load_bytes = std::max(worst.spill_load_bytes, next->second.spill_load_bytes);
  }
  return worst;
}

/// Where calls through pointers could form a cycle, ptxas says nothing, and leaves the callees out of the stack.
[[nodiscard]] inline bool omits_callees(long long stack_bytes, const binary::nvidia::entry_report& report,
                                        std::string_view entry) {
  const long long own = worst_copy(report.functions, entry).frame_bytes;
  return std::any_of(report.functions.begin(), report.functions.end(), [&](const auto& function) {
    return function.first != entry && own + function.second.frame_bytes > stack_bytes;
  });
}

/// Under -rdc it is the link that lays out such variables, and those of templates are among them.
[[nodiscard]] inline bool uses_modules_shared_memory(ptx_definition entry) {
  return std::any_of(entry.code->references.begin(), entry.code->references.end(), [&](std::string_view name) {
    const auto used = entry.image->by_name.find(name);
    return used != entry.image->by_name.end() && support::contains(used->second->text, ".shared");
  });
}

/// `assembled(image)` gives what ptxas made of that image. `linked` is the result of the device link, if there is one.
template <class Assembled>
[[nodiscard]] kernel_resources resources_of(const kernel_code& code, const Assembled& assembled, machine_code* linked) {
  const ptx_definition entry = code.functions.front();
  machine_code& own = assembled(*entry.image);
  const auto reported = own.report().entries.find(entry.code->name);
  if (reported == own.report().entries.end()) {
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
    result.registers = reported->second.registers;
    result.shared_bytes = reported->second.shared_bytes;
    if (is_relocatable) result.stack_bytes = worst_copy(own.report().functions, entry.code->name).frame_bytes;
    add_occupancy(result, own.kernel(entry.code->name), own.target());
  } else {
    result.why_unknown =
        "it has calls or variables that only a device link resolves, and there is none for " + own.target().name();
  }

  if (!is_relocatable) {
    // ptxas sees the whole program, and reports on each kernel's own copies of its callees.
    result.spill_store_bytes = result.spill_load_bytes = 0;
    for (const auto& [name, function] : reported->second.functions) add_spills(result, function);
  } else if (code.without_ptx.empty() && !code.has_undefined_callees) {
    result.spill_store_bytes = result.spill_load_bytes = 0;
    for (const ptx_definition& function : code.functions) {
      add_spills(result, worst_copy(assembled(*function.image).report().functions, function.code->name));
    }
  }

  std::vector<const ptx::definition*> functions;
  functions.reserve(code.functions.size());
  for (const ptx_definition& function : code.functions) functions.push_back(function.code);
  if (!ptx::uses(*entry.code, "call")) functions.resize(1);  // it only takes the others' addresses
  result.stack_is_unbounded |= ptx::has_unbounded_stack(functions);
  const auto is_indirect = [](const ptx::definition* function) { return ptx::calls_through_pointer(*function); };
  if (!is_relocatable && result.stack_bytes && std::any_of(functions.begin(), functions.end(), is_indirect)) {
    result.stack_is_unbounded |= omits_callees(*result.stack_bytes, reported->second, entry.code->name);
  }
  result.does_nothing = ptx::does_nothing(*entry.code);
  return result;
}

}  // namespace ktest::detail::codegen
