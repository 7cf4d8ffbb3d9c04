// The barrier of a cluster. A warp arrives and goes on, and later waits until all live warps have arrived.
#pragma once

#include <memory>
#include <utility>

#include <ktest/sim/execution/paths.hpp>

namespace ktest::detail::sim::execution {

inline void pass_cluster_barrier(warp_state& warp) {
  announce(*warp.grid, events::cluster_wait{warp});
  warp.block->cluster_passes &= ~(1U << warp.index);
  warp.is_at_barrier = false;
  for (path& each : warp.paths) release(warp, each);
}

/// Call it after a warp has arrived or exited.
inline void complete_if_all_arrived(grid_state& grid, cluster_state& cluster) {
  if (!cluster.has_arrivals) return;
  for (const std::unique_ptr<block_state>& block : cluster.blocks) {
    if ((block->live_warps & ~block->cluster_arrivals) != 0) return;
  }
  announce(grid, events::cluster_release{cluster});
  cluster.has_arrivals = false;
  for (const std::unique_ptr<block_state>& block : cluster.blocks) {
    block->cluster_passes = std::exchange(block->cluster_arrivals, 0);
    for (const int index : lanes_of{block->live_warps}) {
      warp_state& warp = block->warps[static_cast<unsigned>(index)];
      if (warp.is_at_barrier && is_cluster_wait(warp.paths.front())) pass_cluster_barrier(warp);
    }
  }
}

/// Lets the warp arrive or wait, if all its live lanes are about to. Call it after lanes have reached barrier.cluster
/// or exited.
inline void use_cluster_barrier_if_complete(warp_state& warp) {
  if (warp.is_at_barrier) return;
  const bool waits = is_cluster_wait(warp.paths.front());
  for (const path& each : warp.paths) {
    if (each.state != path::status::at_cluster_barrier || is_cluster_wait(each) != waits) return;
  }
  block_state& block = *warp.block;
  if (waits) {
    warp.is_at_barrier = true;
    if ((block.cluster_passes >> warp.index & 1) != 0) pass_cluster_barrier(warp);
    return;
  }
  announce(*warp.grid, events::cluster_arrival{warp});
  block.cluster_arrivals |= 1U << warp.index;
  block.cluster_passes &= ~(1U << warp.index);
  block.cluster->has_arrivals = true;
  for (path& each : warp.paths) release(warp, each);
  complete_if_all_arrived(*warp.grid, *block.cluster);
}

}  // namespace ktest::detail::sim::execution
