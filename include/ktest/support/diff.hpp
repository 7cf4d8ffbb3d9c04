// The difference between two texts, in the unified format.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/support/tables.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::support {

using text_lines = std::vector<std::string_view>;

/// Returns a character for each step from the old lines to the new: ' ' keeps a line, '-' drops one and '+' adds one.
/// Myers' algorithm finds the fewest changes. Beyond 2,000 changes, everything between the common prefix and suffix is
/// replaced.
[[nodiscard]] inline std::string edit_steps(const text_lines& from, const text_lines& to) {
  constexpr std::size_t most_changes = 2000;
  // reach[changes][added] is the number of old lines that the best path with those counts has consumed.
  stable_list<std::vector<std::size_t>> reach;
  const auto ends_by_adding = [&](std::size_t changes, std::size_t added) {
    return added == changes || (added != 0 && reach[changes - 1][added] < reach[changes - 1][added - 1]);
  };
  const auto start_of = [&](std::size_t changes, std::size_t added) -> std::size_t {
    if (changes == 0) return 0;
    return ends_by_adding(changes, added) ? reach[changes - 1][added - 1] : reach[changes - 1][added] + 1;
  };
  const auto steps_to = [&](std::size_t changes, std::size_t added) {
    for (std::string steps;; --changes) {
      steps.append(reach[changes][added] - start_of(changes, added), ' ');
      if (changes == 0) return std::reverse(steps.begin(), steps.end()), steps;
      steps += ends_by_adding(changes, added) ? '+' : '-';
      if (steps.back() == '+') --added;
    }
  };
  for (std::size_t changes = 0; changes <= most_changes; ++changes) {
    reach.emplace();
    for (std::size_t added = 0; added <= changes; ++added) {
      std::size_t old_line = start_of(changes, added);
      std::size_t new_line = old_line + added - (changes - added);
      for (; old_line < from.size() && new_line < to.size() && from[old_line] == to[new_line]; ++new_line) ++old_line;
      reach.back().push_back(old_line);
      if (old_line == from.size() && new_line == to.size()) return steps_to(changes, added);
    }
  }
  const std::size_t start = reach[0][0];
  std::size_t end = 0;
  while (start + end < std::min(from.size(), to.size()) && from[from.size() - 1 - end] == to[to.size() - 1 - end])
    ++end;
  return std::string(start, ' ').append(from.size() - start - end, '-').append(to.size() - start - end, '+') +
         std::string(end, ' ');
}

/// Returns the hunks, with three lines of context, or "" if the texts have the same lines.
[[nodiscard]] inline std::string unified_diff(std::string_view old_text, std::string_view new_text) {
  constexpr std::size_t context = 3;
  const text_lines from = lines(old_text);
  const text_lines to = lines(new_text);
  const std::string steps = edit_steps(from, to);
  const auto range = [](std::size_t first, std::size_t end) {
    return std::to_string(first == end ? first : first + 1) + "," + std::to_string(end - first);
  };

  std::string result;
  std::size_t old_line = 0;
  std::size_t new_line = 0;
  for (std::size_t step = 0, change = 0; (change = steps.find_first_not_of(' ', step)) != std::string::npos;) {
    const std::size_t skipped = change - step - std::min(change - step, context);
    const std::size_t old_first = old_line += skipped;
    const std::size_t new_first = new_line += skipped;
    const std::size_t last_change = steps.find_last_not_of(' ', steps.find(std::string(2 * context + 1, ' '), change));
    std::string hunk;
    for (step += skipped; step < std::min(last_change + 1 + context, steps.size()); ++step) {
      hunk.append(1, steps[step]).append(steps[step] == '+' ? to[new_line] : from[old_line]).push_back('\n');
      if (steps[step] != '+') ++old_line;
      if (steps[step] != '-') ++new_line;
    }
    result += "@@ -" + range(old_first, old_line) + " +" + range(new_first, new_line) + " @@\n" + hunk;
  }
  return result;
}

}  // namespace ktest::detail::support
