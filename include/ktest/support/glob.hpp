// Patterns with * and ?.
#pragma once

#include <cstddef>
#include <string_view>

namespace ktest::detail::support {

/// Whether the whole text matches: * stands for any characters, ? for one.
[[nodiscard]] inline bool glob_matches(std::string_view pattern, std::string_view text) {
  // Backtracking to the last * is enough: it can match whatever an earlier one could.
  std::size_t after_star = std::string_view::npos;
  std::size_t star_end = 0;
  std::size_t next = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (next < pattern.size() && pattern[next] == '*') {
      after_star = ++next;
      star_end = at;
    } else if (next < pattern.size() && (pattern[next] == '?' || pattern[next] == text[at])) {
      ++next;
      ++at;
    } else if (after_star != std::string_view::npos) {
      next = after_star;
      at = ++star_end;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', next) == std::string_view::npos;
}

}  // namespace ktest::detail::support
