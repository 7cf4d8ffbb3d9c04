// Small operations on text.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ktest::detail::support {

[[nodiscard]] inline bool starts_with(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}

[[nodiscard]] inline bool ends_with(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
}

[[nodiscard]] inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

[[nodiscard]] inline std::string_view trim_end(std::string_view text) {
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

[[nodiscard]] inline std::string_view trim(std::string_view text) {
  return trim_end(text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size())));
}

/// The pieces between separators, empty ones included: n separators give n + 1 pieces.
[[nodiscard]] inline std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    pieces.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

/// The lines of a text without their LF or CRLF. A final line end starts no further line.
[[nodiscard]] inline std::vector<std::string_view> lines(std::string_view text) {
  std::vector<std::string_view> result = split(text, '\n');
  if (result.back().empty()) result.pop_back();
  for (std::string_view& line : result) {
    if (ends_with(line, "\r")) line.remove_suffix(1);
  }
  return result;
}

/// The 1-based number of the line that holds this offset.
[[nodiscard]] inline std::size_t line_at(std::string_view text, std::size_t offset) {
  text = text.substr(0, offset);
  return 1 + static_cast<std::size_t>(std::count(text.begin(), text.end(), '\n'));
}

/// Removes the byte-order mark that some editors put first.
[[nodiscard]] inline std::string_view without_mark(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return text.substr(starts_with(text, mark) ? mark.size() : 0);
}

template <class Strings>
[[nodiscard]] std::string join(const Strings& pieces, std::string_view separator) {
  std::string result;
  std::string_view before;
  for (const auto& piece : pieces) {
    result.append(before).append(piece);
    before = separator;
  }
  return result;
}

/// `old` must not be empty.
[[nodiscard]] inline std::string replace_all(std::string_view text, std::string_view old,
                                             std::string_view replacement) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(old)) != std::string_view::npos; text.remove_prefix(at + old.size())) {
    result.append(text.substr(0, at)).append(replacement);
  }
  return result.append(text);
}

/// Removes a byte-order mark, and turns CRLF and CR into LF.
[[nodiscard]] inline std::string as_typed(std::string_view saved) {
  return replace_all(replace_all(without_mark(saved), "\r\n", "\n"), "\r", "\n");
}

/// Replaces no-break spaces, which text pasted from a web page often has.
[[nodiscard]] inline std::string with_plain_spaces(std::string_view text) { return replace_all(text, "\xC2\xA0", " "); }

/// Puts the prefix before each line, and a newline after it.
[[nodiscard]] inline std::string indent(std::string_view text, std::string_view prefix) {
  std::string result;
  for (const std::string_view line : lines(text)) result.append(prefix).append(line).push_back('\n');
  return result;
}

/// The first `most` lines, each cut to a readable width, and a count of the others.
[[nodiscard]] inline std::string first_lines(std::string_view text, std::size_t most) {
  constexpr std::size_t width = 500;
  std::string result;
  for (; most != 0 && !text.empty(); --most) {
    const std::string_view line = text.substr(0, text.find('\n'));
    result.append(line.substr(0, width)).append(line.size() > width ? "...\n" : "\n");
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  text = trim_end(text);
  if (!text.empty()) result += "[" + std::to_string(line_at(text, text.size())) + " more]\n";
  return result;
}

/// "1 thread", "6 threads".
[[nodiscard]] inline std::string counted(unsigned long long count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

/// Returns nothing unless the whole text is a decimal integer that fits.
template <class Integer>
[[nodiscard]] std::optional<Integer> parse_integer(std::string_view text) {
  Integer value{};
  const char* const first = text.data();
  const char* const end = first + text.size();
  const auto [stop, error] = std::from_chars(first, end, value);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

}  // namespace ktest::detail::support
