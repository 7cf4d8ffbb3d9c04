// Which of a subject's code a test looks at, and what it has to leave out.
#pragma once

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include <ktest/binary/architecture.hpp>
#include <ktest/codegen/expectations.hpp>
#include <ktest/codegen/module_code.hpp>

namespace ktest::detail::codegen {

/// One kernel on one architecture.
struct instance {
  const kernel* entry;
  binary::architecture target;
  kernel_code code{};  // empty when there is only machine code

  [[nodiscard]] bool is_debug() const {
    return std::any_of(code.functions.begin(), code.functions.end(),
                       [](const ptx_definition& function) { return function.image->parsed.is_debug; });
  }
};

/// Those that have PTX.
[[nodiscard]] inline std::vector<instance> instances_of(const std::vector<const kernel*>& kernels) {
  std::vector<instance> result;
  for (const kernel* const entry : kernels) {
    for (const ptx_definition& code : entry->ptx) {
      result.push_back({entry, code.image->target, entry->owner->code_from(code)});
    }
  }
  return result;
}

struct selection {
  std::vector<instance> to_check{};
  std::vector<instance> without_ptx{};           // of kernels that have no PTX that the expectations apply to
  std::set<binary::architecture> passed_over{};  // machine code alone, of kernels that have
  std::set<binary::architecture> present{};      // all that the subject was compiled for
  bool any_debug = false;
};

[[nodiscard]] inline selection select(const std::vector<const kernel*>& kernels, expectations& wanted) {
  selection result;
  const auto applies = [&](binary::architecture target) {
    result.present.insert(target);
    return !wanted.checks_for(target).empty();
  };
  for (const kernel* const entry : kernels) {
    bool has_ptx = false;
    for (instance& found : instances_of({entry})) {
      if (!applies(found.target)) continue;
      has_ptx = true;
      result.any_debug |= found.is_debug();
      if (!found.is_debug()) result.to_check.push_back(std::move(found));
    }
    for (const binary::architecture target : entry->without_ptx) {
      if (!applies(target)) continue;
      if (has_ptx) result.passed_over.insert(target);
      if (!has_ptx) result.without_ptx.push_back({entry, target});
    }
  }
  return result;
}

}  // namespace ktest::detail::codegen
