// Moves the lanes of instructions that do more than a plain branch: calls, returns, exits, indexed branches and waits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <ktest/sim/execution/barriers.hpp>
#include <ktest/sim/execution/cluster_barrier.hpp>
#include <ktest/sim/execution/failures.hpp>
#include <ktest/sim/execution/warp_sync.hpp>
#include <ktest/sim/instructions/table.hpp>
#include <ktest/sim/model/stack.hpp>

namespace ktest::detail::sim::execution {

/// The active lanes whose operand 0 equals that of the first active lane.
[[nodiscard]] inline lane_mask agreeing_with_first(const step& now) {
  const std::uint64_t value = now.get_any(0, first_lane(now.active));
  lane_mask agreeing = 0;
  for (const int lane : lanes_of{now.active}) agreeing |= now.get_any(0, lane) == value ? lane_bit[lane] : 0;
  return agreeing;
}

inline void branch_by_index(warp_state& warp, std::size_t index, const step& now) {
  const code& body = *warp.frame->body;
  const std::vector<std::int64_t>& targets = body.branch_tables[static_cast<std::size_t>(now.instruction->immediate)];
  const std::uint64_t chosen = now.get_any(0, first_lane(now.active));
  if (chosen >= targets.size()) {
    stop_with(first_lane(now.active), fault_kind::invalid_pc, finding_kind::out_of_bounds,
              "branch to target %lu of a list of %zu", chosen, targets.size());
  }
  const instruction* const target = body.instructions.data() + targets[chosen];
  if (target <= now.instruction) warp.count_backward_branch();
  warp.paths[split(warp, index, agreeing_with_first(now))].pc = target;
}

[[nodiscard]] inline function& indirect_callee(const step& now) {
  const int lane = first_lane(now.active);
  const std::uint64_t address = now.get_any(0, lane);
  function* const callee = now.warp->grid->kernel.callable->at(address);
  if (callee == nullptr || callee->is_kernel() || !callee->is_defined()) stop_at_bad_call(lane, address, callee);
  return *callee;
}

inline void call(warp_state& warp, std::size_t index, const step& now) {
  call_frame& caller = *warp.frame;
  const call_site& site = caller.body->calls[static_cast<std::size_t>(now.instruction->immediate)];
  function& callee = site.callee != nullptr ? *site.callee : indirect_callee(now);
  const lane_mask lanes = site.callee != nullptr ? now.active : agreeing_with_first(now);
  const code& body = instructions::decoded(callee);
  call_frame& entered = enter_frame(warp, callee, &caller, now.instruction, lanes);
  pass_values(warp, lanes, caller, site.arguments, entered, body.layout.parameters);
  warp.paths[split(warp, index, lanes)] = {body.instructions.data(), &entered, lanes};
}

inline void return_to_caller(warp_state& warp, path& lanes) {
  call_frame& left = *lanes.frame;
  const call_site& site = left.caller->body->calls[static_cast<std::size_t>(left.call->immediate)];
  pass_values(warp, lanes.lanes, left, left.body->layout.results, *left.caller, site.results);
  lanes = {left.call + 1, left.caller, lanes.lanes};
  leave_frame(warp, left, lanes.lanes);
}

inline void exit_lanes(warp_state& warp, std::size_t index) {
  const lane_mask gone = warp.paths[index].lanes;
  for (call_frame* in = warp.paths[index].frame; in != nullptr; in = in->caller) leave_frame(warp, *in, gone);
  warp.paths.erase(warp.paths.begin() + static_cast<std::ptrdiff_t>(index));
  warp.live &= ~gone;
  if (warp.live != 0) {
    complete_warp_syncs(warp);
    use_cluster_barrier_if_complete(warp);
    return arrive_if_complete(warp);
  }
  block_state& block = *warp.block;
  block.live_warps &= ~(1U << warp.index);
  for (const int id : lanes_of{block.open_barriers})
    complete_if_all_arrived(*warp.grid, block, static_cast<unsigned>(id));
  complete_if_all_arrived(*warp.grid, *block.cluster);
  if (block.live_warps != 0) return;
  --block.cluster->live_blocks;
  announce(*warp.grid, events::block_exit{block});
}

/// The path must be at `now.instruction`. Lanes whose guard is false skip it.
inline void transfer_control(warp_state& warp, std::size_t index, const step& now) {
  const lane_mask others = warp.paths[index].lanes & ~now.active;
  if (others != 0) ++warp.paths[split(warp, index, others)].pc;
  path& lanes = warp.paths[index];
  switch (now.instruction->control) {
    case control_flow::indexed_branch: return branch_by_index(warp, index, now);
    case control_flow::call: return call(warp, index, now);
    case control_flow::return_to_caller: return return_to_caller(warp, lanes);
    case control_flow::exit: return exit_lanes(warp, index);
    case control_flow::barrier:
      check_barrier_operands(now);
      lanes.state = path::status::at_barrier;
      return arrive_if_complete(warp);
    case control_flow::cluster_barrier:
      lanes.state = path::status::at_cluster_barrier;
      return use_cluster_barrier_if_complete(warp);
    default: lanes.state = path::status::at_warp_sync; return complete_warp_syncs(warp);
  }
}

}  // namespace ktest::detail::sim::execution
