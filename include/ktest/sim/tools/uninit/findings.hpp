// Collects the facts about an undefined value, the first time that a launch produces or uses it.
#pragma once

#include <cstdint>
#include <string>

#include <ktest/sim/tools/races/findings.hpp>
#include <ktest/sim/tools/uninit/origins.hpp>

namespace ktest::detail::sim::tools::uninit {

origin_table::origin_table() : records_(anonymous + 1) {}
origin_table::~origin_table() = default;

std::uint32_t origin_table::add_record(const grid_state& grid, origin_record::cause why, site_number first,
                                       site_number second) {
  if (records_.size() == origin::most_records) return 0;
  records_.push_back({why, report::record_sites(grid, first, second), grid.kernel.serial});
  return static_cast<std::uint32_t>(records_.size() - 1);
}

void origin_table::report_use(report::pending_findings& found, const step& now, int lane, origin from,
                              value_use use) const {
  const grid_state& grid = *now.warp->grid;
  const origin_record& record = records_[from.record];
  const thread_action user = action_of(*now.warp, lane, *now.warp->frame, *now.instruction);
  finding result{finding_kind::uninitialised, "", "", std::string(grid.kernel.name)};
  if (record.why == origin_record::cause::race) {
    result = races::race_finding(grid.device.memory, record.sites, conflicts_[from.place]);
    result.user = user;
    result.user_kernel = grid.kernel.name;
  } else {
    result.accesses.push_back(user);
    for (const backtrace& source : record.sites.backtraces) result.accesses.push_back({{}, {}, source});
  }
  if (record.why == origin_record::cause::unwritten)
    result.place = record.sites.place_at(grid.device.memory, from.place);
  if (record.why == origin_record::cause::unset_variable) {
    const unset_value value = unset_value::of(from);
    result.unset_space = value.is_local ? "local memory" : "a register";
    if (record.kernel_serial == grid.kernel.serial)
      result.accesses.push_back({{}, {}, site_table::of(grid.kernel).backtrace_of(value.site)});
  }
  if (record.why == origin_record::cause::shuffle) {
    result.why_missing = static_cast<missing_lane>(from.place / most_shuffled_lanes);
    result.source_lane = static_cast<int>(from.place % most_shuffled_lanes);
  }
  result.use = use;
  found.add(result);
}

void origin_table::report_read_by_host(report::pending_findings& found, const address_space& memory,
                                       origin from) const {
  finding result = races::race_finding(memory, records_[from.record].sites, conflicts_[from.place]);
  result.use = value_use::read_by_host;
  found.add(result);
}

}  // namespace ktest::detail::sim::tools::uninit
