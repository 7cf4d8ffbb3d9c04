// The message of a failed check: what went wrong, and an excerpt of the text with line numbers.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/match/characters.hpp>
#include <ktest/match/error.hpp>
#include <ktest/match/locator.hpp>
#include <ktest/match/nearest.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::match {

/// A note beside the line that holds this position of the input.
struct annotation {
  std::size_t place;
  std::string note;
};

using annotation_list = support::stable_list<annotation>;

/// 1-based. The position after a final line break belongs to the last line.
[[nodiscard]] inline std::size_t line_number(std::string_view input, std::size_t place) {
  return support::line_at(input, std::min(place, input.size() - 1));
}

/// The annotated lines and their neighbours, numbered.
[[nodiscard]] inline std::string excerpt(std::string_view input, const annotation_list& annotations) {
  constexpr std::size_t context = 2;
  std::vector<std::size_t> marked;
  std::size_t last = 0;
  for (const annotation& next : annotations) {
    marked.push_back(line_number(input, next.place));
    last = std::max(last, marked.back() + context);
  }
  const std::size_t width = std::to_string(last).size() + 2;

  std::string result;
  std::size_t shown = 0;
  for (std::size_t number = 1, start = 0; number <= last && start < input.size(); ++number) {
    const span line{start, std::min(input.find('\n', start), input.size())};
    start = line.end + 1;
    bool near = false;
    std::string notes;
    std::size_t column = 0;
    for (std::size_t index = 0; index < annotations.size(); ++index) {
      near |= number + context >= marked[index] && number <= marked[index] + context;
      if (marked[index] != number) continue;
      notes.append(notes.empty() ? "   <- " : "; ").append(annotations[index].note);
      column = annotations[index].place - line.begin;
    }
    if (!near) continue;
    if (shown != 0 && shown + 1 != number) result.append(width - 3, ' ').append("...\n");
    shown = number;
    const std::string label = std::to_string(number);
    result.append(width - label.size(), ' ').append(label).append(line.begin == line.end ? " |" : " | ");
    result.append(clipped(slice(input, line), column)).append(notes).append("\n");
  }
  return result;
}

/// The message about the locator's last search. There must be at least one annotation.
[[nodiscard]] inline std::string report(const locator& search, const std::string& headline,
                                        const annotation_list& annotations) {
  const std::string code = search.input().empty() ? "the text is empty\n" : excerpt(search.input(), annotations);
  return std::string(support::trim(headline + '\n' + code + search.describe_values()));
}

/// The message when the locator's last search, in this region, found nothing.
[[nodiscard]] inline std::string report_missing(locator& search, span region, const std::string& headline) {
  annotation_list annotations;
  const std::string_view input = search.input();
  const std::optional<std::size_t> nearest = nearest_place(search.literals(), input, region);
  if (region.begin > 0 || (annotations.empty() && !nearest)) annotations.add({region.begin, "the search starts here"});
  if (nearest) annotations.add({*nearest, "nearest match"});
  if (region.end < input.size()) annotations.add({region.end, "the search ends here, with the next label"});

  // A match outside the region usually means that the directives are in the wrong order.
  const span whole{0, input.size()};
  if (region.end - region.begin < input.size()) {
    const std::optional<span> first = search.find(whole);
    if (first && first->begin < region.begin) annotations.add({first->begin, "a match, but too early"});
    if (first && first->end > region.end) annotations.add({first->begin, "a match, but too late"});
  }
  return report(search, headline, annotations);
}

}  // namespace ktest::detail::match
