// What the blocks of a cluster share, and the happens-before edges from its barrier.
#pragma once

#include <cstdint>

#include <ktest/sim/tools/races/copy_order.hpp>
#include <ktest/sim/tools/races/release_chains.hpp>

namespace ktest::detail::sim::tools::races {

struct cluster_history {
  mbarrier_table mbarriers{};
  released_places released{};
  // Of its barrier.
  thread_clocks arrived{};
  thread_clocks completed{};
  std::uint64_t phases = 0;  // that are complete

  void clear() {
    if (!mbarriers.empty()) mbarriers.clear();
    released.clear();
    if (!arrived.acquired.accesses.is_empty()) arrived.forget();
    if (phases != 0) completed.forget();
    phases = 0;
  }

  /// For warps that arrive with a release, or that have exited.
  __attribute__((noinline)) void release(block_clocks& clocks, std::uint32_t warps) {
    for (const int index : lanes_of{warps}) {
      const auto warp = static_cast<unsigned>(index);
      arrived.acquired.join(clocks.before_warp(warp));
      clocks.warps[warp].gather(arrived, all_lanes);
      arrived.fenced.join(clocks.warps[warp].of_all.fenced);
      arrived.acquired.accesses.raise(thread_key(clocks.rank, warp, everyone), clocks.now);
    }
    arrived.fenced.join(clocks.of_all.fenced);
    clocks.last_published = clocks.now;
    clocks.tick();
  }

  void complete_phase() {
    completed = arrived;
    ++phases;
  }

  void acquire(block_clocks& clocks, unsigned warp) const {
    clocks.change(warp).of_all.join(completed);
    clocks.has_clocks = true;
  }
};

}  // namespace ktest::detail::sim::tools::races
