// Prints parts of a PTX module, for checks to read and for ptxas to assemble.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/ptx/lexer.hpp>
#include <ktest/ptx/module.hpp>
#include <ktest/support/tables.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::ptx {

/// Whether only debug information refers to a label of this name.
[[nodiscard]] inline bool is_debug_label(std::string_view name) {
  return support::starts_with(name, "$L__tmp") || support::starts_with(name, "$L__func_begin") ||
         support::starts_with(name, "$L__func_end");
}

/// The definition without indentation, comments, blank lines and debug information, so that -lineinfo changes nothing.
/// With `keeps_empty_lines`, blank lines stay and comments become blank lines, as in cuobjdump's output.
[[nodiscard]] inline std::string plain_text(const definition& function, bool keeps_empty_lines = false) {
  std::string result;
  result.reserve(function.text.size() + 1);
  lexer tokens(function.text);
  std::string_view previous = function.text.substr(0, 0);
  while (!tokens.peek().is_end()) {
    const token next = tokens.take();
    if (next.text == ".loc") {
      tokens.take_line(next);
    } else if (tokens.peek().is(':') && is_debug_label(next.text)) {
      tokens.take();
    } else {
      const std::string_view gap = between(previous, next.text);
      if (support::contains(gap, "\n")) {
        result.append(keeps_empty_lines ? support::line_at(gap, gap.size()) - 1 : 1, '\n');
      } else {
        result += support::trim(gap).empty() ? gap : " ";
      }
      result += previous = next.text;
    }
  }
  return result += '\n';
}

/// The module's version and target, then all that it declares and defines, each as above.
[[nodiscard]] inline std::string plain_text(const module& whole, bool keeps_empty_lines = false) {
  std::vector<const definition*> all;
  support::number_index in_order;
  for (const auto* const list : {&whole.definitions, &whole.externals, &whole.pragmas}) {
    for (const definition& each : *list) {
      support::add_new(in_order, support::address_of(each.text.data()), all.size());
      all.push_back(&each);
    }
  }
  std::string result = ".version " + std::string(whole.version) + "\n.target " + std::string(whole.target) + "\n";
  for (const auto& entry : in_order) result += plain_text(*all[entry.second], keeps_empty_lines);
  return result;
}

/// The module with a trap as the body of each kernel and function for which `is_kept` is false. Line numbers are
/// preserved. Labels and variables stay, since debug sections refer to them.
template <class Predicate>
[[nodiscard]] std::string text_with_only(const module& whole, const Predicate& is_kept) {
  std::string result;
  std::string_view done = whole.text.substr(0, 0);
  const auto replace = [&](std::string_view part, std::string_view replacement) {
    result.append(between(done, part)).append(replacement);
    result.append(static_cast<std::size_t>(std::count(part.begin(), part.end(), '\n')), '\n');
    done = part;
  };
  for (const definition& function : whole.definitions) {
    if (function.what == definition::kind::variable || is_kept(function)) continue;
    for (const statement& step : function.body) {
      const bool is_code = step.what == statement::kind::instruction || step.what == statement::kind::directive;
      const bool is_variable = step.name == ".local" || step.name == ".shared";
      if (is_code && !is_variable) replace(step.text, "");
    }
    replace(function.text.substr(function.text.size() - 1), "trap; }");
  }
  return result.append(between(done, whole.text.substr(whole.text.size())));
}

}  // namespace ktest::detail::ptx
