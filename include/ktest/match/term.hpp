// The terms of a pattern, which are matched one after the other.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/match/characters.hpp>
#include <ktest/match/limits.hpp>
#include <ktest/match/posix_regex.hpp>
#include <ktest/support/tables.hpp>

namespace ktest::detail::match {

/// Part of a regular expression in the C library's dialect, with no | outside parentheses.
struct regex_part {
  std::string source;
  regex_cost cost{1, false};    // by default, that of one character
  bool spans_lines = false;     // may match a line break
  bool has_line_edge = false;   // holds ^ or $
  bool has_word_edge = false;   // holds \< or \>
  bool has_references = false;  // holds \1 to \9

  /// Appends the other's source and flags. The cost is left alone, since it depends on how the two are joined.
  void append(const regex_part& next) {
    source += next.source;
    spans_lines |= next.spans_lines;
    has_line_edge |= next.has_line_edge;
    has_word_edge |= next.has_word_edge;
    has_references |= next.has_references;
  }
};

/// A regex_part that is compiled to match at a given position.
class fragment {
 public:
  explicit fragment(regex_part part)
      : part_(std::move(part)),
        anchored_(at_window_start + (part_.has_word_edge ? neighbour + part_.source + neighbour : part_.source)) {}

  [[nodiscard]] const regex_part& part() const { return part_; }

  /// The end of the longest match that starts where the window does.
  [[nodiscard]] std::optional<std::size_t> longest(std::string_view text, span window) const {
    if (!part_.has_word_edge) {
      const std::optional<span> found = anchored_.find(text, window);
      return found ? std::optional(found->end) : std::nullopt;
    }
    // A word boundary depends on the characters just outside the window, and regexec has no flag for those.
    const auto outside = [&](std::size_t at) { return at >= text.size() ? '\n' : text[at] == '\0' ? ' ' : text[at]; };
    const std::string padded = outside(window.begin - 1) + std::string(slice(text, window)) + outside(window.end);
    const std::optional<span> found = anchored_.find(padded, {0, padded.size()});
    return found ? std::optional(window.begin + found->end - 2) : std::nullopt;
  }

 private:
  static constexpr const char* neighbour = "[\x01-\xff]";

  regex_part part_;
  posix_regex anchored_;
};

/// Compiled fragments by their source. Directives repeat a few of them, such as [0-9]+, many times.
using fragment_cache = support::stable_map<fragment>;

struct term {
  enum class kind { literal, regex, repetition };

  kind what = kind::literal;
  std::string text{};               // kind::literal
  const fragment* regex = nullptr;  // kind::regex
  span repeated{};                  // kind::repetition: the earlier terms whose text must occur again
};

/// The cost of these terms as one regular expression. Throws at a limit.
[[nodiscard]] inline regex_cost cost_of(const std::vector<term>& terms, span range) {
  regex_cost total;
  for (std::size_t index = range.begin; index < range.end; ++index) {
    const term& piece = terms[index];
    total = total.then(piece.what == term::kind::regex        ? piece.regex->part().cost
                       : piece.what == term::kind::repetition ? cost_of(terms, piece.repeated)
                                                              : regex_cost{piece.text.size(), piece.text.empty()});
  }
  return total;
}

/// A regular expression, in the C library's dialect, that matches just this text.
[[nodiscard]] inline std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (c == '\0') {
      result += "[^\x01-\xff]";  // regcomp would stop at the byte itself
      continue;
    }
    if (std::string_view("\\^$.[|()*+?{").find(c) != nowhere) result += '\\';
    result += c;
  }
  return result;
}

}  // namespace ktest::detail::match
