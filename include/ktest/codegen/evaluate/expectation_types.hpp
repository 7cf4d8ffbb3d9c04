// The table of expectations, and the check of each budget. A new expectation needs a function in dsl/expectations.hpp
// and a row here.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/codegen/evaluate/resource_text.hpp>
#include <ktest/core/code_test.hpp>
#include <ktest/support/number.hpp>
#include <ktest/support/ranges.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen::evaluate {

struct budget_result {
  bool is_known;
  std::string excess{};       // how the budget is exceeded; empty if it is met
  std::string why_unknown{};  // if the kernel's own reason does not apply
};

[[nodiscard]] inline budget_result at_most(const core::expectation& budget, std::optional<long long> amount,
                                           const std::string& excess, bool may_be_more = false) {
  return amount.value_or(0) > budget.count ? budget_result{true, excess} : budget_result{amount && !may_be_more};
}

[[nodiscard]] inline budget_result check_registers(const core::expectation& budget, const kernel_resources& used) {
  return at_most(budget, used.registers, "it uses " + amount_text(used.registers) + " registers");
}

[[nodiscard]] inline budget_result check_spills(const core::expectation& budget, const kernel_resources& used) {
  const std::string loads = used.spill_load_bytes ? " and " + amount_text(used.spill_load_bytes) + " of loads" : "";
  const bool loads_more = used.spill_load_bytes.value_or(-1) > used.spill_store_bytes.value_or(-1);
  return at_most(budget, loads_more ? used.spill_load_bytes : used.spill_store_bytes,
                 (used.spills_may_be_more ? "it spills, callees aside: " : "it spills, callees included: ") +
                     amount_text(used.spill_store_bytes) + " bytes of stores" + loads + ", with " +
                     amount_text(used.registers) + " registers",
                 used.spills_may_be_more);
}

[[nodiscard]] inline budget_result check_stack(const core::expectation& budget, const kernel_resources& used) {
  if (used.stack_is_unbounded) return {true, "its stack has no bound: it may recurse, or calls alloca"};
  return at_most(budget, used.stack_bytes, "it uses " + amount_text(used.stack_bytes) + " bytes of stack",
                 used.stack_may_be_more);
}

[[nodiscard]] inline budget_result check_shared_memory(const core::expectation& budget, const kernel_resources& used) {
  return at_most(budget, used.shared_bytes, "it uses " + amount_text(used.shared_bytes) + " bytes of shared memory");
}

[[nodiscard]] inline budget_result check_occupancy(const core::expectation& budget, const kernel_resources& used) {
  if (!used.occupancy) return {false};
  const double reached = used.occupancy(static_cast<int>(budget.count), budget.bytes);
  if (reached >= budget.fraction) return {true};
  const std::string groups = "groups of " + std::to_string(budget.count);
  return {true, (reached == 0 ? groups + " cannot be launched" +
                                    (budget.bytes > 0 ? "" : " (is there a smaller __launch_bounds__?)")
                              : groups + " reach an occupancy of " + support::fixed_text(reached, 3)) +
                    ", with " + amount_text(used.registers) + " registers and " + amount_text(used.shared_bytes) +
                    " bytes of shared memory" +
                    (budget.bytes > 0 ? ", and " + std::to_string(budget.bytes) + " of dynamic shared memory" : "") +
                    "\nthe best is " + best_occupancy_text(used, budget.bytes)};
}

[[nodiscard]] inline budget_result check_warnings(const core::expectation& /*budget*/, const kernel_resources& used) {
  return {!used.performance_warnings.empty() || used.why_warnings_unknown.empty(), used.performance_warnings,
          used.why_warnings_unknown};
}

enum class role { directives, present, absent, counted, snapshot, arch, except_arch, flags, filecheck_options, budget };

struct expectation_type {
  std::string_view name;
  std::string_view arguments;  // a letter for each: text, count or fraction
  role does;
  budget_result (*check)(const core::expectation&, const kernel_resources&) = nullptr;
};

inline constexpr expectation_type expectation_types[] = {
    {"directives", "t", role::directives},
    {"has", "t", role::present},
    {"has_no", "t", role::absent},
    {"has_count", "tc", role::counted},
    {"snapshot", "t", role::snapshot},
    {"arch", "t", role::arch},
    {"flags", "t", role::flags},
    {"max_registers", "c", role::budget, check_registers},
    {"no_spills", "", role::budget, check_spills},
    {"max_spill_bytes", "c", role::budget, check_spills},
    {"max_stack_bytes", "c", role::budget, check_stack},
    {"max_shared_bytes", "c", role::budget, check_shared_memory},
    {"min_occupancy", "cf", role::budget, check_occupancy},
    {"no_ptxas_warnings", "", role::budget, check_warnings},
    // Only a suite's comments make these.
    {"except_arch", "t", role::except_arch},
    {"filecheck_options", "t", role::filecheck_options},
};

/// Throws `failed`.
[[nodiscard]] inline const expectation_type& type_of(const core::expectation& written) {
  const std::string_view name = written.what.name;
  const auto* const found =
      support::find_if(expectation_types, [&](const expectation_type& type) { return type.name == name; });
  if (found != nullptr) return *found;
  throw failed("the runner does not know ktest::" + std::string(name),
               "build the runner and the tests with the same version of ktest");
}

[[nodiscard]] inline role role_of(const core::expectation& written) { return type_of(written).does; }

/// The expectation as its author wrote it, for the heading of a failure.
[[nodiscard]] inline std::string spelling_of(const core::expectation& written) {
  if (!written.comment.empty()) return written.comment;
  std::vector<std::string> arguments;
  for (const char letter : type_of(written).arguments) {
    arguments.push_back(letter == 't'   ? '"' + support::replace_all(written.text, "\n", "\\n") + '"'
                        : letter == 'c' ? std::to_string(written.count)
                                        : support::shortest_text(written.fraction));
  }
  if (written.bytes != 0) arguments.push_back(std::to_string(written.bytes));
  return "ktest::" + std::string(written.what.name) + "(" + support::join(arguments, ", ") + ")";
}

/// What is wrong with an expectation's numbers, or "".
[[nodiscard]] inline std::string why_out_of_range(const core::expectation& written) {
  const expectation_type& type = type_of(written);
  if (type.arguments != "cf") {
    if (written.count >= 0) return "";
    return std::string(type.does == role::budget ? "the budget" : "the count") + " is negative\ngive 0 or more";
  }
  if (written.count < 1) return "a group has at least one thread\ngive the group size first, then the fraction";
  if (written.bytes < 0) return "the dynamic shared memory is negative\ngive 0 or more bytes";
  if (written.fraction > 0 && written.fraction <= 1) return "";
  return "the occupancy must be above 0 and at most 1\nwrite 0.5 for half";
}

}  // namespace ktest::detail::codegen::evaluate
