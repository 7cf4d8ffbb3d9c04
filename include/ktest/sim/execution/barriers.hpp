// How warps arrive at a block's barriers, and when those release them.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ktest/sim/execution/paths.hpp>

namespace ktest::detail::sim::execution {

/// The lanes whose barrier operands can differ: only the first, if the operand is a literal.
[[nodiscard]] inline lane_mask distinct_lanes(const step& now, int operand) {
  return now.instruction->operands[operand].held_in == bank::constants ? now.active & (0 - now.active) : now.active;
}

/// Throws `lane_fault`.
inline void check_barrier_operands(const step& now) {
  for (const int lane : lanes_of{distinct_lanes(now, 0) | distinct_lanes(now, 1)}) {
    const unsigned id = barrier_id(now, lane);
    const unsigned threads = now.get<unsigned>(1, lane);
    if (id < 16 && threads % warp_size == 0) continue;
    constexpr const char* rule = "a thread block has barriers 0 to 15, and each counts whole warps\n";
    if (threads == 0)
      stop_with(lane, fault_kind::illegal_instruction, finding_kind::barrier_misuse, "barrier %u\n%s", id, rule);
    stop_with(lane, fault_kind::illegal_instruction, finding_kind::barrier_misuse, "barrier %u of %u threads\n%s", id,
              threads, rule);
  }
}

inline void resume_after_barrier(warp_state& warp) {
  warp.is_at_barrier = false;
  for (path& each : warp.paths) {
    if (is_reduction(each)) {
      step now = step_of(warp, each);
      each.pc->run(now);
    }
    release(warp, each);
  }
}

/// Warps that have exited count as having arrived.
inline void complete_if_all_arrived(grid_state& grid, block_state& block, unsigned id) {
  barrier_state& state = block.barriers[id];
  if (state.expected == 0 && (block.live_warps & ~state.arrived) != 0) return;
  if (state.arrivals < state.expected) {
    // A thread count does not say which warps are meant, so exited warps count only once no live warp can still come.
    const std::size_t exited = block.warps.size() - static_cast<unsigned>(count_lanes(block.live_warps));
    if ((block.live_warps & ~state.waiting) != 0 || state.arrivals + exited < state.expected) return;
  }
  announce(grid, events::barrier_release{block, id});
  for (const int index : lanes_of{state.waiting}) resume_after_barrier(block.warps[static_cast<unsigned>(index)]);
  state = {};
  block.open_barriers &= ~(1U << id);
}

/// Lets the warp arrive if all its live lanes are at a barrier. Call it after lanes have reached one or exited.
inline void arrive_if_complete(warp_state& warp) {
  if (warp.is_at_barrier || warp.paths.empty()) return;
  for (const path& each : warp.paths) {
    if (each.state != path::status::at_barrier) return;
  }
  const step first = step_of(warp, warp.paths.front());
  events::barrier_arrival arrival{warp, barrier_id(first, first_lane(first.active)), true, false};
  std::uint32_t votes = 0;
  for (const path& each : warp.paths) {
    const step now = step_of(warp, each);
    for (const int lane : lanes_of{distinct_lanes(now, 0)}) arrival.lanes_agree &= barrier_id(now, lane) == arrival.id;
    arrival.waits |= static_cast<barrier_mode>(now.mode().operation) != barrier_mode::arrive;
    if (is_reduction(each)) votes += static_cast<std::uint32_t>(count_lanes(now.predicate(2) & now.active));
  }
  announce(*warp.grid, arrival);
  if (!arrival.lanes_agree) return;  // the warp is deadlocked

  barrier_state& state = warp.block->barriers[arrival.id];
  state.expected = static_cast<std::uint32_t>(first.get_any(1, first_lane(first.active)) / warp_size);
  state.arrived |= 1U << warp.index;
  state.waiting |= arrival.waits ? 1U << warp.index : 0;
  state.arrivals += 1;
  state.threads += static_cast<std::uint32_t>(count_lanes(warp.live));
  state.votes += votes;
  warp.block->open_barriers |= 1U << arrival.id;
  warp.is_at_barrier = true;
  if (!arrival.waits) resume_after_barrier(warp);
  complete_if_all_arrived(*warp.grid, *warp.block, arrival.id);
}

}  // namespace ktest::detail::sim::execution
