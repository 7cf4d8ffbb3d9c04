// Splits PTX into tokens.
#pragma once

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <string_view>

namespace ktest::detail::ptx {

struct syntax_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct token {
  /// A word is a name, a number, a directive, or an opcode with all its modifiers: `ld.shared::cta.u32`.
  enum class kind { word, string, punctuation, end };

  kind what = kind::end;
  std::string_view text{};  // always points into the PTX, even for the end token

  [[nodiscard]] bool is(char punctuation) const { return what == kind::punctuation && text[0] == punctuation; }
  [[nodiscard]] bool is_end() const { return what == kind::end; }
  [[nodiscard]] bool is_directive() const { return what == kind::word && text[0] == '.'; }
  [[nodiscard]] bool is_name() const {
    return what == kind::word && text[0] != '.' && (text[0] < '0' || text[0] > '9');
  }
};

/// The text from the start of one part to the end of a later one.
[[nodiscard]] inline std::string_view span(std::string_view first, std::string_view last) {
  const char* const start = first.data();
  return {start, static_cast<std::size_t>(last.data() - start) + last.size()};
}

/// The text between one part and a later one.
[[nodiscard]] inline std::string_view between(std::string_view first, std::string_view last) {
  return span(first.substr(first.size()), last.substr(0, 0));
}

/// Skips white space and comments. It accepts any text, and leaves errors for ptxas to report.
class lexer {
 public:
  explicit lexer(std::string_view text) : text_(text), next_(scan()) {}

  [[nodiscard]] const token& peek() const { return next_; }

  /// The text from the next token on.
  [[nodiscard]] std::string_view rest() const { return span(next_.text, text_); }

  token take() {
    const token taken = next_;
    next_ = scan();
    return taken;
  }

  /// Takes the rest of `last`'s line, for directives that have no semicolon. Returns the last token.
  token take_line(token last) {
    while (!next_.is_end() && between(last.text, next_.text).find('\n') == std::string_view::npos) last = take();
    return last;
  }

 private:
  static bool is_word_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '$' ||
           c == '%' || c == '.';
  }

  [[nodiscard]] bool at(char first, char second) const {
    return position_ + 1 < text_.size() && text_[position_] == first && text_[position_ + 1] == second;
  }

  void skip_past(std::string_view closing) {
    position_ = std::min(text_.find(closing, position_ + 2), text_.size() - closing.size()) + closing.size();
  }

  void skip_space() {
    while (position_ < text_.size()) {
      if (static_cast<unsigned char>(text_[position_]) <= ' ') {
        ++position_;
      } else if (at('/', '/')) {
        skip_past("\n");
      } else if (at('/', '*')) {
        skip_past("*/");
      } else {
        return;
      }
    }
  }

  void skip_word() {
    while (position_ < text_.size()) {
      if (is_word_character(text_[position_])) {
        ++position_;
      } else if (at(':', ':')) {
        position_ += 2;
      } else {
        return;
      }
    }
  }

  /// A string that is not closed ends with its line.
  void skip_string() {
    for (++position_; position_ < text_.size() && text_[position_] != '\n';) {
      const bool escape = at('\\', '"') || at('\\', '\\');
      position_ += escape ? 2 : 1;
      if (!escape && text_[position_ - 1] == '"') return;
    }
  }

  token scan() {
    skip_space();
    const std::size_t start = position_;
    token::kind what = token::kind::punctuation;
    if (start == text_.size()) {
      what = token::kind::end;
    } else if (is_word_character(text_[start])) {
      what = token::kind::word;
      skip_word();
    } else if (text_[start] == '"') {
      what = token::kind::string;
      skip_string();
    } else {
      ++position_;
    }
    return {what, text_.substr(start, position_ - start)};
  }

  std::string_view text_;
  std::size_t position_ = 0;
  token next_;
};

}  // namespace ktest::detail::ptx
