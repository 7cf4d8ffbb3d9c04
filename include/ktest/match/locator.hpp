// A pattern at work on one input: it reads the variables that it uses, and sets those that it defines.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <ktest/match/characters.hpp>
#include <ktest/match/diagnostic.hpp>
#include <ktest/match/expression.hpp>
#include <ktest/match/number.hpp>
#include <ktest/match/pattern.hpp>
#include <ktest/match/searcher.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::match {

struct variable_value {
  std::string_view text;  // in the input
  integer number = 0;
};

/// By name. The names belong to the patterns that define them.
using variable_values = std::unordered_map<std::string_view, variable_value>;

class locator {
 public:
  /// The input is canonical. Each variable that the pattern uses has a value, as parsing has made sure.
  locator(const pattern& wanted, std::string_view input, variable_values& values)
      : wanted_(wanted), input_(input), values_(values) {
    for (const block& part : wanted_.blocks) {
      defines_ |= !part.defines.empty();
      for_each_use(part, [&](const std::string& name) {
        for (const block& other : wanted_.blocks) feeds_itself_ |= other.defines == name;
      });
    }
  }

  /// The first match within the region, from `from` on. Both ends of the region count as the ends of a line.
  [[nodiscard]] std::optional<span> find(span region, std::size_t from) {
    if (wanted_.blocks.empty() && wanted_.terms.size() == 1 && !wanted_.terms[0].text.empty()) {
      // Plain text, the usual case, is found sooner than a searcher is made.
      const std::string& literal = wanted_.terms[0].text;
      const std::size_t at = find_text(input_.substr(0, region.end), literal, from);
      return at == nowhere ? std::nullopt : std::optional(span{at, at + literal.size()});
    }
    if (!search_ || feeds_itself_) substitute();
    if (vanished_) return std::nullopt;
    const std::string_view text = slice(input_, region);
    const std::optional<span> found = search_->find(text, from - region.begin);
    if (!found) return std::nullopt;
    for (const block& part : wanted_.blocks) {
      if (part.defines.empty()) continue;
      const std::string_view matched = slice(text, search_->matched_by(part.terms));
      values_[part.defines] = {matched, part.numeric ? read_number(matched, part.format) : 0};
    }
    return span{region.begin + found->begin, region.begin + found->end};
  }

  [[nodiscard]] std::optional<span> find(span region) { return find(region, region.begin); }

  [[nodiscard]] const pattern& wanted() const { return wanted_; }
  [[nodiscard]] std::string_view input() const { return input_; }

  /// The literal text of the pattern in the last search, with the values filled in.
  [[nodiscard]] std::vector<std::string> literals() const {
    return search_ ? search_->literals() : literal_runs(wanted_.terms);
  }

  /// "with R = '%r1', N = 4\n" for the last search, or nothing when the pattern uses no variable.
  [[nodiscard]] std::string describe_values() const {
    std::string result;
    for (const auto& [name, text] : used_) {
      const std::string item = " " + std::string(name) + " = " + cited(text) + ",";
      if (!support::contains(result, item)) result += item;
    }
    if (result.empty()) return result;
    result.back() = '\n';
    return "with" + result;
  }

 private:
  void substitute() {
    used_.clear();
    const auto value_of = [&](const std::string& name) {
      const variable_value& value = values_.at(name);
      used_.emplace_back(name, value.text);
      return value;
    };
    std::vector<term> terms = wanted_.terms;
    try {
      for (const block& part : wanted_.blocks) {
        if (!part.uses.empty()) terms[part.terms.begin].text = value_of(part.uses).text;
        if (part.formula.empty()) continue;
        const integer value = evaluate(part.formula, [&](const std::string& name) { return value_of(name).number; });
        terms[part.terms.begin].text = write_number(value, part.format);
      }
    } catch (const fault& problem) {
      throw fault(std::string(support::trim(problem.what() + ('\n' + describe_values()))));
    }
    const auto is_empty_value = [&](const block& part) {
      return part.is_substituted() && terms[part.terms.begin].text.empty();
    };
    vanished_ = terms.size() == wanted_.blocks.size() &&
                std::all_of(wanted_.blocks.begin(), wanted_.blocks.end(), is_empty_value);
    search_.emplace(std::move(terms), defines_);
  }

  const pattern& wanted_;
  std::string_view input_;
  variable_values& values_;
  bool defines_ = false;
  bool feeds_itself_ = false;  // as [[#N:N+1]] does, so that each match changes the next search
  bool vanished_ = false;      // nothing but variables with empty values, which matches nowhere rather than everywhere
  std::vector<std::pair<std::string_view, std::string_view>> used_;
  std::optional<searcher> search_;
};

}  // namespace ktest::detail::match
