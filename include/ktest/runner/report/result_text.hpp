// A test's result as text. Every reporter shows this same text.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/runner/format/escape.hpp>
#include <ktest/runner/format/place_text.hpp>
#include <ktest/runner/report/result.hpp>
#include <ktest/support/number.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::runner::report {

[[nodiscard]] inline std::string_view status_word(test_status status) {
  switch (status) {
    case test_status::passed: return "PASSED ";
    case test_status::failed: return "FAILED ";
    default: return "SKIPPED";
  }
}

[[nodiscard]] inline std::string totals_line(const run_summary& totals) {
  return "ktest: " + std::to_string(totals.passed) + " passed, " + std::to_string(totals.failed) + " failed, " +
         std::to_string(totals.skipped) + " skipped";
}

/// Each line about the whole run, after `prefix` and "ktest: ".
[[nodiscard]] inline std::string run_lines(const std::vector<std::string>& lines, const std::string& prefix = "") {
  std::string text;
  for (const std::string& line : lines) text += prefix + "ktest: " + format::printable(line) + "\n";
  return text;
}

/// As doctest's --duration prints it.
[[nodiscard]] inline std::string duration_line(const test_result& result) {
  return support::fixed_text(result.seconds, 6) + " s: " + format::printable(result.name) + "\n";
}

[[nodiscard]] inline std::string heading_line(const core::failure& failure) {
  if (failure.line == 0) return failure.heading;
  return format::place_text({failure.file.c_str(), failure.line}) + ": " + failure.heading;
}

[[nodiscard]] inline std::string coloured_map(std::string_view map) {
  const char* const colours[] = {"\033[32m", "\033[1;33m", "\033[1;31m"};
  const std::string_view symbols = core::map_symbols;
  std::string text;
  for (std::size_t at = 0, end = 0; at < map.size(); at = end) {
    end = std::min(map.find_first_not_of(map[at], at), map.size());
    const std::size_t symbol = symbols.find(map[at]);
    const bool is_cell = symbol != std::string_view::npos;
    text.append(is_cell ? colours[symbol] : "").append(map.substr(at, end - at)).append(is_cell ? "\033[0m" : "");
  }
  return text;
}

[[nodiscard]] inline std::string failure_text(const merged_failure& merged, bool among_others, bool has_colour) {
  std::vector<std::string> place;
  place.reserve(merged.inside.size() + 1);
  for (const iteration& each : merged.inside) place.push_back(values_text(each, {each.value}));
  if (!merged.first.thread.empty()) place.push_back(merged.first.thread);

  std::string below = format::printable(support::trim_end(merged.first.detail), "\n\t");
  const std::string map = format::printable(support::trim_end(merged.first.map), "\n");
  if (!map.empty()) below += "\n" + (has_colour ? coloured_map(map) : map);
  if (!place.empty()) {
    const bool beside = below.size() <= 40 && !support::contains(below, "\n");
    below += (below.empty() ? ""
              : beside      ? "   "
                            : "\n") +
             format::printable("at " + support::join(place, ", "), "\n\t");
  }
  // The summary below the failures lists the group sizes of all of them, which is enough if there is only one.
  const std::vector<std::string>& sizes = merged.group_sizes;
  if (among_others && sizes.size() > 1) {
    below += "\nalso at " + values_text({iteration::kind::group, "", ""}, {sizes.begin() + 1, sizes.end()});
  }
  if (merged.count > std::max<std::size_t>(sizes.size(), 1)) {
    below += (below.empty() ? "failed " : "\nfailed ") + std::to_string(merged.count) + " times in all";
  }
  return format::printable(heading_line(merged.first)) + "\n" + support::indent(below, "  ");
}

/// Everything below a test's heading, indented and safe to print.
[[nodiscard]] inline std::string result_text(const test_result& result, bool has_colour = false) {
  const bool is_skipped = result.status == test_status::skipped;
  std::string failures = is_skipped ? format::printable(result.skip_reason, "\n\t") + "\n" : "";
  for (const merged_failure& failure : result.failures)
    failures += failure_text(failure, result.failures.size() > 1, has_colour);
  std::string text = result.loops;
  for (const std::string& note : result.notes) {
    if (!is_skipped || !support::contains(result.skip_reason, note)) text += support::indent(note, "");
  }
  for (const core::listing& listing : result.listings)
    text += listing.title + ":\n" + support::indent(listing.text, "  ");
  if (!result.output.empty()) text += "output:\n" + support::indent(result.output, "| ");
  if (!result.replay.empty()) text += "again: " + result.replay + "\n";
  return support::indent(failures + format::printable(text, "\n\t"), "  ");
}

}  // namespace ktest::detail::runner::report
