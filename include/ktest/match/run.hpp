// Runs directives on a text, by FileCheck's rules.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/match/characters.hpp>
#include <ktest/match/error.hpp>
#include <ktest/match/locator.hpp>
#include <ktest/match/parse.hpp>
#include <ktest/match/report.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::match {

/// As in FileCheck, CR, LF, CRLF and LFCR each count as one.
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

class script_run {
 public:
  script_run(const parsed_directives& steps, std::string_view input) : steps_(steps), input_(canonical(input)) {
    for (const std::string& name : steps.initial_values.index().names())
      values_.find_or_add(name, *steps.initial_values.find(name));
  }

  /// Throws a `diagnostic` for the first directive that fails.
  void run() {
    const std::size_t count = steps_.order.size();
    for (std::size_t step = 0, start = 0; step < count;) {
      // The label is found first, and the directives before it match only up to there.
      const std::size_t label = steps_.next_label(step);
      span region{start, input_.size()};
      if (label < count)
        at_directive(steps_[label].where, [&] { region.end = find_in_order(steps_[label], region).end; });
      start = region.end;
      for (; step <= label && step < count; step = steps_.end_of_group(step)) region.begin = check_group(step, region);
    }
  }

 private:
  /// Matches the group's positive directives, then searches the gap before them for its -NOTs. Returns where the next
  /// group starts.
  std::size_t check_group(std::size_t group, span region) {
    std::vector<span> matches;  // sorted by position
    const std::size_t positives = steps_.end_of_nots(group);
    for (std::size_t step = positives, end = steps_.end_of_group(group); step < end; ++step) {
      const directive& next = steps_[step];
      at_directive(next.where, [&] {
        if (next.what == directive::kind::unordered) return add_unordered(next, region, matches);
        matches.insert(matches.end(), find_in_order(next, region));
      });
    }
    const span gap{region.begin, matches.empty() ? region.end : matches.front().begin};
    for (std::size_t step = group; step < positives; ++step)
      at_directive(steps_[step].where, [&] { exclude(steps_[step], gap); });
    return matches.empty() ? region.end : matches.back().end;
  }

  [[nodiscard]] static std::string report_two(const locator& search, const std::string& headline, annotation first,
                                              annotation second) {
    annotation_list both;
    both.add(std::move(first));
    both.add(std::move(second));
    return report(search, headline, both);
  }

  static std::string no_match_for(const directive& wanted) {
    return wanted.what == directive::kind::empty ? "no empty line follows"
                                                 : "no match for " + quote(wanted.wanted.source);
  }

  /// For -COUNT-n, the result runs from the start of the first match to the end of the last.
  span find_in_order(const directive& next, span region) {
    locator search(next.wanted, input_, values_);
    span whole{nowhere, region.begin};
    for (int count = 0; count < next.count; ++count) {
      const span rest{whole.end, region.end};
      const std::optional<span> found = search.find(rest);
      if (!found && count == 0) throw check_error(report_missing(search, rest, no_match_for(next)));
      if (!found) {
        const std::string headline = "only " + std::to_string(count) + " of " + std::to_string(next.count) +
                                     " matches for " + quote(next.wanted.source);
        throw check_error(
            report_two(search, headline, {whole.begin, "the first match"}, {whole.end, "none after this"}));
      }
      whole = {std::min(whole.begin, found->begin), found->end};
    }
    if (next.what == directive::kind::empty) whole.begin = whole.end;  // the match includes the line break before it
    if (next.is_relative()) require_line(next, search, {region.begin, whole.begin});
    return whole;
  }

  void require_line(const directive& next, const locator& search, span gap) const {
    const std::size_t distance = count_line_breaks(slice(input_, gap));
    const bool same = next.what == directive::kind::same;
    if (distance == (same ? 0 : 1)) return;
    const std::string what = next.what == directive::kind::empty ? "the first empty line"
                                                                 : "the first match for " + quote(next.wanted.source);
    const std::string actual = distance == 0 ? "on the same line as" : support::counted(distance, "line") + " after";
    throw check_error(report_two(
        search, what + " is " + actual + " the previous match, not on the " + (same ? "same" : "next") + " line",
        {gap.begin, "the previous match ends here"}, {gap.end, "found here"}));
  }

  /// Adds the first match that overlaps no other match of its -DAG group.
  void add_unordered(const directive& next, span region, std::vector<span>& group) {
    locator search(next.wanted, input_, values_);
    annotation_list taken;
    auto later = group.begin();
    for (span rest = region; const std::optional<span> found = search.find(rest); rest.begin = later++->end) {
      later = std::partition_point(later, group.end(), [&](span other) { return other.end <= found->begin; });
      if (later == group.end() || found->end <= later->begin) {
        group.insert(later, *found);
        return;
      }
      if (taken.size() < 3) taken.add({found->begin, "a match, but another -DAG has taken it"});
    }
    if (taken.empty()) throw check_error(report_missing(search, region, no_match_for(next)));
    throw check_error(report(search, no_match_for(next) + " is left", taken));
  }

  void exclude(const directive& next, span gap) {
    locator search(next.wanted, input_, values_);
    if (const std::optional<span> found = search.find(gap)) {
      annotation_list notes;
      notes.add({found->begin, "found here"});
      throw check_error(report(search, "found " + quote(next.wanted.source) + ", which must not be there", notes));
    }
  }

  const parsed_directives& steps_;
  std::string input_;
  variable_values values_;
};

}  // namespace ktest::detail::match
