// A module of LLVM IR as text, cut into its definitions. Their lines are read only when they are translated.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <ktest/sim/amdgcn/ir_types.hpp>

namespace ktest::detail::sim::amdgcn {

struct ir_function {
  std::string_view heading;              // the line that begins with `define` or `declare`
  std::vector<std::string_view> body{};  // without empty lines; a switch counts as one line

  [[nodiscard]] std::string_view name() const { return ir_reader(heading.substr(heading.find('@'))).peek(); }
  [[nodiscard]] bool is_kernel() const { return support::contains(heading, " amdgpu_kernel "); }
};

/// The text must outlive it.
struct ir_module {
  type_table types;
  std::vector<std::string_view> variables;
  std::vector<ir_function> functions;
  std::unordered_map<std::string_view, std::string_view> numbered;  // attribute groups and metadata: #3, !12

  explicit ir_module(std::string_view text) {
    bool is_in_body = false;
    for (const std::string_view line : support::lines(text)) {
      if (line.empty() || line[0] == ';') continue;
      if (is_in_body) {
        is_in_body = line != "}";
        if (is_in_body) add_to_body(line);
      } else if (line[0] == '@') {
        variables.push_back(line);
      } else if (support::starts_with(line, "define ") || support::starts_with(line, "declare ")) {
        functions.push_back({line});
        is_in_body = line.back() == '{';
      } else {
        add_definition(line);
      }
    }
  }

  /// Empty for an unknown number.
  [[nodiscard]] std::string_view find(std::string_view number) const {
    const auto found = numbered.find(number);
    return found != numbered.end() ? found->second : "";
  }

 private:
  void add_to_body(std::string_view line) {
    std::vector<std::string_view>& body = functions.back().body;
    if (support::starts_with(line, "    #dbg_")) return;
    if (!support::starts_with(line, "    ") && !support::starts_with(line, "  ]")) return body.push_back(line);
    const char* const first = &body.back().front();
    body.back() = {first, static_cast<std::size_t>(line.data() - first) + line.size()};
  }

  void add_definition(std::string_view line) {
    ir_reader words(line);
    words.accept("attributes");
    const std::string_view name = words.take();
    if (!words.accept('=')) return;
    if (words.accept("type")) return types.define(name, words.rest());
    numbered[name] = words.rest();
  }
};

/// The name in PTX of a function or a variable, whether or not it has its @.
[[nodiscard]] inline std::string ptx_name(std::string_view name) {
  std::string result = unquoted(name.substr(support::starts_with(name, "@") ? 1 : 0));
  for (char& each : result) {
    if (!is_letter(each) && !is_digit(each) && each != '_') each = '$';
  }
  return result.empty() || is_digit(result[0]) ? "$" + result : result;
}

/// The directive for a definition whose line begins with these words.
[[nodiscard]] inline const char* linkage_of(std::string_view words) {
  if (support::contains(words, " internal ") || support::contains(words, " private ")) return "";
  return support::contains(words, " weak") || support::contains(words, " linkonce") ? ".weak " : ".visible ";
}

}  // namespace ktest::detail::sim::amdgcn
