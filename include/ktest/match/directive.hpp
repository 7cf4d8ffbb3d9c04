// The syntax of one directive: PREFIX-SUFFIX{LITERAL}: pattern.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/match/characters.hpp>
#include <ktest/match/error.hpp>
#include <ktest/match/limits.hpp>
#include <ktest/match/pattern.hpp>
#include <ktest/support/ranges.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::match {

struct directive {
  enum class kind { plain, next, same, empty, excluded, unordered, label, counted };  // excluded: -NOT; unordered: -DAG

  origin where;
  kind what = kind::plain;
  bool active = true;
  int count = 1;
  pattern wanted{};

  [[nodiscard]] bool is_negative() const { return what == kind::excluded; }

  /// Whether its line is fixed relative to the previous match.
  [[nodiscard]] bool is_relative() const { return what == kind::next || what == kind::same || what == kind::empty; }
};

struct suffix {
  std::string_view spelling;
  directive::kind what;
};

inline constexpr suffix suffixes[] = {
    {"-NEXT", directive::kind::next},     {"-SAME", directive::kind::same},     {"-EMPTY", directive::kind::empty},
    {"-NOT", directive::kind::excluded},  {"-DAG", directive::kind::unordered}, {"-LABEL", directive::kind::label},
    {"-COUNT", directive::kind::counted},  // followed by -n
    {"", directive::kind::plain},
};

/// Where the suffix starts in a directive's name, or `nowhere`.
[[nodiscard]] inline std::size_t find_suffix(std::string_view name, const suffix& ending) {
  const std::size_t start = name.rfind(ending.spelling);
  if (start == nowhere || start == 0) return nowhere;
  return start + ending.spelling.size() == name.size() || ending.what == directive::kind::counted ? start : nowhere;
}

/// The suffix of a name whose prefix is known. Otherwise null.
[[nodiscard]] inline const suffix* recognise(std::string_view name, const dialect& rules) {
  return support::find_if(suffixes, [&](const suffix& ending) {
    const std::size_t start = find_suffix(name, ending);
    return start != nowhere && rules.role_of(name.substr(0, start)) != prefix_role::unknown;
  });
}

/// The directives that a misspelt name might stand for. A dialect cannot list its prefixes, so each beginning of the
/// name is tried, both as written and normalised, as sm_80 is to SM80.
[[nodiscard]] inline std::vector<std::string> likely_names(std::string_view name, const dialect& rules) {
  const std::string_view digits = name.substr(name.find_last_not_of("0123456789") + 1);
  std::vector<std::string> names;
  const auto try_prefix = [&](const std::string& prefix) {
    if (prefix.empty() || rules.role_of(prefix) == prefix_role::unknown) return;
    for (const std::string& each : directive_names(prefix, std::string(digits.empty() ? "n" : digits)))
      names.push_back(each);
  };
  try_prefix("CHECK");
  std::string normalised;
  for (std::size_t size = 1; size <= std::min<std::size_t>(name.size(), 64); ++size) {
    if (name[size - 1] != '_') normalised += upper_case(name[size - 1]);
    if (size != name.size() && name[size] != '-' && name[size] != '_') continue;
    try_prefix(std::string(name.substr(0, size)));
    try_prefix(normalised);
  }
  return names;
}

[[noreturn]] inline void throw_unknown(std::string_view name, std::string_view rest, const dialect& rules) {
  if (const std::string reason = rules.why_unknown(name); !reason.empty()) throw check_error(reason);
  const std::string suggestion = did_you_mean(name, likely_names(name, rules));
  if (name.empty() || (suggestion.empty() && !support::starts_with(rest, ":"))) {
    throw check_error("this line is not a directive\nwrite 'CHECK: ' before a pattern, or '//' before a comment");
  }
  throw check_error(
      "unknown directive " + quote(name) + suggestion +
      "\nwrite a known prefix, such as CHECK, alone or with one of -NEXT, -SAME, -EMPTY, -NOT, -DAG, -LABEL " +
      "and -COUNT-n; a comment starts with '//'");
}

[[nodiscard]] inline int read_count(std::string_view text) {
  const int count = consume(text, "-") ? support::parse_integer<int>(text).value_or(0) : 0;
  if (count > 0) return count;
  throw check_error("-COUNT needs a count of 1 or more\nwrite, say, 'CHECK-COUNT-4:', or 'CHECK-NOT:' for none");
}

/// Removes {LITERAL} from the start of the text, if a modifier is there.
inline bool take_literal_modifier(std::string_view& text) {
  if (!consume(text, "{")) return false;
  const std::string_view modifiers = take(text, text.find('}'));
  const bool closed = consume(text, "}");
  for (const std::string_view modifier : support::split(modifiers, ',')) {
    if (!closed || support::trim(modifier) != "LITERAL") {
      throw check_error("unknown modifier " + quote(modifier) + "\nthe only one is {LITERAL}, as in 'CHECK{LITERAL}:'");
    }
  }
  return true;
}

/// The pattern in canonical form, trimmed. A stray carriage return is an error, because the directives after it would
/// become part of this pattern.
[[nodiscard]] inline std::string pattern_source(std::string_view written) {
  if (written.find_first_of(std::string_view("\r\n\0", 3)) != nowhere) {
    throw check_error(
        "the pattern holds a line break or a NUL\nend each directive with LF or CRLF; to match the next line, " +
        std::string("use 'CHECK-NEXT:'"));
  }
  size_limit.check(support::trim(written).size());
  return canonical(support::trim(written));
}

/// A negative check that can never match would always pass.
inline void require_possible(const pattern& excluded, const dialect& rules) {
  if (const std::string reason = rules.why_never_matches(excluded.plain); !reason.empty()) throw check_error(reason);
}

[[nodiscard]] inline pattern read_pattern_of(const directive& owner, std::string_view written, bool literal,
                                             const dialect& rules, fragment_cache& cache) {
  std::string source = pattern_source(written);
  if (owner.what == directive::kind::empty) {
    if (!source.empty()) throw check_error("-EMPTY takes no pattern\nremove it, or use -NEXT to match the next line");
    pattern result{source, {{term::kind::literal, "\n"}}};
    append_regex(result.terms, "$", cache);
    return result;
  }
  if (source.empty())
    throw check_error("the pattern is empty\nwrite one after the colon, or use -EMPTY for a blank line");
  if (literal) return {source, {{term::kind::literal, source}}};

  // As in FileCheck, --match-full-lines applies neither to -NOT nor to {LITERAL}.
  const bool fills_line = rules.match_full_lines && !owner.is_negative();
  pattern result = pattern_reader(std::move(source), owner.where.line, cache).read(fills_line);
  if (owner.is_negative()) require_possible(result, rules);
  const auto is_plain_number = [](const block& part) { return part.numeric && part.formula.empty(); };
  if (owner.what == directive::kind::label && !support::all_of(result.blocks, is_plain_number)) {
    throw check_error(
        "-LABEL cannot define or use a variable, since labels are found before anything else\n"
        "move the variable to a 'CHECK-SAME:' on the next line");
  }
  return result;
}

[[nodiscard]] inline directive read_directive(const origin& where, const dialect& rules, fragment_cache& cache) {
  std::string_view rest = where.written;
  const std::string_view name = take_directive_name(rest);
  const suffix* const ending = recognise(name, rules);
  if (ending == nullptr) throw_unknown(name, rest, rules);
  const std::size_t prefix_size = find_suffix(name, *ending);
  directive result{where, ending->what, rules.role_of(name.substr(0, prefix_size)) == prefix_role::active};
  if (result.what == directive::kind::counted)
    result.count = read_count(name.substr(prefix_size + ending->spelling.size()));
  const bool literal = take_literal_modifier(rest);
  if (!consume(rest, ":")) {
    const std::string head = where.written.substr(0, where.written.size() - rest.size());
    throw check_error("no colon follows " + quote(head) + "\nwrite " + quote(head + ':') +
                      ", with no space before the colon");
  }
  result.wanted = read_pattern_of(result, rest, literal, rules, cache);
  return result;
}

}  // namespace ktest::detail::match
