// LLVM IR as the checks see it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <ktest/codegen/model/code_query.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen::sources {

/// A string has no escaped quote: it spells one as \22.
[[nodiscard]] inline std::string_view without_ir_comment(std::string_view line) {
  bool within_string = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '"') within_string = !within_string;
    if (line[at] == ';' && !within_string) return line.substr(0, at);
  }
  return line;
}

/// The IR without indentation, comments, blank lines and the source's name.
[[nodiscard]] inline code_listing ir_listing(const std::string& name, architecture target, std::string_view ir) {
  code_listing result{name, target};
  result.does_nothing = true;
  for (const std::string_view written : support::lines(ir)) {
    const std::string_view line = support::trim(without_ir_comment(written));
    if (line.empty() || support::starts_with(line, "source_filename")) continue;
    const bool is_instruction = written[0] == ' ';
    if (is_instruction && !support::starts_with(line, "ret void")) result.does_nothing = false;
    result.text.append(line).push_back('\n');
  }
  return result;
}

}  // namespace ktest::detail::codegen::sources
