// What the calls in PTX functions imply for their stack.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include <ktest/ptx/lexer.hpp>
#include <ktest/ptx/module.hpp>
#include <ktest/support/ranges.hpp>
#include <ktest/support/tables.hpp>

namespace ktest::detail::ptx {

[[nodiscard]] inline bool has_opcode(const statement& step, std::string_view opcode) {
  return step.what == statement::kind::instruction && step.name.substr(0, step.name.find('.')) == opcode;
}

[[nodiscard]] inline bool uses(const definition& function, std::string_view opcode) {
  return support::any_of(function.body, [&](const statement& step) { return has_opcode(step, opcode); });
}

[[nodiscard]] inline bool calls_through_pointer(const definition& function) {
  return support::any_of(function.body, [](const statement& step) {
    return step.name == ".callprototype" || step.name == ".calltargets";
  });
}

/// Whether one of the functions uses alloca, or they call each other by name in a cycle.
[[nodiscard]] inline bool has_unbounded_stack(const std::vector<const definition*>& functions) {
  // Repeatedly removes the functions whose callees have all been removed. Only a cycle leaves some behind.
  support::stable_map<std::vector<std::size_t>> callers;
  std::vector<std::size_t> open_calls(functions.size());
  std::vector<std::size_t> removed;
  for (const definition* const function : functions) callers.find_or_add(function->name);
  for (std::size_t index = 0; index < functions.size(); ++index) {
    if (uses(*functions[index], "alloca")) return true;
    for (const statement& step : functions[index]->body) {
      if (!has_opcode(step, "call")) continue;
      for (lexer tokens(step.text); !tokens.peek().is_end();) {
        std::vector<std::size_t>* const callee = callers.find(tokens.take().text);
        if (callee == nullptr) continue;
        callee->push_back(index);
        ++open_calls[index];
      }
    }
    if (open_calls[index] == 0) removed.push_back(index);
  }
  for (std::size_t next = 0; next < removed.size(); ++next) {
    std::vector<std::size_t>& waiting = *callers.find(functions[removed[next]]->name);
    for (const std::size_t caller : waiting) {
      if (--open_calls[caller] == 0) removed.push_back(caller);
    }
    waiting.clear();  // static functions of two files may share a name
  }
  return removed.size() != functions.size();
}

}  // namespace ktest::detail::ptx
