// Collects the facts of a barrier misuse, the first time that a launch has it.
#pragma once

#include <string>

#include <ktest/sim/tools/sync/tool.hpp>

namespace ktest::detail::sim::tools::sync {

void checker::add_finding(const party& one, const party& other, const char* summary, const char* detail) {
  finding found{finding_kind::barrier_misuse, summary, detail, std::string(grid_.kernel.name)};
  for (const party& each : {one, other})
    found.accesses.push_back(action_of(each.warp, first_lane(each.lanes.lanes), *each.lanes.frame, *each.lanes.pc));
  found_.add(found);
}

}  // namespace ktest::detail::sim::tools::sync
