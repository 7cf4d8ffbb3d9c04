// A pull parser for JSON, for a caller that knows which structure to expect.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

#include <ktest/support/text.hpp>

namespace ktest::detail::support {

struct json_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Every member throws `json_error`.
class json_reader {
 public:
  explicit json_reader(std::string_view text) : text_(text) {}

  /// Calls `read_element()` for each element.
  template <class Read>
  void array(const Read& read_element) {
    sequence('[', ']', read_element);
  }

  /// Calls `read_value(name)` for each member.
  template <class Read>
  void object(const Read& read_value) {
    sequence('{', '}', [&] {
      const std::string name = string();
      expect(':');
      read_value(name);
    });
  }

  std::string string() {
    expect('"');
    std::string result;
    for (char next = 0; (next = take()) != '"';) next == '\\' ? unescape(result) : result.push_back(next);
    return result;
  }

  /// Skips any value. It does not recurse, so deep nesting cannot overflow the stack.
  void skip() {
    for (std::size_t depth = 0; depth != 0 || std::string_view(",]}").find(peek()) == std::string_view::npos;) {
      const char next = peek();
      if (next == '[' || next == '{') ++depth;
      if (next == ']' || next == '}') --depth;
      next == '"' ? static_cast<void>(string()) : static_cast<void>(take());
    }
  }

 private:
  template <class Read>
  void sequence(char opening, char closing, const Read& read) {
    expect(opening);
    for (bool first = true; peek() != closing; first = false) {
      if (!first) expect(',');
      read();
    }
    take();
  }

  void unescape(std::string& into) {
    constexpr std::string_view names = "\"\\/bfnrt";
    const char name = take();
    if (names.find(name) != std::string_view::npos) return into.push_back("\"\\/\b\f\n\r\t"[names.find(name)]);
    if (name != 'u') fail("an unknown escape");
    unsigned code = code_unit();
    if (code >> 10 == 0xD800 >> 10 && text_.substr(position_, 2) == "\\u") {
      position_ += 2;
      code = 0x10000 + ((code & 0x3FF) << 10 | (code_unit() & 0x3FF));
    }
    const unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;  // bytes of UTF-8
    into += static_cast<char>(more == 0 ? code : 0xFF80 >> more | code >> 6 * more);
    for (unsigned left = more; left-- > 0;) into += static_cast<char>(0x80 | (code >> 6 * left & 0x3F));
  }

  unsigned code_unit() {
    const char digits[] = {take(), take(), take(), take()};
    unsigned code = 0;
    if (std::from_chars(digits, digits + 4, code, 16).ptr != digits + 4) fail("an unknown escape");
    return code;
  }

  char peek() {
    position_ = std::min(text_.find_first_not_of(" \t\r\n", position_), text_.size());
    if (position_ == text_.size()) fail("it ends too early");
    return text_[position_];
  }

  char take() {
    if (position_ == text_.size()) fail("it ends too early");
    return text_[position_++];
  }

  void expect(char wanted) {
    if (peek() != wanted) fail(std::string("'") + wanted + "' is missing");
    take();
  }

  [[noreturn]] void fail(const std::string& problem) const {
    throw json_error("line " + std::to_string(line_at(text_, position_)) + ": " + problem);
  }

  std::string_view text_;
  std::size_t position_ = 0;
};

}  // namespace ktest::detail::support
