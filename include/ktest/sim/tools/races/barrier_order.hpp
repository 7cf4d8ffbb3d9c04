// The happens-before edges from barriers, __syncwarp, shuffles and votes.
#pragma once

#include <cstdint>

#include <ktest/sim/model/wave.hpp>
#include <ktest/sim/tools/races/block_clocks.hpp>

namespace ktest::detail::sim::tools::races {

/// Joins the clocks of lanes that synchronise. A shuffle does not order the lanes' own writes, but it does pass on what
/// one lane has acquired. The multi-warp tiles of cooperative groups rely on that.
__attribute__((noinline)) inline void share_among_lanes(warp_clocks& own, lane_mask lanes, bool is_whole,
                                                        bool orders_writes) {
  thread_clocks pooled;
  if (orders_writes) own.gather(pooled, lanes);
  for (const int lane : lanes_of{orders_writes ? 0 : lanes & own.has_own_clocks})
    pooled.acquired.join(own.of_lane[lane].acquired);
  if (!is_whole) {
    for (const int lane : lanes_of{lanes}) own.own_clocks(lane).join(pooled);
    return;
  }
  own.of_all.join(pooled);
  own.unshared = 0;
  if (orders_writes) own.forget_lanes();
}

/// At a warp-level sync. Exited lanes count as having arrived, if the mask names them.
inline void order_lanes(block_clocks& clocks, const warp_state& warp, const instruction& at, lane_mask present) {
  warp_clocks& own = clocks.change(warp.index);
  const bool orders_writes = at.memory.order != ordering::weak;
  while (present != 0) {
    const int first = first_lane(present);
    const lane_mask named =
        at.control == control_flow::warp_sync ? warp.member_masks[first] | lane_bit[first] : all_lanes;
    const lane_mask lanes = named & (present | ~warp.live);
    const bool is_whole = (warp.launched & ~lanes) == 0;
    is_whole ? own.reads.sync_all(clocks.now) : own.reads.sync_some(lanes, clocks.now);
    if (orders_writes) is_whole ? own.accesses.sync_all(clocks.now) : own.accesses.sync_some(lanes, clocks.now);
    if ((lanes & (orders_writes ? own.has_own_clocks | own.last_fence.lanes : own.unshared)) != 0)
      share_among_lanes(own, lanes, is_whole, orders_writes);
    present &= ~lanes;
  }
  clocks.tick();
}

/// At a wave barrier, a fence or an exchange between the lanes of a wave. A wave has one program counter, so this
/// orders its inactive lanes too.
__attribute__((noinline)) inline void order_wave(block_clocks& clocks, const wave& whole, bool orders_writes) {
  bool has_news = false;
  for (const warp_state& each : whole) {
    warp_clocks& own = clocks.change(each.index);
    own.reads.sync_all(clocks.now);
    if (orders_writes) own.accesses.sync_all(clocks.now);
    has_news |= (orders_writes ? own.has_own_clocks | own.last_fence.lanes : own.unshared) != 0;
  }
  clocks.tick();
  if (!has_news) return;
  thread_clocks pooled;
  for (const warp_state& each : whole) {
    share_among_lanes(clocks.warps[each.index], all_lanes, true, orders_writes);
    pooled.join(clocks.warps[each.index].of_all);
  }
  for (const warp_state& each : whole) clocks.warps[each.index].of_all = pooled;
}

/// Adds these warps' clocks to a barrier that is not simply one of the whole block.
__attribute__((noinline)) inline void release_to_barrier(block_clocks& clocks, std::uint32_t warps,
                                                         thread_clocks& into) {
  for (const int index : lanes_of{warps}) {
    const warp_clocks& own = clocks.warps[static_cast<unsigned>(index)];
    into.join(own.of_all);
    own.gather(into, all_lanes);
    into.acquired.accesses.raise(thread_key(clocks.rank, static_cast<unsigned>(index), everyone), clocks.now);
  }
  clocks.last_published = clocks.now;
  clocks.tick();
}

/// `released` has the clocks of the warps that used bar.arrive and went on.
__attribute__((noinline)) inline void order_some_warps(block_clocks& clocks, std::uint32_t waiting,
                                                       std::uint32_t exited, thread_clocks& released) {
  release_to_barrier(clocks, waiting | exited, released);
  for (const int index : lanes_of{waiting}) clocks.change(static_cast<unsigned>(index)).of_all.join(released);
  clocks.has_clocks = true;
  released.forget();
}

inline void order_whole_block(block_clocks& clocks) {
  for (const int index : lanes_of{clocks.changed_warps}) {
    warp_clocks& own = clocks.warps[static_cast<unsigned>(index)];
    own.accesses.sync_all(0);
    own.reads.sync_all(0);
    if (!clocks.has_clocks && !clocks.has_fenced) continue;
    clocks.of_all.join(own.of_all);
    own.gather(clocks.of_all, all_lanes);
    own.forget_clocks();
  }
  clocks.changed_warps = 0;
  clocks.last_barrier = clocks.now;
  clocks.tick();
}

}  // namespace ktest::detail::sim::tools::races
