// Searches a text for one pattern, reading the variables that it uses and setting those that it defines.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/match/characters.hpp>
#include <ktest/match/error.hpp>
#include <ktest/match/expression.hpp>
#include <ktest/match/number.hpp>
#include <ktest/match/pattern.hpp>
#include <ktest/match/searcher.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::match {

/// Each variable's text, by name. That of a numeric variable is in the variable's format.
using variable_values = support::stable_map<std::string_view>;

class locator {
 public:
  /// The input must be canonical. The parser has made sure that each variable that the pattern uses has a value.
  locator(const pattern& wanted, std::string_view input, variable_values& values)
      : wanted_(wanted), input_(input), values_(values) {
    for (const block& part : wanted_.blocks) {
      defines_ |= !part.defines.empty();
      for_each_use(part, [&](const std::string& name) {
        for (const block& other : wanted_.blocks) uses_own_variable_ |= other.defines == name;
      });
    }
  }

  /// The first match within the region, from `from` on. Both ends of the region count as the ends of a line.
  [[nodiscard]] std::optional<span> find(span region, std::size_t from) {
    if (wanted_.blocks.empty() && wanted_.terms.size() == 1 && !wanted_.terms[0].text.empty()) {
      // Plain text, the usual case, needs no searcher.
      const std::string& literal = wanted_.terms[0].text;
      const std::size_t at = find_text(input_.substr(0, region.end), literal, from);
      return at == nowhere ? std::nullopt : std::optional(span{at, at + literal.size()});
    }
    if (!search_ || uses_own_variable_) substitute();
    if (is_empty_) return std::nullopt;
    const std::string_view text = slice(input_, region);
    const std::optional<span> found = search_->find(text, from - region.begin);
    if (!found) return std::nullopt;
    for (const block& part : wanted_.blocks) {
      if (part.defines.empty()) continue;
      const std::string_view matched = slice(text, search_->matched_by(part.terms));
      if (part.numeric) static_cast<void>(read_number(matched, part.format));  // reports an overflow here
      values_.find_or_add(part.defines) = matched;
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
    for (std::size_t index = 0; index < used_.size(); index += 2) {
      const std::string item = " " + std::string(used_[index]) + " = " + quote(used_[index + 1]) + ",";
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
      used_.push_back(name);
      used_.push_back(*values_.find(name));
      return used_.back();
    };
    std::vector<term> terms = wanted_.terms;
    try {
      for (const block& part : wanted_.blocks) {
        if (!part.uses.empty()) terms[part.terms.begin].text = value_of(part.uses);
        if (part.formula.empty()) continue;
        const integer value = evaluate(
            part.formula, [&](const operation& step) { return read_number(value_of(step.variable), step.format); });
        terms[part.terms.begin].text = write_number(value, part.format);
      }
    } catch (const check_error& problem) {
      throw check_error(std::string(support::trim(problem.what() + ('\n' + describe_values()))));
    }
    const auto is_empty_value = [&](const block& part) {
      return part.is_substituted() && terms[part.terms.begin].text.empty();
    };
    is_empty_ = terms.size() == wanted_.blocks.size() && support::all_of(wanted_.blocks, is_empty_value);
    search_.emplace(std::move(terms), defines_);
  }

  const pattern& wanted_;
  std::string_view input_;
  variable_values& values_;
  bool defines_ = false;
  bool uses_own_variable_ = false;  // as [[#N:N+1]] does, so that each match changes the next search
  bool is_empty_ = false;  // it has only variables with empty values, and so matches nowhere rather than everywhere
  std::vector<std::string_view> used_;  // names and values, alternately
  std::optional<searcher> search_;
};

}  // namespace ktest::detail::match
