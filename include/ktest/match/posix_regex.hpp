// The C library's regular expressions, on bytes and on parts of a string.
#pragma once

#include <regex.h>

#include <clocale>
#include <cstddef>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include <ktest/match/error.hpp>

namespace ktest::detail::match {

struct span {
  std::size_t begin = 0;
  std::size_t end = 0;
};

[[nodiscard]] inline std::string_view slice(std::string_view text, span part) {
  return text.substr(part.begin, part.end - part.begin);
}

/// Switches this thread to the "C" locale, in which a character is a byte and ranges follow byte values.
class classic_locale {
 public:
  classic_locale() : previous_(::uselocale(classic())) {}
  classic_locale(const classic_locale&) = delete;
  classic_locale& operator=(const classic_locale&) = delete;
  ~classic_locale() { ::uselocale(previous_); }

 private:
  static locale_t classic() {
    static const locale_t locale = ::newlocale(LC_ALL_MASK, "C", nullptr);
    return locale;
  }

  locale_t previous_;
};

/// Anchors an expression at the start of the window. Unlike ^, it does not match after a line break.
inline constexpr const char* at_window_start = "\\`";

/// A POSIX extended regular expression that searches a window of a text. At the window's edges, ^ and $ match only if
/// they would in the whole text. A search costs no more than the bytes that it reads.
class posix_regex {
 public:
  explicit posix_regex(const std::string& source) {
    const classic_locale locale;
    if (const int error = ::regcomp(&compiled_, source.c_str(), REG_EXTENDED | REG_NEWLINE); error != 0) {
      char text[128];
      ::regerror(error, &compiled_, text, sizeof text);
      throw check_error(text);
    }
  }
  posix_regex(const posix_regex&) = delete;
  posix_regex& operator=(const posix_regex&) = delete;
  ~posix_regex() { ::regfree(&compiled_); }

  /// Returns the leftmost, longest match.
  [[nodiscard]] std::optional<span> find(std::string_view text, span window) const { return execute(text, window, 1); }

  /// Stops as soon as the answer is known.
  [[nodiscard]] bool matches(std::string_view text, span window) const { return execute(text, window, 0).has_value(); }

 private:
  [[nodiscard]] std::optional<span> execute(std::string_view text, span window, std::size_t positions) const {
    const std::size_t size = window.end - window.begin;
    if (size >= static_cast<std::size_t>(std::numeric_limits<regoff_t>::max())) {
      throw check_error("the text is too long for a regular expression\ndivide it with CHECK-LABEL");
    }
    int flags = REG_STARTEND;
    if (window.begin > 0 && text[window.begin - 1] != '\n') flags |= REG_NOTBOL;
    if (window.end < text.size() && text[window.end] != '\n') flags |= REG_NOTEOL;
    regmatch_t found{0, static_cast<regoff_t>(size)};
    const classic_locale locale;
    if (::regexec(&compiled_, text.data() + window.begin, positions, &found, flags) != 0) return std::nullopt;
    return span{window.begin + static_cast<std::size_t>(found.rm_so),
                window.begin + static_cast<std::size_t>(found.rm_eo)};
  }

  regex_t compiled_{};
};

}  // namespace ktest::detail::match
