// Parses a text of directives, applies FileCheck's options, and validates the whole.
#pragma once

#include <climits>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/match/directive.hpp>
#include <ktest/match/error.hpp>
#include <ktest/match/locator.hpp>
#include <ktest/match/variables.hpp>
#include <ktest/support/tables.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::match {

struct parsed_directives {
  fragment_cache cache;
  support::stable_list<directive> all;  // in the order of the text, after any --implicit-check-not
  std::vector<std::size_t> order;       // positions in `all` of those to run; an implicit -NOT occurs many times
  support::stable_map<std::string> initial_values;  // from -D

  [[nodiscard]] const directive& operator[](std::size_t step) const { return all[order[step]]; }

  /// Each group of steps is any number of -NOTs, followed by one directive, a run of -DAGs, or the end. These return
  /// where the -NOTs of the group at `begin` end, and where the group ends.
  [[nodiscard]] std::size_t end_of_nots(std::size_t begin) const {
    while (begin < order.size() && (*this)[begin].is_negative()) ++begin;
    return begin;
  }
  [[nodiscard]] std::size_t end_of_group(std::size_t begin) const {
    const std::size_t first = end_of_nots(begin);
    std::size_t end = first;
    while (end < order.size() && (*this)[end].what == directive::kind::unordered) ++end;
    return end == first && end < order.size() ? end + 1 : end;
  }

  /// The first -LABEL at or after a step, or the number of steps.
  [[nodiscard]] std::size_t next_label(std::size_t step) const {
    while (step < order.size() && (*this)[step].what != directive::kind::label) ++step;
    return step;
  }
};

/// The error for a text that has only blank lines and comments.
[[nodiscard]] inline diagnostic no_directive(const std::vector<std::string_view>& lines, const dialect& rules) {
  int number = 0;
  for (const std::string_view line : lines) {
    std::string_view rest = support::trim(line);
    take_while(rest, [](char c) { return c == '/' || c == ' ' || c == '\t'; });
    if (recognise(take_directive_name(rest), rules) != nullptr) {
      return {number, std::string(support::trim(line)),
              "there is no directive: a line that starts with '//' is a comment, so this one checks nothing\n"
              "remove the '//'"};
    }
    ++number;
  }
  return {0, "", "there is no directive, so nothing would be checked\nwrite at least one, such as 'CHECK: text'"};
}

inline void read_directives(std::string_view text, const dialect& rules, parsed_directives& into) {
  for (const std::string& excluded : rules.implicit_nots) {
    directive& added =
        into.all.add({{diagnostic::in_options, "--implicit-check-not=" + excluded}, directive::kind::excluded});
    at_directive(added.where, [&] { added.wanted = read_pattern_of(added, excluded, false, rules, into.cache); });
  }
  const std::vector<std::string_view> lines = support::lines(text);
  int number = 0;
  for (const std::string_view line : lines) {
    const origin where{number++, std::string(support::trim(line))};
    if (where.written.empty() || support::starts_with(where.written, "//")) continue;
    at_directive(where, [&] { into.all.add(read_directive(where, rules, into.cache)); });
  }
  if (into.all.empty()) throw no_directive(lines, rules);
}

/// Reads a -D option as the pattern that defines the same variable, and stores its value.
inline void define_variable(std::string_view option, declarations& declared, defined_names& defined,
                            parsed_directives& into) {
  const std::size_t equals = option.find('=');
  if (equals == nowhere) throw check_error("a definition needs a value\nwrite -DNAME=text, or -D#NAME=4 for a number");
  const bool is_numeric = option[0] == '#';
  const std::string value(option.substr(equals + 1));
  const std::string source =
      "[[" + std::string(option.substr(0, equals)) + ":" + (is_numeric ? "==" + value : "") + "]]";
  pattern definition = pattern_reader(pattern_source(source), diagnostic::in_options, into.cache).read();
  if (definition.plain != "\n" || definition.blocks.empty() || (!is_numeric && !definition.terms.empty())) {
    throw check_error(quote(option.substr(0, equals)) + " is not a variable's name\nuse letters, digits and _");
  }
  // Each definition counts as a line of its own, so that it can use the earlier ones.
  declared.resolve(definition, -2 - static_cast<int>(into.initial_values.values().size()));
  defined.require_uses_of(definition);
  defined.add(definition);
  const block& variable = definition.blocks[0];
  const integer number = !is_numeric ? 0 : evaluate(variable.formula, [&](const operation& step) {
    return read_number(*into.initial_values.find(step.variable), step.format);
  });
  into.initial_values.find_or_add(variable.defines) =
      is_numeric
          ? write_number(number, number < 0 && variable.format.base() == 10 ? number_format{'d'} : variable.format)
          : value;
}

inline void require_predecessors(const parsed_directives& parsed) {
  bool any_before = false;
  bool active_before = false;
  for (const directive& next : parsed.all) {
    if (next.is_relative() && !(next.active ? active_before : any_before)) {
      throw diagnostic{next.where.line, next.where.written,
                       "-NEXT, -SAME and -EMPTY need an earlier match to follow\n"
                       "put a 'CHECK:' before this directive, one that applies wherever it does"};
    }
    if (next.is_negative() || next.what == directive::kind::unordered) continue;
    any_before = true;
    active_before |= next.active;
  }
}

inline void require_uses_of(const directive& user, const defined_names& defined) {
  at_directive(user.where, [&] { defined.require_uses_of(user.wanted); });
}

/// It is unknown which directives would be active together with an inactive one, so any of them may define its
/// variables.
inline void require_inactive_variables(const parsed_directives& parsed, const defined_names& initial) {
  if (support::all_of(parsed.all, [](const directive& next) { return next.active; })) return;
  defined_names defined;
  defined.add(initial);
  for (const directive& next : parsed.all) {
    if (!next.is_negative()) defined.add(next.wanted);
  }
  for (const directive& next : parsed.all) {
    if (!next.active) require_uses_of(next, defined);
  }
}

/// Follows the order of a run: a label is matched first, and a -NOT sees the variables of the match after it.
inline void require_active_variables(const parsed_directives& parsed, defined_names& defined) {
  std::size_t label = 0;
  for (std::size_t group = 0; group < parsed.order.size(); group = parsed.end_of_group(group)) {
    if (group == 0 || group > label) {
      label = parsed.next_label(group);
      if (label < parsed.order.size()) defined.add(parsed[label].wanted);
    }
    const std::size_t positives = parsed.end_of_nots(group);
    for (std::size_t step = positives, end = parsed.end_of_group(group); step < end; ++step) {
      require_uses_of(parsed[step], defined);
      defined.add(parsed[step].wanted);
    }
    for (std::size_t step = group; step < positives; ++step) require_uses_of(parsed[step], defined);
  }
}

/// Throws a `diagnostic`.
inline void parse(std::string_view text, const dialect& rules, parsed_directives& into) {
  declarations declared;
  defined_names defined;
  for (const std::string& option : rules.definitions) {
    at_directive({diagnostic::in_options, "-D" + option}, [&] { define_variable(option, declared, defined, into); });
  }
  read_directives(text, rules, into);
  require_predecessors(into);
  require_inactive_variables(into, defined);

  // As in FileCheck, the implicit -NOTs stand at the start, and after each directive other than -NOT and -DAG.
  const std::size_t implicit = rules.implicit_nots.size();
  const auto add_implicit_nots = [&] {
    for (std::size_t position = 0; position < implicit; ++position) into.order.push_back(position);
  };
  add_implicit_nots();
  for (std::size_t position = 0; position < into.all.size(); ++position) {
    directive& next = into.all[position];
    if (next.active)
      at_directive(next.where, [&] { declared.resolve(next.wanted, position < implicit ? INT_MAX : next.where.line); });
    if (!next.active || position < implicit) continue;
    into.order.push_back(position);
    if (!next.is_negative() && next.what != directive::kind::unordered) add_implicit_nots();
  }
  require_active_variables(into, defined);
}

}  // namespace ktest::detail::match
