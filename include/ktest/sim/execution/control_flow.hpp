// Moves lanes that wait, exit, go to another function, or pick their target from a list.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <ktest/binary/common/bytes.hpp>
#include <ktest/sim/decoding/program.hpp>
#include <ktest/sim/decoding/translate.hpp>
#include <ktest/sim/execution/barrier.hpp>
#include <ktest/sim/execution/meeting.hpp>
#include <ktest/sim/execution/stack.hpp>

namespace ktest::detail::sim {

/// The active lanes that have the first one's value in operand 0.
[[nodiscard]] inline lane_mask agreeing_with_first(const step& now) {
  const std::uint64_t value = now.get_any(0, first_lane(now.active));
  lane_mask agreeing = 0;
  for (const int lane : lanes_of{now.active}) agreeing |= now.get_any(0, lane) == value ? lane_bit[lane] : 0;
  return agreeing;
}

inline void branch_by_index(warp& of, std::size_t index, const step& now) {
  const code& body = *of.current->body;
  const std::vector<std::int64_t>& targets = body.branch_tables[static_cast<std::size_t>(now.at->immediate)];
  const std::uint64_t chosen = now.get_any(0, first_lane(now.active));
  if (chosen >= targets.size()) {
    stop_with(first_lane(now.active), fault_kind::invalid_pc, finding_kind::out_of_bounds,
              "branch to target " + std::to_string(chosen) + " of a list of " + std::to_string(targets.size()));
  }
  const instruction* const target = body.instructions.data() + targets[chosen];
  if (target <= now.at) of.go_round();
  of.paths[split(of, index, agreeing_with_first(now))].at = target;
}

[[nodiscard]] inline function& indirect_callee(const step& now) {
  const int lane = first_lane(now.active);
  const std::uint64_t address = now.get_any(0, lane);
  function* const callee = now.of->grid->entry.home->function_at(address);
  if (callee == nullptr || callee->is_kernel()) {
    stop_with(lane, fault_kind::invalid_pc, finding_kind::out_of_bounds,
              "call of " + binary::hexadecimal(address) + ", which is no device function of the kernel's module");
  }
  if (!callee->is_defined()) {
    stop_with(lane, fault_kind::unsupported, finding_kind::unsupported,
              "call of " + source_name(callee->self->name) + " through a pointer, and no module with PTX defines it");
  }
  return *callee;
}

inline void call(warp& of, std::size_t index, const step& now) {
  frame& caller = *of.current;
  const call_site& site = caller.body->calls[static_cast<std::size_t>(now.at->immediate)];
  function& callee = site.callee != nullptr ? *site.callee : indirect_callee(now);
  const lane_mask lanes = site.callee != nullptr ? now.active : agreeing_with_first(now);
  const code& body = decoded(callee);
  frame& entered = enter_frame(of, callee, &caller, now.at, lanes);
  pass_values(of, lanes, caller, site.arguments, entered, body.frame.parameters);
  of.paths[split(of, index, lanes)] = {body.instructions.data(), &entered, lanes};
}

inline void return_to_caller(warp& of, path& lanes) {
  frame& left = *lanes.in;
  const call_site& site = left.caller->body->calls[static_cast<std::size_t>(left.call->immediate)];
  pass_values(of, lanes.lanes, left, left.body->frame.results, *left.caller, site.results);
  lanes = {left.call + 1, left.caller, lanes.lanes};
  leave_frame(of, left, lanes.lanes);
}

inline void exit_lanes(warp& of, std::size_t index) {
  const lane_mask gone = of.paths[index].lanes;
  for (frame* in = of.paths[index].in; in != nullptr; in = in->caller) leave_frame(of, *in, gone);
  of.paths.erase(of.paths.begin() + static_cast<std::ptrdiff_t>(index));
  of.live &= ~gone;
  if (of.live != 0) {
    hold_meetings(of);
    return arrive_if_all_are_there(of);
  }
  group& home = *of.home;
  home.live_warps &= ~(1U << of.index);
  for (const int id : lanes_of{home.open_barriers}) complete_if_all_arrived(home, static_cast<unsigned>(id));
}

/// The path is at `now.at`. Its lanes whose guard is false simply go on.
inline void steer(warp& of, std::size_t index, const step& now) {
  const lane_mask others = of.paths[index].lanes & ~now.active;
  if (others != 0) ++of.paths[split(of, index, others)].at;
  path& lanes = of.paths[index];
  switch (now.at->goes) {
    case flow::indexed_branch: return branch_by_index(of, index, now);
    case flow::call: return call(of, index, now);
    case flow::return_to_caller: return return_to_caller(of, lanes);
    case flow::exit: return exit_lanes(of, index);
    case flow::barrier:
      check_barrier(now);
      lanes.state = path::status::at_barrier;
      return arrive_if_all_are_there(of);
    default: lanes.state = path::status::meeting; return hold_meetings(of);
  }
}

}  // namespace ktest::detail::sim
