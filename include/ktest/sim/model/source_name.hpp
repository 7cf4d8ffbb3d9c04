// The name of a function or variable as its author wrote it.
#pragma once

#include <cctype>
#include <cstddef>
#include <string>
#include <string_view>

#include <ktest/binary/common/kernel_name.hpp>
#include <ktest/support/glob.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::model {

[[nodiscard]] inline std::string cut_short(const std::string& text) {
  constexpr std::size_t longest = 160;
  return text.size() > longest ? text.substr(0, longest) + "..." : text;
}

/// Replaces whatever is nested in more than `levels` pairs of angle brackets or parentheses with "...".
[[nodiscard]] inline std::string without_deep_arguments(std::string_view name, int levels) {
  std::string result;
  int depth = 0;
  for (std::size_t index = 0; index < name.size(); ++index) {
    const std::string_view before = name.substr(0, name.substr(0, index).find_last_not_of("<>-") + 1);
    const char next = name[index];
    const bool is_angle = (next == '<' || next == '>') && !support::ends_with(before, "operator");
    const bool opens = is_angle ? next == '<' : next == '(';
    depth -= (is_angle ? next == '>' : next == ')') ? 1 : 0;
    if (depth <= levels) result += next;
    if (opens && depth++ == levels && name.substr(index + 1, 1) != ")") result += "...";
  }
  return result;
}

/// The name of a library's template can fill pages. This leaves out its innermost arguments first.
[[nodiscard]] inline std::string shortened(const std::string& name) {
  constexpr std::size_t longest = 100;
  std::string result = name;
  for (int levels = 2; levels >= 0 && result.size() > longest; --levels) result = without_deep_arguments(name, levels);
  return cut_short(result);
}

/// Demangles a name. A variable inside a function loses the function's name.
[[nodiscard]] inline std::string source_name(std::string_view mangled) {
  const std::string symbol = binary::read_mangled(mangled).symbol;
  std::string name = binary::without_hidden_namespaces(binary::demangled(symbol));
  if (support::glob_matches("*::ktest_body()", name) || support::glob_matches("*::ktest_body<*>()", name))
    return "the test's body";
  if (name.empty()) {  // the demangler refuses very long names
    const std::string outer = binary::kernel_name(symbol);
    return support::starts_with(symbol, "_Z") ? cut_short(outer) : symbol;
  }
  if (support::starts_with(symbol, "_ZZ") && name.back() != ')' && !support::ends_with(name, " const")) {
    name.erase(0, name.rfind(':') + 1);
  }
  return shortened(name);
}

/// A function's name with its namespaces, but no return type or parameters. Every operator is called "operator".
[[nodiscard]] inline std::string qualified_name(std::string_view mangled, bool with_template_arguments) {
  const std::string whole = binary::without_hidden_namespaces(binary::demangled(binary::read_mangled(mangled).symbol));
  if (whole.empty()) return binary::kernel_name(mangled);
  std::string name;
  int angles = 0;
  int parentheses = 0;
  for (std::size_t index = 0; index < whole.size(); ++index) {
    const char next = whole[index];
    const bool is_operator = name == "operator" || support::ends_with(name, "::operator");
    if (is_operator && std::isalnum(static_cast<unsigned char>(next)) == 0 && next != '_') break;
    parentheses += angles == 0 && next == '(' ? 1 : 0;
    angles += parentheses == 0 && next == '<' ? 1 : 0;
    if (parentheses == 0 && angles == 0 && next == ' ') {
      if (index > 0 && whole[index - 1] == ')') break;  // qualifiers follow
      name.clear();                                     // that was the return type
    } else if (parentheses == 0 && (angles == 0 || with_template_arguments)) {
      name += next;
    }
    angles -= parentheses == 0 && next == '>' ? 1 : 0;
    parentheses -= angles == 0 && next == ')' ? 1 : 0;
  }
  return name;
}

}  // namespace ktest::detail::sim::model
