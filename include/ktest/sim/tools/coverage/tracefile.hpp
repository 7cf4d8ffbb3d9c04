// Counts of lines and functions, in lcov's tracefile format.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include <ktest/support/text.hpp>

namespace ktest::detail::sim::tools::coverage {

/// A line, or a function that begins there. The functions of a file come before its lines.
struct counted_place {
  std::string file;
  std::string function;  // mangled
  std::uint64_t line;

  [[nodiscard]] bool operator<(const counted_place& other) const {
    if (const int order = file.compare(other.file); order != 0) return order < 0;
    if (const int order = function.compare(other.function); order != 0) return order > 0;
    return line < other.line;
  }
};

using place_counts = std::map<counted_place, std::uint64_t>;

inline constexpr std::string_view first_line = "TN:ktest\n";

/// Adds the counts of what `tracefile_text` has written.
inline void read_tracefile(std::string_view text, place_counts& into) {
  const auto number = [](std::string_view digits) { return support::parse_integer<std::uint64_t>(digits).value_or(0); };
  std::string file;
  std::uint64_t function_line = 0;
  for (const std::string_view line : support::lines(text)) {
    const std::string_view rest = line.substr(line.find(':') + 1);
    const std::string_view first = rest.substr(0, rest.find(','));
    const std::string_view second = rest.substr(rest.find(',') + 1);
    if (support::starts_with(line, "SF:")) file = rest;
    if (support::starts_with(line, "FN:")) function_line = number(first);
    if (support::starts_with(line, "FNDA:")) into[{file, std::string(second), function_line}] += number(first);
    if (support::starts_with(line, "DA:")) into[{file, "", number(first)}] += number(second);
  }
}

[[nodiscard]] inline std::string tracefile_text(const place_counts& counts) {
  std::string text(first_line);
  for (auto next = counts.begin(); next != counts.end();) {
    const std::string& file = next->first.file;
    text += "SF:" + file + "\n";
    for (const bool of_functions : {true, false}) {
      std::uint64_t found = 0;
      std::uint64_t hit = 0;
      for (; next != counts.end() && next->first.file == file && next->first.function.empty() != of_functions; ++next) {
        const auto& [place, count] = *next;
        text += of_functions ? "FN:" + std::to_string(place.line) + "," + place.function +
                                   "\nFNDA:" + std::to_string(count) + "," + place.function + "\n"
                             : "DA:" + std::to_string(place.line) + "," + std::to_string(count) + "\n";
        ++found;
        hit += count != 0 ? 1 : 0;
      }
      text += (of_functions ? "FNF:" : "LF:") + std::to_string(found) + "\n";
      text += (of_functions ? "FNH:" : "LH:") + std::to_string(hit) + "\n";
    }
    text += "end_of_record\n";
  }
  return text;
}

}  // namespace ktest::detail::sim::tools::coverage
