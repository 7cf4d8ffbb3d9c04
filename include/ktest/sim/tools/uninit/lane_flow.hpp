// Propagates taint between lanes, through shuffles, votes, barriers and matrix instructions.
#pragma once

#include <cstddef>
#include <vector>

#include <ktest/sim/tools/uninit/launch_taint.hpp>

namespace ktest::detail::sim::tools::uninit {

/// The lanes that shuffled from a lane which took no part.
[[nodiscard]] inline lane_mask lanes_without_source(const events::warp_exchange& shuffle) {
  const warp_state& warp = *shuffle.now.warp;
  lane_mask in_every_mask = warp.synced_lanes;
  for (const lane_mask each : warp.member_masks) in_every_mask &= each;
  if (in_every_mask == all_lanes) return 0;
  lane_mask absent = 0;
  for (const int lane : lanes_of{shuffle.in_range & shuffle.now.active}) {
    if (!has_lane(warp.member_masks[lane] & warp.synced_lanes, shuffle.sources[lane])) absent |= lane_bit[lane];
  }
  return absent;
}

__attribute__((noinline)) inline void follow_shuffle(launch_taint& state, const events::warp_exchange& shuffle,
                                                     lane_mask absent) {
  constexpr int result = 4;
  const step& now = shuffle.now;
  const warp_state& warp = *now.warp;
  const warp_taint& values = state.of(warp);
  for (const int lane : lanes_of{now.active}) {
    const int source = shuffle.sources[lane];
    if (!has_lane(absent, lane)) {
      if (has_lane(values.tainted_in_sync, source)) state.set(now, result, lane, values.sync_values[source]);
    } else if (state.grid.settings.wanted.uninit) {
      const missing_lane why = !has_lane(warp.launched, source)             ? missing_lane::never_launched
                               : !has_lane(warp.member_masks[lane], source) ? missing_lane::not_in_mask
                                                                            : missing_lane::exited;
      state.set(now, result, lane,
                {0xFFFFFFFF, state.origin_here(now, origin_record::cause::shuffle, shuffle_place(why, source))});
    }
  }
}

/// A vote, a match or a reduction. Each bit of a ballot comes from one lane, and any other result from all members.
__attribute__((noinline)) inline void follow_collective(launch_taint& state, const step& now, bool is_ballot) {
  const warp_taint& values = state.of(*now.warp);
  for (const int lane : lanes_of{now.active}) {
    const lane_mask tainted = values.tainted_in_sync & now.warp->member_masks[lane];
    if (tainted == 0) continue;
    taint result = computed_from(values.sync_values[first_lane(tainted)].from);
    if (is_ballot) result.bits = tainted;
    state.set_results(now, lane, result);
  }
}

/// One tainted predicate taints the result of bar.red in every waiting thread.
__attribute__((noinline)) inline void follow_barrier(launch_taint& state, block_state& block, unsigned id,
                                                     origin from) {
  for (const int index : lanes_of{block.barriers[id].waiting}) {
    warp_state& warp = block.warps[static_cast<unsigned>(index)];
    for (const path& each : warp.paths) {
      const step now = step_of(warp, each);
      for (const int lane : lanes_of{each.lanes}) state.set_results(now, lane, computed_from(from));
    }
  }
}

/// A set keeps its first taint.
inline void add_to_set(std::vector<taint>& sets, int set, taint given) {
  const auto index = static_cast<std::size_t>(set);
  if (given.bits == 0) return;
  if (sets.size() <= index) sets.resize(index + 1);
  if (sets[index].bits == 0) sets[index] = given;
}

/// All sources are read before any result is written, since they may share registers. `sets` has the taint of those in
/// memory.
__attribute__((noinline)) inline void follow_sets(launch_taint& state, const events::register_flow& event,
                                                  std::vector<taint> sets) {
  const step& now = event.now;
  if (sets.empty() && !state.has_tainted_source(now)) return state.clear_results(now, all_lanes);
  events::register_flow::sets flow;
  event.describe(now, flow);
  for (const events::register_flow::element& source : flow.sources) {
    add_to_set(sets, source.sets[0], state.get(now, source.bits));
  }
  state.clear_results(now, all_lanes);
  for (const events::register_flow::element& result : flow.results) {
    for (const int set : result.sets) {
      const taint source = static_cast<std::size_t>(set) < sets.size() ? sets[static_cast<unsigned>(set)] : taint{};
      if (source.bits != 0) state.add(now, result.bits, flow.is_copy ? source : computed_from(source.from));
    }
  }
}

}  // namespace ktest::detail::sim::tools::uninit
