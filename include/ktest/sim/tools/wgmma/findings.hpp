// Collects the facts of a misuse of wgmma, the first time that a launch has it.
#pragma once

#include <string>

#include <ktest/sim/tools/wgmma/tool.hpp>

namespace ktest::detail::sim::tools::wgmma {

void add_finding(report::pending_findings& found, mistake what, const step& now, const instruction& product) {
  static constexpr const char* texts[][2] = {
      {"wgmma.mma_async comes before any wgmma.fence",
       "missing: a wgmma.fence before a warpgroup's first product, and after other instructions have used its "
       "registers\n"},
      {"an accumulator is read while its wgmma is in flight",
       "missing: a wgmma.commit_group, and a wgmma.wait_group that covers that group\n"},
      {"a register of A is overwritten while its wgmma is in flight",
       "missing: a wgmma.commit_group, and a wgmma.wait_group that covers that group\n"},
  };
  const auto& [summary, detail] = texts[static_cast<int>(what)];
  const warp_state& warp = *now.warp;
  finding made{finding_kind::barrier_misuse, summary, detail, std::string(warp.grid->kernel.name)};
  for (const instruction* const each : {now.instruction, &product})
    made.accesses.push_back(action_of(warp, first_lane(now.active), *warp.frame, *each));
  found.add(made);
}

}  // namespace ktest::detail::sim::tools::wgmma
