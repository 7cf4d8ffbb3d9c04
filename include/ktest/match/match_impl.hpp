// Defines what match.hpp declares.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/match/lone_pattern.hpp>
#include <ktest/match/match.hpp>
#include <ktest/match/parse.hpp>
#include <ktest/match/run.hpp>
#include <ktest/match/spelling.hpp>
#include <ktest/support/ranges.hpp>

namespace ktest::detail::match {

struct script::parsed {
  parsed_directives directives;
  bool is_lone_pattern = false;  // then it is the only directive
  long long count = 0;
};

script::script(std::string_view directives, const dialect& rules) : parsed_(new parsed) {
  parse(directives, rules, parsed_->directives);
}

script::script(std::string_view pattern, long long count, const dialect& rules) : parsed_(new parsed{{}, true, count}) {
  parse_lone_pattern(pattern, count == 0, rules, parsed_->directives);
}

script::~script() = default;

bool script::empty() const { return parsed_->directives.order.empty(); }

bool script::has_positive_check() const {
  return support::any_of(parsed_->directives.all,
                         [](const directive& each) { return each.active && !each.is_negative(); });
}

bool script::requires_code() const {
  return support::any_of(parsed_->directives.all, [](const directive& each) {
    return each.active && !each.is_negative() && each.what != directive::kind::label;
  });
}

std::optional<diagnostic> script::run(std::string_view text) const {
  if (empty()) return diagnostic{0, "", "no directive applies here, so nothing was checked"};
  try {
    const directive& first = parsed_->directives[0];
    at_directive(first.where, [&] {
      if (parsed_->is_lone_pattern) return run_lone_pattern(first.wanted, parsed_->count, text);
      if (text.empty()) throw check_error("the text is empty, so there is nothing to check");
      script_run(parsed_->directives, text).run();
    });
    return std::nullopt;
  } catch (const diagnostic& problem) {
    return problem;
  }
}

std::string_view prefix_of(std::string_view directive_name) {
  for (const suffix& candidate : suffixes) {
    if (const std::size_t start = find_suffix(directive_name, candidate); start != nowhere)
      return directive_name.substr(0, start);
  }
  return directive_name;
}

std::string did_you_mean(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string closest = closest_word(word, candidates);
  return closest.empty() ? "" : "; did you mean " + quote(closest) + "?";
}

std::vector<std::string> directive_names(const std::string& prefix, const std::string& count) {
  std::vector<std::string> names;
  for (const suffix& ending : suffixes) {
    names.push_back(prefix + std::string(ending.spelling) +
                    (ending.what == directive::kind::counted ? "-" + count : ""));
  }
  return names;
}

}  // namespace ktest::detail::match
