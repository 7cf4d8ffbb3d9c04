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

/// The name of a library's template can fill pages.
[[nodiscard]] inline std::string shortened(const std::string& text) {
  constexpr std::size_t longest = 160;
  return text.size() > longest ? text.substr(0, longest) + "..." : text;
}

/// Demangles a name. A variable inside a function loses the function's name.
[[nodiscard]] inline std::string source_name(std::string_view mangled) {
  const std::string symbol = binary::read_mangled(mangled).symbol;
  std::string name = binary::without_hidden_namespaces(binary::demangled(symbol));
  if (support::glob_matches("*::ktest_body()", name) || support::glob_matches("*::ktest_body<*>()", name))
    return "the test's body";
  if (name.empty()) return support::starts_with(symbol, "_Z") ? shortened(symbol) : symbol;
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
