// Finds the leftmost, longest match of a pattern's terms, by the cheapest of three means:
//
//  1. memmem skips the lines that lack one of the pattern's literals;
//  2. on the other lines the terms are matched one by one (walk.hpp), which needs no regcomp for this pattern;
//  3. once that has cost about as much as regcomp would, the whole pattern becomes one regular expression.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/match/characters.hpp>
#include <ktest/match/limits.hpp>
#include <ktest/match/posix_regex.hpp>
#include <ktest/match/term.hpp>
#include <ktest/match/walk.hpp>
#include <ktest/support/ranges.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::match {

[[nodiscard]] inline bool spans_lines(const term& piece) {
  return piece.regex ? piece.regex->part().spans_lines : support::contains(piece.text, "\n");
}

/// The runs of literal terms, in order. Every match contains them.
[[nodiscard]] inline std::vector<std::string> literal_runs(const std::vector<term>& terms) {
  std::vector<std::string> runs;
  bool in_run = false;
  for (const term& piece : terms) {
    if (!piece.text.empty()) {
      if (!in_run) runs.push_back("");
      runs.back() += piece.text;
      in_run = true;
    } else if (piece.what != term::kind::literal) {
      in_run = false;
    }
  }
  return runs;
}

/// The terms as one regular expression. Unless it is `exact`, it also matches texts that they do not.
struct outline {
  std::string source;
  bool exact = true;
};

/// `moved` terms are repeated by a variable at another position, where their ^ and $ need not hold.
inline void append_outline(outline& result, const std::vector<term>& terms, span range, bool moved = false) {
  for (std::size_t index = range.begin; index < range.end; ++index) {
    const term& piece = terms[index];
    if (piece.what == term::kind::literal) {
      result.source += escaped(piece.text);
    } else if (piece.what == term::kind::repetition) {
      result.exact = false;
      append_outline(result, terms, piece.repeated, true);
    } else if (const regex_part& part = piece.regex->part();
               part.has_references || part.has_word_edge || (moved && part.has_line_edge)) {
      result.exact = false;
      if (part.source != "\\<" && part.source != "\\>") result.source += part.spans_lines ? "([^\n]|\n)*" : "[^\n]*";
    } else {
      result.source += part.source;
    }
  }
}

class searcher {
 public:
  /// matched_by() needs `with_parts`. A searcher serves one text, and may be given any part of it.
  searcher(std::vector<term> terms, bool with_parts)
      : terms_(std::move(terms)),
        literals_(literal_runs(terms_)),
        with_parts_(with_parts),
        spans_lines_(support::any_of(terms_, spans_lines)),
        plain_(support::all_of(terms_, [](const term& piece) { return piece.what == term::kind::literal; })) {
    if (!terms_.empty() && !terms_[0].text.empty()) opening_ = literals_[0];
    // The longest is likely the rarest.
    for (std::string& literal : literals_) {
      if (literal.size() > literals_[0].size()) literal.swap(literals_[0]);
    }
  }

  /// The first match at or after `from`. Both ends of the text count as the ends of a line.
  [[nodiscard]] std::optional<span> find(std::string_view text, std::size_t from) {
    if (plain_) return find_by_walking(text, {from, text.size()});
    while (const std::optional<span> window = next_window(text, from)) {
      std::optional<span> found;
      if (steps_ > 0) found = find_by_walking(text, *window);
      if (steps_ == 0) found = find_by_outline(text, *window);
      if (found) return found;
      from = window->end + 1;
    }
    return std::nullopt;
  }

  /// The part of the text that these terms matched in the last search.
  [[nodiscard]] span matched_by(span terms) const { return walk_.matched_by(terms); }

  [[nodiscard]] const std::vector<std::string>& literals() const { return literals_; }

 private:
  /// The next window that contains every literal: a line, or the rest of the text if the pattern spans lines.
  std::optional<span> next_window(std::string_view text, std::size_t from) {
    while (from <= text.size()) {
      const std::size_t hit = literals_.empty() ? from : find_text(text, literals_[0], from);
      if (hit == nowhere) break;
      const span window = spans_lines_ ? span{from, text.size()} : line_around(text, from, hit);
      std::string* const missing = support::find_if(
          literals_, [&](const std::string& literal) { return find_text(slice(text, window), literal) == nowhere; });
      if (missing == nullptr) return window;
      missing->swap(literals_[0]);  // it has just proved the rarer one
      from = window.end + 1;
    }
    return std::nullopt;
  }

  span line_around(std::string_view text, std::size_t from, std::size_t hit) {
    // The end is remembered, or counting the matches in one long line would be quadratic.
    const std::string_view rest = text.substr(hit);
    const char* const known_end = line_rest_.data() + line_rest_.size();
    if (line_rest_.empty() || rest.data() < line_rest_.data() || rest.data() > known_end) {
      line_rest_ = rest.substr(0, rest.find('\n'));
    }
    const auto end = static_cast<std::size_t>(line_rest_.data() + line_rest_.size() - text.data());
    const std::size_t line_feed = slice(text, {from, hit}).rfind('\n');
    return {line_feed == nowhere ? from : from + line_feed + 1, std::min(text.find('\n', end), text.size())};
  }

  std::optional<span> find_by_walking(std::string_view text, span window) {
    // One step may read a whole window, so in a long one fewer are allowed.
    if (!plain_ && is_long(window)) steps_ = std::min<std::size_t>(steps_, 16);
    for (std::size_t at = window.begin; at <= window.end && (plain_ || steps_ > 0); ++at) {
      at = find_text(text.substr(0, window.end), opening_, at);
      if (at == nowhere) break;
      if (walk_.run(terms_, text, {at, window.end}, steps_)) return matched_by({0, terms_.size()});
    }
    return std::nullopt;
  }

  std::optional<span> find_by_outline(std::string_view text, span window) {
    if (!whole_) {
      append_outline(outline_, terms_, {0, terms_.size()});
      whole_.emplace(outline_.source);
    }
    // Matching without backtracking never uses up these steps.
    std::size_t steps = step_limit.most + (window.end - window.begin) * terms_.size();
    for (; window.begin <= window.end; ++window.begin) {
      window.begin = find_text(text.substr(0, window.end), opening_, window.begin);
      if (window.begin == nowhere || (is_long(window) && !occurs_in(text, window))) break;
      const std::optional<span> found = whole_->find(text, window);
      if (!found || (outline_.exact && !with_parts_)) return found;
      const bool holds = walk_.run(terms_, text, *found, steps);
      if (steps == 0) step_limit.fail();
      if (holds) return matched_by({0, terms_.size()});
      window.begin = found->begin;
    }
    return std::nullopt;
  }

  /// regexec restarts at each position, which is quadratic when a.*b fails. With a leading .* it reads the text once.
  bool occurs_in(std::string_view text, span window) {
    if (!anywhere_) anywhere_.emplace(at_window_start + ("([^\n]|\n)*" + outline_.source));
    return anywhere_->matches(text, window);
  }

  static bool is_long(span window) { return window.end - window.begin > 1024; }

  std::vector<term> terms_;
  std::vector<std::string> literals_;  // the rarest first
  std::string opening_;                // the literal that every match starts with, if any
  bool with_parts_;
  bool spans_lines_;
  bool plain_;  // nothing but literals

  std::size_t steps_ = 500;  // left for walking
  walk walk_;
  std::string_view line_rest_;  // the last range that is known to have no line break
  outline outline_;
  std::optional<posix_regex> whole_;
  std::optional<posix_regex> anywhere_;
};

}  // namespace ktest::detail::match
