// The tokens of one line of LLVM IR, as LLVM prints it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include <ktest/support/text.hpp>

namespace ktest::detail::sim::amdgcn {

/// The IR has something that the translation lacks. The message names it.
struct untranslatable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[nodiscard]] inline bool is_digit(char next) { return next >= '0' && next <= '9'; }
[[nodiscard]] inline bool is_letter(char next) { return (next | 32) >= 'a' && (next | 32) <= 'z'; }

/// Whether the word is in a list that has a space before and after each word.
[[nodiscard]] inline bool is_among(std::string_view word, std::string_view list) {
  for (std::size_t at = list.find(word, 1); at != std::string_view::npos && !word.empty();
       at = list.find(word, at + 1)) {
    if (list[at - 1] == ' ' && list[at + word.size()] == ' ') return true;
  }
  return false;
}

/// The bytes of a quoted string or name, in which `\0A` stands for one byte.
[[nodiscard]] inline std::string unquoted(std::string_view text) {
  if (!support::contains(text, "\"")) return std::string(text);
  std::string bytes;
  for (std::size_t at = text.find('"') + 1; at + 1 < text.size(); ++at) {
    const bool is_escaped = text[at] == '\\';
    at += is_escaped ? 1 : 0;
    const bool is_code = is_escaped && text[at] != '\\';
    bytes += is_code ? static_cast<char>(std::stoi(std::string(text.substr(at++, 2)), nullptr, 16)) : text[at];
  }
  return bytes;
}

/// A token is a word, a number, a string, a name with its sigil, or one punctuation mark. It is empty at the end.
class ir_reader {
 public:
  explicit ir_reader(std::string_view line) : next_(line.data()), end_(line.data() + line.size()) { scan(); }

  [[nodiscard]] std::string_view peek() const { return {next_, size_}; }
  [[nodiscard]] char first() const { return size_ != 0 ? *next_ : '\0'; }
  [[nodiscard]] std::string_view rest() const { return {next_, static_cast<std::size_t>(end_ - next_)}; }

  std::string_view take() {
    const std::string_view taken = peek();
    scan();
    return taken;
  }

  bool accept(std::string_view token) { return peek() == token && !take().empty(); }
  bool accept(char mark) { return size_ == 1 && *next_ == mark && !take().empty(); }

  void expect(char mark) {
    if (!accept(mark)) fail();
  }

  [[nodiscard]] std::uint64_t take_number() {
    const auto number = support::parse_integer<std::uint64_t>(peek());
    if (!number) fail();
    take();
    return *number;
  }

  /// Takes `word(number)` if it comes next.
  [[nodiscard]] std::uint64_t take_argument_of(std::string_view word) {
    if (!accept(word)) return 0;
    expect('(');
    const std::uint64_t number = take_number();
    expect(')');
    return number;
  }

  /// Takes a word, with the parentheses or the alignment that may follow it.
  void skip_attribute() {
    if (take() == "align" && is_digit(first())) take();
    for (int depth = 0; first() == '(' || depth > 0; take()) {
      if (size_ == 0) fail();
      depth += first() == '(' ? 1 : first() == ')' ? -1 : 0;
      if (depth == 0) return void(take());
    }
  }

  [[noreturn]] void fail() const {
    throw untranslatable("LLVM IR that cannot be read, at '" + std::string(rest().substr(0, 40)) + "'");
  }

 private:
  [[nodiscard]] static bool is_in_word(char next) {
    return is_letter(next) || is_digit(next) || next == '_' || next == '.' || next == '$' || next == '-' || next == '+';
  }

  void scan() {
    for (next_ += size_; next_ != end_ && static_cast<unsigned char>(*next_) <= ' ';) ++next_;
    const char* last = next_;
    if (last != end_ && *last != ';') {
      const bool has_sigil = *last == '%' || *last == '@' || *last == '!' || *last == '#';
      if (has_sigil || (*last == 'c' && last + 1 != end_ && last[1] == '"')) ++last;
      if (last != end_ && *last == '"') {
        last = std::min(std::find(last + 1, end_, '"'), end_ - 1) + 1;
      } else {
        while (last != end_ && is_in_word(*last)) ++last;
        if (last == next_) ++last;
      }
    }
    size_ = static_cast<std::size_t>(last - next_);
  }

  const char* next_;
  const char* end_;
  std::size_t size_ = 0;
};

/// The token that follows `key` in the line. Empty if the key is not there.
[[nodiscard]] inline std::string_view token_after(std::string_view line, std::string_view key) {
  const std::size_t at = line.find(key);
  return at != std::string_view::npos ? ir_reader(line.substr(at + key.size())).peek() : "";
}

/// The number after `, align`; 1 without one.
[[nodiscard]] inline std::uint64_t alignment_in(std::string_view line) {
  return support::parse_integer<std::uint64_t>(token_after(line, ", align ")).value_or(1);
}

}  // namespace ktest::detail::sim::amdgcn
