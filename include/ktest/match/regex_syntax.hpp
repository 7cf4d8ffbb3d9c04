// Parses FileCheck's regular expressions into terms. They are never passed to the C library as written, which would
// accept what FileCheck rejects (a**, a|), and give \w, \s, \b and a{,2} another meaning.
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
#include <ktest/match/term.hpp>
#include <ktest/support/ranges.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::match {

inline constexpr unsigned max_repetitions = 255;  // POSIX's RE_DUP_MAX, and FileCheck's

/// One character, bracket expression, anchor or group, with its repetition.
struct regex_atom {
  regex_part part;
  std::string literal{};  // the character, if it matches only that one
};

using regex_atoms = support::stable_list<regex_atom>;

class regex_reader {
 public:
  explicit regex_reader(std::string_view source) : rest_(source) {}

  /// Returns the atoms in order, or a single one if alternatives or back-references tie them together.
  [[nodiscard]] regex_atoms read() {
    regex_atoms atoms = sequence();
    const auto refers = [](const regex_atom& atom) { return atom.part.has_references; };
    if (next_is("|") || support::any_of(atoms, refers)) {
      regex_atom whole = group(atoms);
      atoms = {};
      atoms.add(std::move(whole));
    }
    if (!rest_.empty()) throw check_error("a ')' has no '('; for the character itself write \\)");
    return atoms;
  }

 private:
  [[nodiscard]] bool next_is(std::string_view characters) const {
    return !rest_.empty() && characters.find(rest_[0]) != nowhere;
  }

  [[nodiscard]] bool at_repetition() const {
    return next_is("*+?") || (next_is("{") && rest_.size() > 1 && is_digit(rest_[1]));
  }

  regex_atoms sequence() {
    regex_atoms atoms;
    while (!rest_.empty() && !next_is("|)")) atoms.add(repeated(atom()));
    const bool at_stray_parenthesis = depth_ == 0 && next_is(")");  // read() has a better message for it
    if (atoms.empty() && !at_stray_parenthesis) {
      throw check_error("it, or one of its alternatives, is empty; write (x)? for something optional");
    }
    return atoms;
  }

  /// This alternative and those that follow it, in parentheses.
  regex_atom group(const regex_atoms& first) {
    regex_part whole{"("};
    const auto add = [&](const regex_atoms& alternative) {
      regex_cost cost{1};  // for the bar or the parenthesis before it
      for (const regex_atom& next : alternative) {
        whole.append(next.part);
        cost = cost.then(next.part.cost);
      }
      return cost;
    };
    for (whole.cost = add(first); consume(rest_, "|");) {
      whole.source += '|';
      whole.cost = whole.cost.or_else(add(sequence()));
    }
    whole.source += ')';
    has_empty_group_ |= whole.cost.may_be_empty;
    return {whole};
  }

  regex_atom atom() {
    if (at_repetition()) {
      throw check_error(quote(rest_.substr(0, 1)) +
                        " has nothing to repeat; for the character itself put \\ before it");
    }
    if (consume(rest_, "(")) return parenthesised();
    if (consume(rest_, "[[:<:]]")) return edge("\\<", &regex_part::has_word_edge);
    if (consume(rest_, "[[:>:]]")) return edge("\\>", &regex_part::has_word_edge);
    if (next_is("^$")) return edge(take(rest_, 1), &regex_part::has_line_edge);
    if (next_is("[")) return bracket_expression();
    if (consume(rest_, ".")) return {{"[^\n]"}};  // the C library's dot does not match NUL
    if (consume(rest_, "\\")) {
      if (rest_.empty()) throw check_error("it ends in a backslash; for the character itself write \\\\");
      if (next_is("123456789")) return reference();
      // FileCheck reads these as plain letters, so a -NOT that has one always passes.
      if (next_is("dDwWsSbB")) {
        throw check_error("POSIX has no \\" + std::string(rest_.substr(0, 1)) +
                          "; write [0-9] for \\d, [[:alnum:]_] for \\w, " +
                          "[[:space:]] for \\s, and [[:<:]] or [[:>:]] for \\b");
      }
    }
    const std::string_view character = take(rest_, 1);
    return {{escaped(character)}, std::string(character)};
  }

  regex_atom parenthesised() {
    constexpr const char* unclosed = "a '(' has no ')'; for the character itself write \\(";
    if (rest_.empty()) throw check_error(unclosed);
    nesting_limit.check(++depth_);
    regex_atom result = group(next_is(")") ? regex_atoms() : sequence());
    --depth_;
    if (!consume(rest_, ")")) throw check_error(unclosed);
    return result;
  }

  static regex_atom edge(std::string_view source, bool regex_part::* kind) {
    regex_atom result{{std::string(source), {1, true, 1}}};
    result.part.*kind = true;
    return result;
  }

  regex_atom reference() {
    const char number = take(rest_, 1)[0];
    if (number == '9') throw check_error("back-references go up to \\8; use a variable instead");
    regex_atom result{{{'\\', static_cast<char>(number + 1)}}};  // read() puts one more group around the whole
    result.part.has_references = true;
    result.part.cost.may_be_empty = has_empty_group_;
    return result;
  }

  /// Both dialects follow POSIX here, so this only finds the end, and regcomp validates the content.
  regex_atom bracket_expression() {
    const bool negated = support::starts_with(rest_, "[^");
    const std::size_t first = negated ? 2 : 1;
    std::size_t at = first;
    while (at < rest_.size() && (at == first || rest_[at] != ']')) {
      const std::string_view opening = rest_.substr(at, 2);
      const bool named = opening == "[:" || opening == "[." || opening == "[=";
      at = named ? std::min(rest_.find(std::string{opening[1], ']'}, at + 2), rest_.size()) + 2 : at + 1;
    }
    if (at >= rest_.size()) throw check_error("a '[' has no ']'; for the character itself write \\[");

    const std::string_view source = take(rest_, at + 1);
    regex_atom result{{std::string(source)}};
    const auto before_line_feed = [](char c) { return static_cast<unsigned char>(c) <= '\n'; };
    result.part.spans_lines =
        !negated && (support::contains(source, "[:space:]") || support::contains(source, "[:cntrl:]") ||
                     support::any_of(source, before_line_feed));
    return result;
  }

  regex_atom repeated(regex_atom base) {
    if (!at_repetition()) return base;
    if (base.part.source == "^") throw check_error("'^' cannot be repeated; for the character itself write \\^");
    const std::string_view start = rest_;
    span times{next_is("+") ? 1U : 0U, next_is("?") ? 1 : nowhere};
    if (take(rest_, 1) == "{") times = bounds();
    if (at_repetition()) throw check_error("one repetition follows another; every repetition takes as much as it can");

    const std::string_view source = base.part.source;
    if (source == "$" || source == "\\<" || source == "\\>") {  // which the C library will not repeat
      return times.begin == 0 ? regex_atom{{"", {}}} : base;
    }
    const bool endless = times.end == nowhere;
    if (endless && base.part.has_references && base.part.cost.may_be_empty) {  // regexec would never return
      throw check_error("it repeats a back-reference that may be empty; let each group before it match something");
    }
    base.part.cost = base.part.cost.repeated(times.begin, endless ? 0 : times.end - times.begin, endless);
    base.part.source += start.substr(0, start.size() - rest_.size());
    base.literal.clear();
    return base;
  }

  /// Reads the bounds of {m}, {m,} or {m,n}, after the brace. The upper bound of {m,} is `nowhere`.
  span bounds() {
    const auto number = [&] {
      return support::parse_integer<std::size_t>(take_while(rest_, is_digit)).value_or(nowhere);
    };
    const std::size_t least = number();
    const bool is_range = consume(rest_, ",");
    const bool endless = is_range && next_is("}");
    const std::size_t most = is_range && !endless ? number() : least;
    if (!consume(rest_, "}")) {
      throw check_error("a count has no '}'; the first }} ends the expression, so write {{(x{2})}} for {{x{2}}}");
    }
    if (least > most || most > max_repetitions)
      throw check_error("a count must be {m}, {m,} or {m,n} with m <= n <= 255");
    return {least, endless ? nowhere : most};
  }

  std::string_view rest_;
  std::size_t depth_ = 0;
  bool has_empty_group_ = false;  // some group that has been closed can match nothing
};

/// Appends the terms of a regular expression. Its plain characters become literals, which are far faster to find.
inline void append_regex(std::vector<term>& terms, std::string_view source, fragment_cache& cache) {
  try {
    bool after_literal = false;
    regex_cost total = cost_of(terms, {0, terms.size()});
    for (regex_atom& atom : regex_reader(source).read()) {
      total = total.then(atom.part.cost);  // checks the limits before regcomp sees it
      if (atom.literal.empty()) {
        terms.push_back({term::kind::regex, {}, &cache.find_or_add(atom.part.source, atom.part)});
      } else {
        if (!after_literal) terms.push_back({});
        terms.back().text += atom.literal;
      }
      after_literal = !atom.literal.empty();
    }
  } catch (const check_error& problem) {
    throw check_error("bad regular expression " + quote(source) + ": " + problem.what() +
                      "\nregular expressions are POSIX extended ones; {LITERAL} before the colon turns them off");
  }
}

}  // namespace ktest::detail::match
