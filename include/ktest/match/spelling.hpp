// Finds the known word that is closest to a misspelt one.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/match/characters.hpp>

namespace ktest::detail::match {

/// The Levenshtein distance, ignoring case.
[[nodiscard]] inline std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  for (std::size_t column = 0; column < row.size(); ++column) row[column] = column;
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column < row.size(); ++column) {
      const std::size_t replaced = diagonal + (upper_case(c) == upper_case(b[column - 1]) ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min(replaced, std::min(row[column], row[column - 1]) + 1);
    }
  }
  return row.back();
}

/// Returns "" if no candidate is close. Ties go to the first in alphabetical order.
[[nodiscard]] inline std::string closest_word(std::string_view word, const std::vector<std::string>& candidates) {
  constexpr std::size_t longest_word = 100;  // each comparison is quadratic
  if (word.size() > longest_word) return "";
  std::string closest;
  std::size_t least = std::min<std::size_t>(word.size() / 2, 2) + 1;
  for (const std::string& candidate : candidates) {
    const std::size_t distance = edit_distance(word, candidate);
    if (distance > least || (distance == least && candidate >= closest)) continue;
    least = distance;
    closest = candidate;
  }
  return closest;
}

}  // namespace ktest::detail::match
