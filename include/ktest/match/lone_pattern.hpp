// One pattern that may match anywhere in a text, for ktest::has, has_no and has_count.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <ktest/match/locator.hpp>
#include <ktest/match/parse.hpp>
#include <ktest/match/report.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::match {

/// Stores the pattern as the only directive. Throws a `diagnostic` if it is empty, has a line break, or uses a variable
/// that it does not define.
inline void parse_lone_pattern(std::string_view text, bool is_negative, const dialect& rules, parsed_directives& into) {
  directive& only = into.all.add(
      {{0, std::string(support::trim(text))}, is_negative ? directive::kind::excluded : directive::kind::plain});
  into.order.push_back(0);
  at_directive(only.where, [&] {
    const std::string source = pattern_source(text);
    if (source.empty())
      throw check_error("the pattern is empty, so it would match anything\nwrite the text to look for");
    only.wanted = pattern_reader(source, 0, into.cache).read();
    declarations().resolve(only.wanted, 0);
    for (const block& part : only.wanted.blocks) {
      for_each_use(part, [](const std::string& name) {
        throw check_error("undefined variable " + quote(name) +
                          "\na pattern on its own sees only the string variables " +
                          "that it defines itself; use directives to carry a value from one match to another");
      });
    }
    if (is_negative) require_possible(only.wanted, rules);
  });
}

/// Counts matches that do not overlap; several may share a line. Throws `check_error` if the count is wrong.
inline void run_lone_pattern(const pattern& wanted, long long expected, std::string_view input) {
  const std::string text = canonical(input);
  const span whole{0, text.size()};
  variable_values values;
  locator search(wanted, text, values);
  if (expected == script::at_least_once) {
    if (search.find(whole)) return;
    throw check_error(report_missing(search, whole, "no match for " + quote(wanted.source)));
  }
  long long count = 0;
  annotation_list notes;  // the first few matches, and the first one too many
  for (std::size_t from = 0; from <= whole.end;) {
    const std::optional<span> found = search.find(whole, from);
    if (!found) break;
    ++count;
    if (count <= 3 || count - 1 == expected) notes.add({found->begin, "match " + std::to_string(count)});
    from = found->end + (found->begin == found->end ? 1 : 0);
  }
  if (count == expected) return;
  const std::string headline = "found " + quote(wanted.source) + " " +
                               support::counted(static_cast<unsigned long long>(count), "time") + ", but expected " +
                               (expected == 0 ? "none" : std::to_string(expected));
  throw check_error(count == 0 ? report_missing(search, whole, headline) : report(search, headline, notes));
}

}  // namespace ktest::detail::match
