// The happens-before relation, as the threads of one block see it.
//
// A barrier of the whole block, or a sync of a whole warp, is stored as a single time. Only less regular
// synchronisation needs a table of pairs of lanes, or vector clocks.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <ktest/sim/tools/races/clocks.hpp>

namespace ktest::detail::sim::tools::races {

struct block_clocks {
  std::uint32_t rank = 0;
  std::uint32_t cluster_size = 1;
  unsigned warps_in_wave = 0;          // 0 unless they run in lockstep
  std::uint32_t near_keys = everyone;  // the keys of threads in one warp, or in one wave, differ by less
  moment now = 1;
  moment last_barrier = 0;
  moment last_published = 0;  // no vector clock holds a later access of this block's threads
  thread_clocks of_all;
  std::vector<warp_clocks> warps;
  std::uint32_t changed_warps = 0;  // a bit for each warp whose state differs from the block's
  bool has_clocks = false;          // whether any vector clock can order an access
  bool has_fenced = false;

  // A cache of lookups in the block's clock, indexed by a hash of the key. A copied tile is read over and over.
  mutable std::vector<std::pair<std::uint64_t, moment>> settled_writes;

  /// If the time overflows it stands still, and all later accesses count as ordered.
  KTEST_DETAIL_INLINE void tick() { now += now != UINT32_MAX ? 1 : 0; }

  [[nodiscard]] KTEST_DETAIL_INLINE warp_clocks& change(unsigned warp) {
    changed_warps |= 1U << warp;
    return warps[warp];
  }

  /// Whether the earlier access happens before the next access of this lane.
  [[nodiscard]] KTEST_DETAIL_INLINE bool orders(const access_record& earlier, unsigned earlier_lane, unsigned warp,
                                                unsigned lane) const {
    const std::uint64_t apart = earlier.key(earlier_lane) ^ thread_key(rank, warp, lane);
    if (apart < thread_key(1, 0, 0) && (apart == 0 || earlier.time <= last_barrier)) return true;
    const warp_clocks& own = warps[warp];
    if (apart < near_keys) {
      const lane_order& order = earlier.writes() ? own.accesses : own.reads;
      if (earlier.time <= order.of_all() || earlier.time <= order.of_pair(lane, earlier_lane)) return true;
    }
    if (apart < thread_key(1, 0, 0) && earlier.time > last_published) return false;
    return has_clocks && clocks_order(earlier, earlier_lane, own, lane);
  }

  [[nodiscard]] __attribute__((noinline)) bool clocks_order(const access_record& earlier, unsigned earlier_lane,
                                                            const warp_clocks& own, unsigned lane) const {
    const std::uint64_t key = earlier.key(earlier_lane);
    if (settled_writes.empty()) settled_writes.resize(512);
    std::pair<std::uint64_t, moment>& cached = settled_writes[key * 0x9E3779B97F4A7C15 >> 55];
    if (cached.first == key && cached.second >= earlier.time) return true;
    if (of_all.acquired.holds(earlier, earlier_lane)) {
      if (earlier.writes()) cached = {key, earlier.time};
      return true;
    }
    return own.of_all.acquired.holds(earlier, earlier_lane) ||
           (has_lane(own.has_own_clocks, static_cast<int>(lane)) &&
            own.of_lane[lane].acquired.holds(earlier, earlier_lane));
  }

  /// Whether `orders` gives the same answer for all pairs of different lanes.
  [[nodiscard]] KTEST_DETAIL_INLINE bool treats_lanes_alike(unsigned warp) const {
    return !has_clocks && !warps[warp].accesses.has_pairs() && !warps[warp].reads.has_pairs();
  }

  void acquire_for(unsigned warp, int lane, const happens_before& acquired) {
    change(warp).own_clocks(lane).acquired.join(acquired);
    has_clocks = true;
  }

  void acquire_for_warp(unsigned warp, const happens_before& acquired) {
    change(warp).of_all.acquired.join(acquired);
    has_clocks = true;
  }

  /// What the fences of a thread, and of those before it, have released.
  [[nodiscard]] __attribute__((noinline)) fenced_clocks fenced_by(unsigned warp, int lane) const {
    const warp_clocks& own = warps[warp];
    fenced_clocks result = of_all.fenced;
    result.join(own.of_all.fenced);
    if (has_lane(own.has_own_clocks, lane)) result.join(own.of_lane[lane].fenced);
    if (has_lane(own.last_fence.lanes, lane)) own.last_fence.add_to(result, lane_bit[lane]);
    return result;
  }

  /// What happens before every lane of a warp.
  [[nodiscard]] __attribute__((noinline)) happens_before before_warp(unsigned warp) const {
    const warp_clocks& own = warps[warp];
    happens_before near;
    near.accesses.raise(thread_key(rank, everyone, everyone), last_barrier);
    const auto add_warp = [&](unsigned index) {
      if (own.accesses.of_all() != 0) near.accesses.raise(thread_key(rank, index, everyone), own.accesses.of_all());
      if (own.reads.of_all() > own.accesses.of_all())
        near.reads.raise(thread_key(rank, index, everyone), own.reads.of_all());
    };
    add_warp(warp);
    if (warps_in_wave > 1) add_warp(warp ^ 1);
    near.join(own.of_all.acquired);
    near.join(of_all.acquired);
    return near;
  }

  /// All that happens before a thread, including its own accesses so far. The caller must then call `tick`.
  [[nodiscard]] __attribute__((noinline)) happens_before before_thread(unsigned warp, int lane) {
    last_published = now;
    const warp_clocks& own = warps[warp];
    happens_before near;
    near.accesses.raise(thread_key(rank, warp, static_cast<unsigned>(lane)), now);
    for (unsigned other = 0; own.reads.has_pairs() && other < warp_size; ++other)
      near.reads.raise(thread_key(rank, warp, other), own.reads.of_pair(static_cast<unsigned>(lane), other));
    for (unsigned other = 0; own.accesses.has_pairs() && other < warp_size; ++other)
      near.accesses.raise(thread_key(rank, warp, other), own.accesses.of_pair(static_cast<unsigned>(lane), other));
    near.join(before_warp(warp));
    if (has_lane(own.has_own_clocks, lane)) near.join(own.of_lane[lane].acquired);
    return near;
  }
};

}  // namespace ktest::detail::sim::tools::races
