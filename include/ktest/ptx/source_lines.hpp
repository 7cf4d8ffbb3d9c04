// Maps a statement to its source lines, through the .loc directives of -lineinfo and -G.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/ptx/module.hpp>
#include <ktest/ptx/value.hpp>

namespace ktest::detail::ptx {

struct source_line {
  std::string file;
  std::uint64_t line;
  std::string inlined_function;  // mangled; empty in the function that holds the statement
};

/// `.loc 1 12 71, function_name $L__info_string0, inlined_at 1 14 68`
struct line_directive {
  using position = std::array<std::uint64_t, 3>;  // file, line, column

  position at{};
  value function_name{};
  std::optional<position> inlined_at{};

  explicit line_directive(std::string_view text) {
    reader words(text);
    const auto take_position = [&] {
      return position{words.take_integer(), words.take_integer(), words.take_integer()};
    };
    words.take();
    at = take_position();
    while (words.accept(',')) {
      if (words.accept("function_name")) function_name = words.take_value();
      if (words.accept("inlined_at")) inlined_at = take_position();
    }
  }
};

[[nodiscard]] inline std::string file_name(const module& whole, std::uint64_t number) {
  for (const std::string_view directive : whole.files) {
    reader words(directive);
    words.take();
    if (words.take_integer() != number || words.peek().text.size() < 2) continue;
    const std::string_view quoted = words.peek().text;
    std::string name;
    for (std::size_t index = 1; index + 1 < quoted.size(); ++index) name += quoted[index += quoted[index] == '\\'];
    return name;
  }
  return "file " + std::to_string(number);
}

/// The text at a label of the section .debug_str.
[[nodiscard]] inline std::string debug_string(const module& whole, const value& place) {
  reader words(whole.debug_strings);
  while (!words.peek().is_end() && words.take().text != place.name) {
  }
  std::string text;
  for (words.accept(':'); words.accept(".b8") || words.accept(',');) text += static_cast<char>(words.take_integer());
  return place.bits < text.size() ? text.c_str() + place.bits : "";
}

/// The statement's own line, then the lines of the calls that it was inlined through. Empty without line information.
[[nodiscard]] inline std::vector<source_line> source_lines(const module& whole, const definition& function,
                                                           std::size_t statement) {
  std::vector<source_line> lines;
  std::optional<line_directive::position> wanted;
  try {
    for (std::size_t index = statement; index-- > 0;) {
      if (function.body[index].name != ".loc") continue;
      const line_directive found(function.body[index].text);
      if (wanted && found.at != *wanted) continue;
      wanted = found.inlined_at;
      lines.push_back(
          {file_name(whole, found.at[0]), found.at[1], wanted ? debug_string(whole, found.function_name) : ""});
      if (!wanted) return lines;
    }
    if (wanted) lines.push_back({file_name(whole, (*wanted)[0]), (*wanted)[1], ""});
  } catch (const syntax_error&) {
    lines.clear();
  }
  return lines;
}

}  // namespace ktest::detail::ptx
