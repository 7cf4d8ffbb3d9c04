// Splits a command line into its words as a POSIX shell would, but expands nothing and runs nothing.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/support/text.hpp>

namespace ktest::detail::support {

/// Returns nothing if a quote is left open.
[[nodiscard]] inline std::optional<std::vector<std::string>> split_words(std::string_view line) {
  std::vector<std::string> words;
  bool within_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char next = line[at];
    if (quote == 0 && contains(" \t\r\n", line.substr(at, 1))) {
      within_word = false;
      continue;
    }
    if (!within_word) words.emplace_back();
    within_word = true;
    const bool escapes = next == '\\' && at + 1 < line.size() &&
                         (quote == 0 || (quote == '"' && contains("\"\\$`", line.substr(at + 1, 1))));
    if (escapes) {
      words.back() += line[++at];
    } else if ((next == '"' || next == '\'') && (quote == 0 || quote == next)) {
      quote = quote == 0 ? next : '\0';
    } else {
      words.back() += next;
    }
  }
  if (quote != 0) return std::nullopt;
  return words;
}

}  // namespace ktest::detail::support
