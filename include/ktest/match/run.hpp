// Holds a script against an input, by FileCheck's rules.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/match/characters.hpp>
#include <ktest/match/diagnostic.hpp>
#include <ktest/match/locator.hpp>
#include <ktest/match/report.hpp>
#include <ktest/match/script.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::match {

/// A lone carriage return counts as one too, and a pair of different ones as one.
[[nodiscard]] inline std::size_t count_line_breaks(std::string_view text) {
  std::size_t count = 0;
  while (!text.empty()) {
    const char c = take(text, 1)[0];
    if (c != '\n' && c != '\r') continue;
    consume(text, c == '\n' ? "\r" : "\n");
    ++count;
  }
  return count;
}

/// One run. It throws located_fault at the first directive that does not hold.
class script_run {
 public:
  explicit script_run(std::string_view input) : input_(canonical(input)) {}

  void check(const script& checks) {
    std::size_t start = 0;
    for (const section& part : checks.sections()) {
      span region{start, input_.size()};
      if (const directive* const label = part.label()) {
        region.end = on_behalf_of(label->where, [&] { return find_in_order(*label, region); }).end;
      }
      start = region.end;
      for (const stage& step : part.stages) region.begin = check(step, region);
    }
  }

 private:
  /// Returns where the next stage starts.
  std::size_t check(const stage& step, span region) {
    std::vector<span> matches;  // by position
    for (const directive& next : step.wanted) {
      on_behalf_of(next.where, [&] {
        if (next.what == directive::kind::unordered) return add_unordered(next, region, matches);
        matches.push_back(find_in_order(next, region));
      });
    }
    const span gap{region.begin, matches.empty() ? region.end : matches.front().begin};
    for (const directive& next : step.excluded) on_behalf_of(next.where, [&] { exclude(next, gap); });
    return matches.empty() ? region.end : matches.back().end;
  }

  static std::string no_match_for(const directive& wanted) {
    return wanted.what == directive::kind::empty ? "no empty line follows"
                                                 : "no match for " + cited(wanted.wanted.source);
  }

  /// From the start of the first match to the end of the last, for a directive that wants several.
  span find_in_order(const directive& next, span region) {
    locator search(next.wanted, input_, values_);
    span whole{nowhere, region.begin};
    for (int count = 0; count < next.count; ++count) {
      const span rest{whole.end, region.end};
      const std::optional<span> found = search.find(rest);
      if (!found && count == 0) throw fault(report_missing(search, rest, no_match_for(next)));
      if (!found) {
        const std::string headline = "only " + std::to_string(count) + " of " + std::to_string(next.count) +
                                     " matches for " + cited(next.wanted.source);
        throw fault(report(search, headline, {{whole.begin, "the first match"}, {whole.end, "none after this"}}));
      }
      whole = {std::min(whole.begin, found->begin), found->end};
    }
    if (next.what == directive::kind::empty) whole.begin = whole.end;  // the line break leads to it
    if (next.is_relative()) require_line(next, search, {region.begin, whole.begin});
    return whole;
  }

  void require_line(const directive& next, const locator& search, span gap) const {
    const std::size_t distance = count_line_breaks(slice(input_, gap));
    const bool same = next.what == directive::kind::same;
    if (distance == (same ? 0 : 1)) return;
    const std::string what = next.what == directive::kind::empty ? "the first empty line"
                                                                 : "the first match for " + cited(next.wanted.source);
    const std::string actual = distance == 0 ? "on the same line as" : support::counted(distance, "line") + " after";
    throw fault(report(search,
                       what + " is " + actual + " the previous match, not on the " + (same ? "same" : "next") + " line",
                       {{gap.begin, "the previous match ends here"}, {gap.end, "found here"}}));
  }

  /// Adds the first match that overlaps none of its group's.
  void add_unordered(const directive& next, span region, std::vector<span>& group) {
    locator search(next.wanted, input_, values_);
    std::vector<mark> taken;
    auto later = group.begin();
    for (span rest = region; const std::optional<span> found = search.find(rest); rest.begin = later++->end) {
      later = std::partition_point(later, group.end(), [&](span other) { return other.end <= found->begin; });
      if (later == group.end() || found->end <= later->begin) {
        group.insert(later, *found);
        return;
      }
      if (taken.size() < 3) taken.push_back({found->begin, "a match, but another -DAG has taken it"});
    }
    if (taken.empty()) throw fault(report_missing(search, region, no_match_for(next)));
    throw fault(report(search, no_match_for(next) + " is left", taken));
  }

  void exclude(const directive& next, span gap) {
    locator search(next.wanted, input_, values_);
    if (const std::optional<span> found = search.find(gap)) {
      throw fault(report(search, "found " + cited(next.wanted.source) + ", which must not be there",
                         {{found->begin, "found here"}}));
    }
  }

  std::string input_;
  variable_values values_;
};

/// Nothing when the script holds. Neither an empty script nor an empty input does: nothing would have been checked.
[[nodiscard]] inline std::optional<diagnostic> run(const script& checks, std::string_view input) {
  if (checks.empty()) return diagnostic{0, "", "no directive applies here, so nothing was checked"};
  if (input.empty()) {
    const stage& first = checks.sections()[0].stages[0];
    const origin& where = (first.excluded.empty() ? first.wanted : first.excluded)[0].where;
    return diagnostic{where.line, where.written, "the text is empty, so there is nothing to check"};
  }
  try {
    script_run(input).check(checks);
    return std::nullopt;
  } catch (const located_fault& problem) {
    return problem.report;
  }
}

}  // namespace ktest::detail::match
