// Instructions at which the lanes of a warp wait for each other: __syncwarp, shuffles, votes and matrix instructions.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ktest/sim/execution/paths.hpp>

namespace ktest::detail::sim::execution {

/// Saves the active lanes' member masks (operand 0) and values (operand 1) until all members have arrived.
KTEST_DETAIL_INLINE void record_arrival(const step& now) {
  warp_state& warp = *now.warp;
  announce(*warp.grid, events::warp_arrival{now});
  const lane_mask* const masks = now.cells<lane_mask>(0);
  const operand& value = now.instruction->operands[1];
  if (now.active == all_lanes && value.size != width::wide) {
    copy_lanes<lane_mask>(warp.member_masks, masks);
    std::uint32_t values[warp_size];
    if (value.size == width::narrow) {
      copy_lanes<std::uint32_t>(values, now.place(value));
    } else {
      const lane_mask truths = now.predicate(1);
      for (int lane = 0; lane < warp_size; ++lane) values[lane] = has_lane(truths, lane) ? 1 : 0;
    }
    for (int lane = 0; lane < warp_size; ++lane) warp.sync_values[lane] = values[lane];
    return;
  }
  for (const int lane : lanes_of{now.active}) {
    warp.member_masks[lane] = masks[lane];
    warp.sync_values[lane] =
        value.size == width::predicate ? std::uint64_t{now.get<bool>(1, lane)} : now.get_any(1, lane);
  }
}

/// Those of `lanes` whose member mask is `mask`.
[[nodiscard]] KTEST_DETAIL_INLINE lane_mask lanes_with_mask(const warp_state& warp, lane_mask mask, lane_mask lanes) {
  lane_mask agreeing = 0;
  for (int lane = 0; lane < warp_size; ++lane)
    agreeing |= lane_bit[lane] & (0U - static_cast<lane_mask>(warp.member_masks[lane] == mask));
  return agreeing & lanes;
}

/// Records the arrival of the active lanes. True if none of them has to wait for an inactive lane.
[[nodiscard]] KTEST_DETAIL_INLINE bool syncs_at_once(const step& now) {
  record_arrival(now);
  const warp_state& warp = *now.warp;
  for (lane_mask rest = now.active; rest != 0;) {
    const lane_mask mask = warp.member_masks[first_lane(rest)];
    const lane_mask agreeing = lanes_with_mask(warp, mask, rest);
    if ((mask & warp.live & ~agreeing) != 0) return false;
    rest &= ~agreeing;
  }
  return true;
}

KTEST_DETAIL_INLINE void begin_sync(warp_state& warp, const instruction& at, lane_mask lanes) {
  warp.synced_lanes = lanes;
  announce(*warp.grid, events::warp_sync{warp, at, lanes});
}

/// Lanes may synchronise through different instructions, as long as those have the same opcode and mode.
[[nodiscard]] inline bool can_sync_with(const path& one, const path& other) {
  if (other.state != path::status::at_warp_sync) return false;
  if (one.pc->control == control_flow::whole_warp) return one.pc == other.pc && one.frame == other.frame;
  return one.pc->run == other.pc->run && one.pc->mode.operation == other.pc->mode.operation;
}

/// A set of lanes, including some of this path, whose members have all arrived. 0 if there is none.
[[nodiscard]] inline lane_mask ready_lanes(const warp_state& warp, const path& waiting) {
  lane_mask present = 0;
  for (const path& other : warp.paths) present |= can_sync_with(waiting, other) ? other.lanes : 0;
  if (waiting.pc->control == control_flow::whole_warp) return present == warp.live ? present : 0;
  for (lane_mask rest = waiting.lanes; rest != 0;) {
    const lane_mask mask = warp.member_masks[first_lane(rest)];
    const lane_mask agreeing = lanes_with_mask(warp, mask, present);
    if ((mask & warp.live & ~agreeing) == 0) return agreeing;
    rest &= ~agreeing;
  }
  return 0;
}

/// Runs each warp-level instruction that no longer waits for anyone. Call it after lanes have arrived or exited.
inline void complete_warp_syncs(warp_state& warp) {
  for (std::size_t index = 0; index < warp.paths.size(); ++index) {
    while (warp.paths[index].state == path::status::at_warp_sync) {
      const lane_mask lanes = ready_lanes(warp, warp.paths[index]);
      if (lanes == 0) break;
      // A whole-warp instruction runs only once, since it reads the registers of all lanes.
      const bool runs_once = warp.paths[index].pc->control == control_flow::whole_warp;
      begin_sync(warp, *warp.paths[index].pc, lanes);
      for (std::size_t other = 0, end = warp.paths.size(); other < end; ++other) {
        if ((warp.paths[other].lanes & lanes) == 0) continue;
        path& released = warp.paths[split(warp, other, warp.paths[other].lanes & lanes)];
        step now = step_of(warp, released);
        if (runs_once) now.active = lanes;
        if (!runs_once || other == index) released.pc->run(now);
        release(warp, released);
      }
    }
  }
}

}  // namespace ktest::detail::sim::execution
