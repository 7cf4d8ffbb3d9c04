// The happens-before edges from wgmma.wait_group. It covers the products of all four warps of a warpgroup, so one
// thread can release a buffer for all. It also covers their earlier plain reads, since those load the registers
// of A, but none of their writes.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include <ktest/sim/model/events.hpp>
#include <ktest/sim/tools/races/block_clocks.hpp>

namespace ktest::detail::sim::tools::races {

/// The state of one block.
class wgmma_order {
 public:
  void clear() { commits_.clear(); }

  __attribute__((noinline)) void take(block_clocks& clocks, const events::wgmma_order& event, bool is_strict) {
    const unsigned warp = event.now.warp->index;
    commits_.resize(clocks.warps.size());
    if (event.what == events::wgmma_order::kind::commit) {
      commits_[warp].push_back(clocks.now);
      clocks.last_published = clocks.now;
      clocks.tick();
    } else if (event.what == events::wgmma_order::kind::wait) {
      happens_before done;
      for (unsigned index = 0; index < warps_in_warpgroup; ++index) {
        const unsigned other = warp / warps_in_warpgroup * warps_in_warpgroup + index;
        const moment committed = commits_[other][event.complete - 1];
        done.accesses.raise(thread_key(clocks.rank, other, everyone, agents::wgmma), committed);
        if (!is_strict) done.reads.raise(thread_key(clocks.rank, other, everyone), committed);
      }
      clocks.acquire_for_warp(warp, done);
    }
  }

 private:
  std::vector<std::vector<moment>> commits_;  // of each warp
};

}  // namespace ktest::detail::sim::tools::races
