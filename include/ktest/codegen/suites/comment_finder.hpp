// Finds the comments of a suite's source that are meant for ktest, whether or not they are spelt correctly.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/codegen/evaluate/dialect.hpp>
#include <ktest/codegen/sources/comment_scanner.hpp>
#include <ktest/match/characters.hpp>
#include <ktest/match/match.hpp>

namespace ktest::detail::codegen::suites {

/// The comments other than directives, and the expectation that each one adds. EXPECT starts a part instead.
inline constexpr struct keyword {
  std::string_view name;
  core::expectation_kind adds;
} keywords[] = {{"EXPECT", {""}},           {"FLAGS", {"flags"}},
                {"ONLY", {"arch"}},         {"EXCEPT", {"except_arch"}},
                {"SNAPSHOT", {"snapshot"}}, {"FILECHECK", {"filecheck_options"}}};

/// Returns null for any other word.
[[nodiscard]] inline const keyword* find_keyword(std::string_view word) {
  return support::find_if(keywords, [&](const keyword& known) { return known.name == word; });
}

/// The words in capitals that start a remark. All others are reserved.
inline constexpr std::string_view remark_words =
    " BUG COM FIXME HACK IMPORTANT NB NOLINT NOLINTBEGIN NOLINTEND NOLINTNEXTLINE NOTE SAFETY TODO WARNING XXX ";

[[nodiscard]] inline std::string in_capitals(std::string_view word) {
  std::string result(word);
  for (char& c : result) c = match::upper_case(c);
  return result;
}

/// Must be given a source's lines in their order.
class comment_finder {
 public:
  /// `prefixes` are those that FILECHECK comments declare.
  explicit comment_finder(const std::vector<std::string>& prefixes = {}) : prefixes_(prefixes) {}

  /// Returns each from its first word on.
  [[nodiscard]] std::vector<std::string_view> find_in(std::string_view line) {
    std::vector<std::string_view> found;
    const std::vector<std::string_view> comments = scanner_.comments_in(line);
    for (const std::string_view comment : comments) add(comment, found);

    // Between #if 0 and #endif a directive needs no comment.
    const std::string_view text = without_marks(line);
    if (support::starts_with(support::trim(line), "#") && (text == "if 0" || support::starts_with(text, "if 0 ")))
      is_disabled_ = true;
    if (support::starts_with(text, "endif") || support::starts_with(text, "else") || support::starts_with(text, "elif"))
      is_disabled_ = false;
    if (is_disabled_ && found.empty() && !text.empty() && directive_within(text).size() == text.size())
      found.push_back(text);
    return found;
  }

  [[nodiscard]] bool has_seen_code() const { return scanner_.has_seen_code(); }

  /// Whether the word has a prefix that is known, or has the form of an architecture, and no other than a valid suffix.
  [[nodiscard]] bool is_directive_name(std::string_view word) const {
    const std::string_view prefix = match::prefix_of(word);
    return prefix == "CHECK" || parse_range(prefix, as_prefix) || support::has(prefixes_, prefix) ||
           support::has(prefixes_, word);
  }

  /// The text from the first directive on, which FileCheck takes anywhere in a line. A word with one of FileCheck's
  /// suffixes counts whatever its prefix is. Empty if there is none, or if COM: comes first.
  [[nodiscard]] std::string_view directive_within(std::string_view comment) const {
    for (std::string_view rest = comment; !rest.empty(); rest.remove_prefix(rest.empty() ? 0 : 1)) {
      const std::string_view from_word = rest;
      const std::string_view word = match::take_directive_name(rest);
      const bool has_colon = support::starts_with(rest, ":") && !support::starts_with(rest, "::");
      if (has_colon && word == "COM") break;
      if (!has_colon && !support::starts_with(rest, "{LITERAL}")) continue;
      if (!word.empty() && (!has_colon || is_directive_name(word) || match::prefix_of(word) != word)) return from_word;
    }
    return {};
  }

  /// Removes the comment marks of C++, Doxygen, assembly and scripts from the start.
  static std::string_view without_marks(std::string_view comment) {
    return support::trim(comment.substr(std::min(comment.find_first_not_of("/*!;# \t"), comment.size())));
  }

 private:
  /// Whether a comment starts like a keyword or a directive, rather than like prose.
  [[nodiscard]] bool is_meant_for_ktest(std::string_view comment, bool follows_semicolon) const {
    const std::string_view word = match::take_directive_name(comment);
    if (is_directive_name(word) || find_keyword(word) != nullptr) return true;
    const std::string capitals = in_capitals(word);
    if (word == capitals && support::starts_with(word, "CHECK-")) return true;
    if (word.size() < 2 || !support::starts_with(support::trim(comment), ":") || support::starts_with(comment, "::"))
      return false;
    if (support::contains(remark_words, " " + capitals + " ")) return false;

    const std::string_view stem = word.substr(0, match::prefix_of(capitals).size());
    if (match::is_letter(word[0]) && (stem == in_capitals(stem) || match::prefix_of(word) != word)) return true;
    // Only FileCheck tests start a comment with a semicolon. There a word in lower case is a prefix too, if code
    // follows.
    const std::string_view pattern = support::trim(support::trim(comment).substr(1));
    if (follows_semicolon && pattern.find_first_of("._%{[") <= pattern.find(' ')) return true;

    const bool names_architecture = (support::starts_with(capitals, "SM") || support::starts_with(capitals, "GFX")) &&
                                    capitals.find_first_of("0123456789") <= 3;
    const std::string first_part = capitals.substr(0, capitals.find_first_of("-_"));
    const auto differs_in_case = [&](const std::string& prefix) {
      return in_capitals(prefix) == first_part || in_capitals(prefix) == in_capitals(stem);
    };
    return names_architecture || find_keyword(capitals) != nullptr || is_directive_name(first_part) ||
           support::any_of(prefixes_, differs_in_case);
  }

  /// Slashes that follow no blank are part of a word, as in a URL.
  static std::size_t next_comment(std::string_view text) {
    std::size_t at = text.find("//", 1);
    while (at != std::string_view::npos && text[at - 1] != ' ' && text[at - 1] != '\t') at = text.find("//", at + 1);
    return at == std::string_view::npos ? at : at - 1;
  }

  /// A comment after commented-out code still counts, unless COM: comes first.
  void add(std::string_view comment, std::vector<std::string_view>& to) const {
    const std::string_view directive = directive_within(support::trim(comment));
    for (std::size_t at = 0; at != std::string_view::npos; at = next_comment(comment)) {
      const std::string_view marked = comment.substr(at);
      comment = without_marks(marked);
      if (support::starts_with(comment, "COM:") || comment.size() < directive.size()) break;
      const bool is_rusts = support::starts_with(marked, "//@");
      if (is_rusts || is_meant_for_ktest(comment, marked.find(';') < marked.find_first_not_of("/*!;# \t")))
        return to.push_back(comment);
    }
    if (!directive.empty()) to.push_back(directive);
  }

  std::vector<std::string> prefixes_;
  sources::comment_scanner scanner_;
  bool is_disabled_ = false;  // by #if 0
};

}  // namespace ktest::detail::codegen::suites
