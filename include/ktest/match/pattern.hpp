// The syntax of one pattern: literal text, {{regular expressions}} and [[variable]] blocks.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/match/characters.hpp>
#include <ktest/match/error.hpp>
#include <ktest/match/expression.hpp>
#include <ktest/match/limits.hpp>
#include <ktest/match/number.hpp>
#include <ktest/match/regex_syntax.hpp>
#include <ktest/match/term.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::match {

/// A [[...]] that uses a variable of an earlier directive, defines one, or both.
struct block {
  span terms;  // if the block is substituted, one empty literal that receives the value
  bool numeric = false;
  std::string defines{};
  std::string uses{};    // a string variable
  expression formula{};  // a numeric block's value; empty for any number
  number_format format{};
  bool format_stated = false;  // if not, it is taken from the formula's variables when the script is resolved

  [[nodiscard]] bool is_substituted() const { return !uses.empty() || !formula.empty(); }
};

struct pattern {
  std::string source;
  std::vector<term> terms{};
  std::vector<block> blocks{};
  std::string plain{};  // the source with '\n' in place of each {{...}} and [[...]]
};

/// Calls visit(name) for each variable whose value the block needs.
template <class Visit>
void for_each_use(const block& user, const Visit& visit) {
  if (!user.uses.empty()) visit(user.uses);
  for (const operation& step : user.formula) {
    if (!step.variable.empty()) visit(step.variable);
  }
}

class pattern_reader {
 public:
  /// The source is canonical and trimmed; `line` counts from 0.
  pattern_reader(std::string source, int line, fragment_cache& cache)
      : result_{std::move(source)}, rest_(result_.source), line_(line), cache_(cache) {}

  /// With `fills_line` the pattern must match a whole line, apart from spaces at its ends.
  [[nodiscard]] pattern read(bool fills_line = false) {
    if (fills_line) append_regex(result_.terms, "^ *", cache_);
    while (!rest_.empty()) {
      if (consume(rest_, "{{")) {
        regex();
        result_.plain += '\n';
      } else if (!support::starts_with(rest_, "[[[") && consume(rest_, "[[")) {  // [[[x]]] is [[x]] in brackets
        variable_block(take_block());
        result_.plain += '\n';
      } else {
        const std::size_t end = std::min(rest_.find("{{", 1), rest_.find("[[", 1));
        result_.terms.push_back({term::kind::literal, std::string(take(rest_, end))});
        result_.plain += result_.terms.back().text;
      }
      part_limit.check(std::max(result_.terms.size(), result_.blocks.size()));
    }
    if (fills_line) append_regex(result_.terms, " *$", cache_);
    static_cast<void>(cost_of(result_.terms, {0, result_.terms.size()}));
    return std::move(result_);
  }

 private:
  void regex() {
    const std::size_t end = rest_.find("}}");
    if (end == nowhere) {
      throw check_error("a '{{' has no '}}'\nclose the regular expression, or write {{[{][{]}} for two braces");
    }
    append_regex(result_.terms, take(rest_, end), cache_);
    consume(rest_, "}}");
  }

  /// Takes the text up to the ]] that closes the block, skipping a regular expression's own brackets.
  std::string_view take_block() {
    int depth = 0;
    for (std::size_t at = 0; at < rest_.size() && depth >= 0; ++at) {
      if (depth == 0 && rest_.substr(at, 2) == "]]") return take(rest_, at + 2).substr(0, at);
      depth += rest_[at] == '[' ? 1 : rest_[at] == ']' ? -1 : 0;
      if (rest_[at] == '\\') ++at;
    }
    throw check_error(
        "a '[[' has no ']]', or the brackets between them do not pair up\n"
        "close the variable, or write {{\\[\\[}} for two brackets");
  }

  void variable_block(std::string_view content) {
    block next{{result_.terms.size(), 0}};
    try {
      if (std::string_view rest = content; consume(rest, "#")) {
        numeric_block(next, rest);
      } else if (support::starts_with(content, "@")) {
        line_block(next, content);
      } else {
        string_block(next, content);
      }
    } catch (const check_error& problem) {
      throw check_error("in " + quote("[[" + std::string(content) + "]]") + ": " + problem.what());
    }
    if (next.is_substituted()) result_.terms.push_back({});
    next.terms.end = result_.terms.size();
    if (next.is_substituted() || !next.defines.empty()) result_.blocks.push_back(std::move(next));
  }

  static std::string whole_name(std::string_view text) {
    std::string_view rest = text;
    if (take_name(rest).empty() || !rest.empty()) {
      throw check_error(quote(text) +
                        " is not a variable's name\nwrite [[NAME:regex]] to define a variable and [[NAME]] to " +
                        "use it; a name is letters, digits and _, and numbers and sums need [[#...]]");
    }
    return std::string(text);
  }

  void string_block(block& next, std::string_view content) {
    const std::string name = whole_name(take(content, content.find(':')));
    if (consume(content, ":")) {
      next.defines = name;
      if (!content.empty()) append_regex(result_.terms, content, cache_);
      return;
    }
    const block* definition = nullptr;
    for (const block& earlier : result_.blocks) {
      if (!earlier.numeric && earlier.defines == name) definition = &earlier;
    }
    if (definition == nullptr) {
      next.uses = name;
    } else {
      result_.terms.push_back({term::kind::repetition, {}, {}, definition->terms});
    }
  }

  /// [[@LINE]], [[@LINE+2]] and [[@LINE-2]]: the older form, whose offset is always decimal.
  void line_block(block& next, std::string_view content) const {
    const bool named = consume(content, line_variable);
    const int sign = consume(content, "+") ? 1 : consume(content, "-") ? -1 : 0;
    const int offset_sign = sign != 0 && consume(content, "-") ? -sign : sign;
    if (!named || content.empty() != (sign == 0) || !std::all_of(content.begin(), content.end(), is_digit)) {
      throw check_error(
          "only [[@LINE]], [[@LINE+n]] and [[@LINE-n]] start with @\nwrite [[#@LINE ...]] for other sums");
    }
    next.numeric = true;
    next.formula = {{nullptr, {}, line_ + 1}, {nullptr, {}, offset_sign * take_digits(content, 10)}, {&functions[0]}};
  }

  /// [[#%format, NAME: == formula]], where each part is optional.
  void numeric_block(block& next, std::string_view content) {
    next.numeric = true;
    if (const std::size_t comma = content.find(','); comma < content.find('(')) {
      read_format(next, support::trim(take(content, comma + 1).substr(0, comma)));
    }
    if (const std::size_t colon = content.find(':'); colon != nowhere) {
      next.defines = whole_name(support::trim(take(content, colon + 1).substr(0, colon)));
    }
    content = support::trim(content);
    if (consume(content, "==") || !content.empty()) {
      next.formula = expression_reader(content, line_).read();
    } else {
      append_regex(result_.terms, any_number(next.format), cache_);
    }
  }

  static void read_format(block& next, std::string_view written) {
    std::string_view rest = written;
    number_format& format = next.format;
    const bool opened = consume(rest, "%");
    format.prefixed = consume(rest, "#");
    if (consume(rest, ".")) {
      format.precision = support::parse_integer<unsigned>(take_while(rest, is_digit)).value_or(max_repetitions + 1);
    }
    next.format_stated = rest.size() == 1 && support::contains("udxX", rest);
    if (next.format_stated) format.conversion = take(rest, 1)[0];
    if (!opened || !rest.empty() || format.precision > max_repetitions || (format.prefixed && format.base() != 16)) {
      throw check_error(quote(written) +
                        " is not a format\nwrite %u, %d, %x or %X; %#x adds 0x, and %.8x pads with zeros");
    }
  }

  pattern result_;
  std::string_view rest_;  // the unread part of its source
  int line_;
  fragment_cache& cache_;
};

}  // namespace ktest::detail::match
