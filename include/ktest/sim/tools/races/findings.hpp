// Collects the facts of a race, the first time that a launch has it.
#pragma once

#include <cstddef>
#include <string>

#include <ktest/sim/tools/races/conflict.hpp>
#include <ktest/sim/tools/report/finding_counts.hpp>
#include <ktest/sim/tools/report/site_record.hpp>

namespace ktest::detail::sim::tools::races {

using namespace model;

/// The record has the later site, and then the earlier one if there is one.
[[nodiscard]] inline finding race_finding(const address_space& memory, const report::site_record& record,
                                          const conflict& seen) {
  finding found{finding_kind::data_race, "", "", record.kernel};
  for (std::size_t index = 0; index < record.backtraces.size(); ++index) {
    const conflict::side& side = seen.sides[index];
    found.accesses.push_back({side.block, side.thread, record.backtraces[index], side.action});
  }
  found.place = record.place_at(memory, seen.address);
  found.advice = seen.missing;
  return found;
}

void add_race(const grid_state& grid, report::pending_findings& found, const conflict& seen, site_number later,
              site_number earlier) {
  found.add(race_finding(grid.device.memory, report::record_sites(grid, later, earlier), seen));
}

void add_untimely_access(const grid_state& grid, report::pending_findings& found, const conflict& seen,
                         site_number site) {
  finding result = race_finding(grid.device.memory, report::record_sites(grid, site, 0), seen);
  result.summary = std::string(seen.sides.front().action) + " in the shared memory of a group that may " +
                   (seen.missing == set_of(remedy::wait_for_start) ? "not have started" : "have exited");
  found.add(result);
}

}  // namespace ktest::detail::sim::tools::races
