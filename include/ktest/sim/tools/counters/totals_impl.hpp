// Sums a launch's counts by source line, and words them.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include <ktest/sim/model/source_name.hpp>
#include <ktest/sim/tools/counters/totals.hpp>
#include <ktest/sim/tools/report/source_places.hpp>
#include <ktest/support/number.hpp>
#include <ktest/support/path.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::tools::counters {

[[nodiscard]] inline double used_fraction(const access_counts& counts) {
  return static_cast<double>(counts.actual - counts.excess) / static_cast<double>(counts.actual);
}

[[nodiscard]] inline std::string percent_text(double fraction) {
  return support::rounded_text(100 * fraction, 3) + "%";
}

[[nodiscard]] inline std::string cost_text(std::uint64_t actual, std::uint64_t excess, bool is_shared) {
  return std::to_string(actual) + (is_shared ? " pass" : " sector") +
         (actual == 1 ? ""
          : is_shared ? "es"
                      : "s") +
         (excess > 0 ? ", where " + std::to_string(actual - excess) + " would do" : "");
}

[[nodiscard]] inline std::string counts_text(const access_counts& counts, bool is_shared) {
  return std::to_string(counts.requests) +
         (counts.requests == 1 ? " access of a warp takes " : " accesses of warps take ") +
         cost_text(counts.actual, counts.excess, is_shared);
}

line_totals::line& line_totals::find(std::vector<line>& lines, const line& wanted) {
  const auto key = [](const line& each) { return std::tie(each.file, each.number, each.is_shared); };
  auto at = lines.begin();
  while (at != lines.end() && key(*at) < key(wanted)) ++at;
  if (at != lines.end() && key(*at) == key(wanted)) return *at;
  return *lines.insert(at, {wanted.file, wanted.number, wanted.is_shared});
}

void line_totals::add_launch(const grid_state& grid, const std::vector<site_counts>& sites,
                             report::pending_findings& found) {
  const site_table& table = site_table::of(grid.kernel);
  std::vector<line> launch;
  for (const site_counts& each : sites) {
    if (each.counts.requests == 0) continue;
    const backtrace trace = table.backtrace_of(each.site);
    const report::entry_list users = report::users_lines(trace, {});
    const std::string statement = source_name(trace.entries.front().function) + ", PTX statement";
    line& own = find(launch, users.empty() ? line{statement, trace.statement_index, each.is_shared}
                                           : line{users[0]->file, users[0]->line, each.is_shared});
    own.counts += each.counts;
    if (own.worst == nullptr || each.counts.excess > own.worst->counts.excess) own.worst = &each;
  }

  const core::simulator_options& wanted = grid.settings.options;
  for (const line& each : launch) {
    if (wanted.counts_accesses) find(lines_, each).counts += each.counts;
    const double used = used_fraction(each.counts);
    if (each.is_shared ? !wanted.forbids_bank_conflicts || each.counts.excess == 0 : used >= wanted.least_coalescing)
      continue;
    const costly_access& first = each.worst->first;
    finding result{each.is_shared ? finding_kind::bank_conflict : finding_kind::uncoalesced, "", "",
                   std::string(grid.kernel.name)};
    result.summary = std::string(first.writes ? "a write of " : "a read of ") + support::counted(first.bytes, "byte") +
                     " for each lane takes " + cost_text(first.actual, first.excess, each.is_shared);
    result.detail = "on this line " + counts_text(each.counts, each.is_shared) + "\n";
    result.detail +=
        each.is_shared
            ? "lanes that need different words of one bank wait for each other: pad the rows, or swizzle the columns\n"
            : "so it uses " + percent_text(used) + " of them, and " + percent_text(wanted.least_coalescing) +
                  " is required: let neighbouring lanes access neighbouring, aligned addresses\n";
    result.accesses.push_back({first.block, first.thread, table.backtrace_of(each.worst->site)});
    result.place = first.place;
    // The groups at the edges need not be typical, and a share is taken over all.
    result.follows_from_left_out_blocks = !each.is_shared && leaves_blocks_out(grid);
    found.add(result);
  }
}

std::string line_totals::take_text() {
  std::string text;
  for (const line& each : lines_) {
    const bool is_statement = support::ends_with(each.file, " statement");
    text += (is_statement ? each.file + " " : support::file_name(each.file) + ":") + std::to_string(each.number) +
            (each.is_shared ? ": shared: " : ": global: ") + counts_text(each.counts, each.is_shared);
    text += !each.is_shared           ? " (" + percent_text(used_fraction(each.counts)) + " used)\n"
            : each.counts.excess == 0 ? " (no bank conflict)\n"
                                      : " (bank conflicts)\n";
  }
  lines_.clear();
  return text;
}

}  // namespace ktest::detail::sim::tools::counters
