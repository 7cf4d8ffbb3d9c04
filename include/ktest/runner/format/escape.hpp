// Keeps a user's text as text: on a terminal, in XML and in a shell command.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include <ktest/support/text.hpp>
#include <ktest/support/utf8.hpp>

namespace ktest::detail::runner::format {

using support::replace_all;

/// The length of the UTF-8 character at the start, or 0 if it is malformed, a control, or not allowed in XML.
[[nodiscard]] inline std::size_t printable_length(std::string_view text) {
  const auto [code, length] = support::first_character(text);
  const bool is_control = code < 0x20 || (code >= 0x7F && code < 0xA0);
  const bool ends_line = code == 0x2028 || code == 0x2029;  // for some readers
  return is_control || ends_line || code == 0xFFFE || code == 0xFFFF ? 0 : length;
}

[[nodiscard]] inline std::string escape_byte(char byte) {
  if (byte == '\n') return "\\n";
  if (byte == '\r') return "\\r";
  if (byte == '\t') return "\\t";
  constexpr std::string_view digits = "0123456789abcdef";
  const auto bits = static_cast<unsigned char>(byte);
  return {'\\', 'x', digits[bits / 16U], digits[bits % 16U]};
}

/// Valid UTF-8 with no control characters but those in `kept`. The rest is escaped as in C.
[[nodiscard]] inline std::string printable(std::string_view text, std::string_view kept = "") {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = kept.find(text.front()) != std::string_view::npos ? 1 : printable_length(text);
    result += length == 0 ? escape_byte(text.front()) : text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

[[nodiscard]] inline std::string xml_text(std::string_view text) {
  const std::string safe = replace_all(printable(text, "\n\t\r"), "&", "&amp;");
  return replace_all(replace_all(replace_all(safe, "<", "&lt;"), ">", "&gt;"), "\r", "&#13;");
}

/// A parser turns plain line ends and tabs in an attribute into spaces.
[[nodiscard]] inline std::string xml_attribute(std::string_view text) {
  return replace_all(replace_all(replace_all(xml_text(text), "\"", "&quot;"), "\n", "&#10;"), "\t", "&#9;");
}

/// One word of a shell command, on one line.
[[nodiscard]] inline std::string shell_word(std::string_view text) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./,:@=";
  if (!text.empty() && text[0] != '=' && text.find_first_not_of(plain) == std::string_view::npos)
    return std::string(text);
  if (printable(text) == text) return "'" + replace_all(text, "'", "'\\''") + "'";
  return "$'" + printable(replace_all(replace_all(text, "\\", "\\\\"), "'", "\\'")) + "'";
}

}  // namespace ktest::detail::runner::format
