// Locale-independent character classes, and FileCheck's rule for white space.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>

#include <ktest/support/text.hpp>

namespace ktest::detail::match {

inline constexpr std::size_t nowhere = std::string_view::npos;

[[nodiscard]] constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
[[nodiscard]] constexpr char upper_case(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }
[[nodiscard]] constexpr bool is_letter(char c) { return upper_case(c) >= 'A' && upper_case(c) <= 'Z'; }
[[nodiscard]] constexpr bool is_word_character(char c) { return is_letter(c) || is_digit(c) || c == '_'; }

/// Removes a prefix from the text, if it is there.
inline bool consume(std::string_view& text, std::string_view prefix) {
  if (!support::starts_with(text, prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

/// Removes and returns up to `count` characters from the start of the text.
inline std::string_view take(std::string_view& text, std::size_t count) {
  const std::string_view taken = text.substr(0, count);
  text.remove_prefix(taken.size());
  return taken;
}

inline std::string_view take_while(std::string_view& text, bool (*belongs)(char)) {
  std::size_t count = 0;
  while (count < text.size() && belongs(text[count])) ++count;
  return take(text, count);
}

/// Removes and returns a word that could be a directive's name, such as SM80-PLUS-NOT.
inline std::string_view take_directive_name(std::string_view& line) {
  return take_while(line, [](char c) { return is_word_character(c) || c == '-'; });
}

/// Replaces std::string_view::find, which is quadratic at worst and slow if the first character is common.
[[nodiscard]] inline std::size_t find_text(std::string_view text, std::string_view part, std::size_t from = 0) {
  const void* const hit = ::memmem(text.data() + from, text.size() - from, part.data(), part.size());
  return hit == nullptr ? nowhere : static_cast<std::size_t>(static_cast<const char*>(hit) - text.data());
}

/// Maps a tab to a space, and every other byte to itself.
inline constexpr std::array<char, 256> without_tabs = [] {
  std::array<char, 256> table{};
  for (std::size_t byte = 0; byte < table.size(); ++byte) table[byte] = byte == '\t' ? ' ' : static_cast<char>(byte);
  return table;
}();

/// The form in which patterns and input are compared: CRLF is LF, and a run of spaces and tabs is one space.
[[nodiscard]] inline std::string canonical(std::string_view text) {
  std::string result(text.size(), '\0');
  char* const out = result.data();
  std::size_t size = 0;
  std::size_t after_word = 1;
  for (const char c : text) {
    // Branch-free, since spaces are too irregular for the branch predictor.
    const char plain = without_tabs[static_cast<unsigned char>(c)];
    const auto in_word = static_cast<std::size_t>(plain != ' ');
    out[size] = plain;
    size += in_word | after_word;
    after_word = in_word;
  }
  result.resize(size);

  // Carriage returns are rare, so they get a pass of their own.
  size = std::min(result.find('\r'), size);
  for (std::size_t from = size; from < result.size(); ++from) {
    if (out[from] != '\r' || out[from + 1] != '\n') out[size++] = out[from];
  }
  result.resize(size);
  return result;
}

/// Cuts a text to the width of a report, around a column, and escapes control characters.
[[nodiscard]] inline std::string clipped(std::string_view text, std::size_t column = 0) {
  constexpr std::size_t width = 120;
  const auto whole_character = [&](std::size_t at) {  // moves a cut out of a UTF-8 sequence
    for (int step = 0; step < 3 && at < text.size() && (text[at] & 0xC0) == 0x80; ++step) ++at;
    return std::min(at, text.size());
  };
  const bool fits = text.size() <= width || column <= width / 2;
  const std::size_t begin = fits ? 0 : whole_character(std::min(column - width / 3, text.size() - width));
  const std::size_t end = whole_character(begin + width);

  std::string result = begin > 0 ? "..." : "";
  for (const char c : text.substr(begin, end - begin)) {
    constexpr std::string_view digits = "0123456789abcdef";
    const auto code = static_cast<unsigned char>(c);
    if (code >= ' ' && code != 0x7F) {
      result += c;
    } else {
      result += {'\\', 'x', digits[code / 16U], digits[code % 16U]};
    }
  }
  return end < text.size() ? result + "..." : result;
}

/// Quotes a piece of the user's text for a message.
[[nodiscard]] inline std::string quote(std::string_view text) { return '\'' + clipped(text) + '\''; }

}  // namespace ktest::detail::match
