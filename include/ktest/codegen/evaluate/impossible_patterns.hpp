// Recognises negative patterns that can never match, so that their check could never fail: those with a regular
// expression outside {{ }}, or with a remark at their end. Only what a view cannot contain is rejected.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <ktest/codegen/model/views.hpp>
#include <ktest/match/characters.hpp>
#include <ktest/support/ranges.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen::evaluate {

/// The text of a pattern in one view, with '\n' in place of each {{...}} and [[...]].
class plain_pattern {
 public:
  // A string in IR or in a .pragma can hold anything, so the text from a quote on is left out.
  plain_pattern(std::string_view text, view looked_at)
      : text_(text.substr(0, text.find('"'))), is_whole_(text_ == text), view_(looked_at) {}

  /// The first piece of regular-expression syntax, or "".
  [[nodiscard]] std::string_view find_regex() const {
    for (std::size_t at = 0; at < text_.size(); ++at) {
      if (const std::size_t length = regex_length(at); length != 0) return text_.substr(at, length);
    }
    return "";
  }

  /// A comment, from its marker on, or "". No view contains comments.
  [[nodiscard]] std::string_view find_remark() const {
    for (std::size_t at = 0; at < text_.size(); ++at) {
      if (starts_remark(at)) return text_.substr(at, text_.find('\n', at) - at);
    }
    return "";
  }

 private:
  [[nodiscard]] char at_or_space(std::size_t at) const { return at < text_.size() ? text_[at] : ' '; }
  [[nodiscard]] bool is_assembly() const { return view_ == view::ptx || view_ == view::sass || view_ == view::amdgcn; }
  static bool is_alphanumeric(char c) { return match::is_letter(c) || match::is_digit(c); }

  static bool is_prose(std::string_view text) {
    return !text.empty() && support::all_of(text, [](char c) { return match::is_letter(c) || c == ' '; });
  }

  /// How many characters of regular-expression syntax start here.
  [[nodiscard]] std::size_t regex_length(std::size_t at) const {
    const char before = at_or_space(at - 1);
    const char after = at_or_space(at + 1);
    switch (text_[at]) {
      case '.': return after == '*' || after == '+' || after == '?' ? 2 : 0;
      case '\\': return view_ == view::ir && (after == '\\' || (is_hex(after) && is_hex(at_or_space(at + 2)))) ? 0 : 2;
      case '[': return character_class_length(at);
      case '^': return at == 0 && after != ' ' && view_ != view::resources ? 1 : 0;
      case '$': return at != 0 && at + 1 == text_.size() && is_whole_ && !may_end_name() ? 1 : 0;
      case '?': return is_alphanumeric(before) || before == ')' || before == ']' ? 1 : 0;
      case '*':
        return is_assembly() && match::is_letter(before) &&
                       (match::is_letter(after) || after == '.' || at + 1 == text_.size())
                   ? 1
                   : 0;
      case '|': return is_alphanumeric(before) && is_alphanumeric(after) && !may_be_two_destinations(after) ? 1 : 0;
      default: return 0;
    }
  }

  static bool is_hex(char c) { return match::is_digit(c) || (c >= 'A' && c <= 'F'); }

  /// Brackets are plain text in tile[4096], v[0:1], [%rd1+4] and [4 x i32].
  [[nodiscard]] std::size_t character_class_length(std::size_t open) const {
    const std::size_t close = text_.find(']', open);
    if (close == std::string_view::npos) return 0;
    const std::string_view content = text_.substr(open + 1, close - open - 1);
    constexpr std::string_view ranges[] = {"a-z", "A-Z", "a-f", "A-F"};
    // [0-9], but not the offset in [%r0-8].
    const bool has_digit_range =
        content.size() >= 3 && match::is_digit(content[0]) && content[1] == '-' && match::is_digit(content[2]);
    const bool has_range = has_digit_range || support::any_of(ranges, [&](std::string_view range) {
                             return support::contains(content, range);
                           });
    const bool is_within_word = at_or_space(open - 1) == '.' || is_alphanumeric(at_or_space(close + 1));
    return has_range || is_within_word || support::starts_with(content, "^") ? close + 1 - open : 0;
  }

  /// Whether the final '$' may be part of a name, as in $str$1.
  [[nodiscard]] bool may_end_name() const {
    const std::string_view word = text_.substr(text_.find_last_of(" \n") + 1);
    return view_ != view::amdgcn && (word.find_first_of(";,])") == std::string_view::npos &&
                                     (word.find('.') == std::string_view::npos || word[0] == '$' || word[0] == '@'));
  }

  /// PTX joins a result and a predicate with '|', and inline PTX may name both without '%': "r0|p".
  [[nodiscard]] bool may_be_two_destinations(char after) const {
    const bool has_operands = text_.find_first_of("%,") != std::string_view::npos;
    return view_ == view::ptx && (has_operands || (text_.find('.') == std::string_view::npos &&
                                                   (after == 'p' || after == 'q' || after == 'P')));
  }

  [[nodiscard]] bool starts_remark(std::size_t at) const {
    const std::string_view rest = text_.substr(at);
    const bool follows_space = at_or_space(at - 1) == ' ';
    if (support::starts_with(rest, "//") || support::starts_with(rest, "/*")) return follows_space || is_assembly();
    if (rest[0] == ';' && view_ == view::amdgcn) return true;
    if (!follows_space) return false;
    if (support::starts_with(rest, "# ") || support::starts_with(rest, "-- ")) return true;
    if (support::starts_with(rest, "; ")) return is_prose(rest.substr(2));
    // A PTX call has its arguments in parentheses, but with commas between them.
    return is_assembly() && at != 0 && rest[0] == '(' && rest.back() == ')' && support::contains(rest, " ") &&
           is_prose(rest.substr(1, rest.size() - 2));
  }

  std::string_view text_;
  bool is_whole_;
  view view_;
};

/// Why the view can never contain this negative pattern, or "". A compiler's messages can contain anything.
[[nodiscard]] inline std::string why_impossible(std::string_view plain, view looked_at) {
  if (shows_messages(looked_at)) return "";
  const plain_pattern pattern(plain, looked_at);
  const std::string never =
      ", which does not occur in " + std::string(facts_of(looked_at).noun) + ", so this check could never fail\n";
  if (const std::string_view remark = pattern.find_remark(); !remark.empty()) {
    return "the pattern includes the remark " + match::quote(remark) + never + "put the remark on a line of its own";
  }
  const std::string_view regex = pattern.find_regex();
  if (regex.empty()) return "";
  return "outside {{ }}, " + match::quote(regex) + " is plain text" + never +
         "put a regular expression in braces, as in div{{.*}}f32, or use CHECK-NOT{LITERAL}: if the text is meant as "
         "it is";
}

}  // namespace ktest::detail::codegen::evaluate
