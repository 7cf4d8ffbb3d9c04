// Runs one warp for one time slice.
//
// A time slice is measured in backward branches. A path that loops for too long yields to the warp's other paths, so
// that a lane can wait for another lane of its own warp, as it can on every GPU since Volta.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <ktest/sim/execution/control_flow.hpp>
#include <ktest/sim/execution/state_hash.hpp>

namespace ktest::detail::sim::execution {

inline constexpr int branches_per_slice = 1024;

/// Yielding prevents reconvergence, so a loop that is not clearly spinning first gets this many time slices.
inline constexpr unsigned slices_before_yield = 64;
inline constexpr unsigned polling_slices_before_yield = 16;

/// Runs a path until its lanes wait, leave the function, catch up with another path, or use up the time slice. They may
/// diverge and reconverge on the way.
inline void run_path(warp_state& warp, std::size_t index, step& now) {
  const call_frame& frame = *warp.frame;
  const instruction* const first = frame.body->instructions.data();
  const instruction* const join = next_join(warp, warp.paths[index]);
  lanes_ahead ahead(first + frame.body->instructions.size());
  lane_mask lanes = now.active;
  const instruction* pc = now.instruction;
  const instruction* stop = join;
  std::uint64_t statements = 0;  // that the clock does not count yet
  const auto advance_clock = [&]() __attribute__((always_inline)) {
    warp.grid->clock += statements;
    statements = 0;
  };
  bool transfers_control = false;
  for (;;) {
    if (__builtin_expect(pc >= stop, 0)) {
      if (ahead.nearest() >= join) break;
      advance_clock();
      if (pc != ahead.nearest()) ahead.add(pc, std::exchange(lanes, 0));
      pc = ahead.nearest();
      lanes |= ahead.take_nearest();
      stop = ahead.nearest() < join ? ahead.nearest() : join;
    }
    statements += pc->starts_statement;
    now.instruction = pc;
    if (__builtin_expect(pc->is_plain && frame.watchers == 0, 1)) {
      now.active = lanes;
      (pc++)->run(now);
      continue;
    }
    const instruction& current = *pc++;
    now.active = lanes & (*reinterpret_cast<const lane_mask*>(now.place(current.guard)) ^ current.guard_flip);
    if (frame.watchers != 0 && frame.is_watched_at(current)) announce(*warp.grid, events::instruction{now, lanes});
    if (__builtin_expect(current.has_probe, 0)) announce(*warp.grid, events::probe{now, lanes});
    if (now.active == 0) continue;
    if (__builtin_expect(current.uses_speculative_load, 0)) announce(*warp.grid, events::speculative_use{now});
    if (current.control == control_flow::branch) {
      const instruction* target = first + current.immediate;
      const bool goes_back = target < pc;
      if (goes_back || now.active != lanes) advance_clock();
      if (now.active != lanes) {
        const lane_mask behind = goes_back ? now.active : lanes & ~now.active;
        if (!goes_back) std::swap(pc, target);
        ahead.add(pc, lanes & ~behind);
        if (pc < stop) stop = pc;
        lanes = behind;
      }
      pc = target;
      if (goes_back && !warp.count_backward_branch()) break;
    } else if (current.control == control_flow::next) {
      current.run(now);
    } else if (current.control == control_flow::warp_sync
                   ? syncs_at_once(now)
                   : current.control == control_flow::whole_warp && now.active == warp.live) {
      begin_sync(warp, current, now.active);
      current.run(now);
    } else {
      transfers_control = true;
      pc = &current;
      break;
    }
  }
  advance_clock();
  warp.paths[index].pc = pc;
  warp.paths[index].lanes = lanes;
  ahead.become_paths(warp);
  if (transfers_control) transfer_control(warp, index, now);
}

/// Decides what happens to a path that has used up its time slice.
class yield_policy {
 public:
  /// Whether the time slice goes on: for this path, or for the others if this one has yielded.
  [[nodiscard]] bool extend_slice(warp_state& warp, path& lanes) {
    warp.branch_budget = branches_per_slice;
    bool spins = false;
    if (warp.waiting != wait_state::working) {
      // A polling loop is spinning if its registers are the same after a second run.
      state_hash state;
      state.add(lanes);
      state.add(*lanes.frame);
      spins = std::exchange(before_, state.value) == state.value;
      is_comparing_ = !is_comparing_;
      if (is_comparing_) return true;
      if (spins) warp.waiting = wait_state::spinning;
    }
    const auto can_run = [&](const path& other) { return &other != &lanes && other.state == path::status::runnable; };
    const bool delays_others = std::any_of(warp.paths.begin(), warp.paths.end(), can_run);
    const unsigned allowed = warp.waiting == wait_state::working ? slices_before_yield : polling_slices_before_yield;
    // Once one path has yielded, all do. Otherwise two looping paths could starve a third.
    has_yielded_ = delays_others && (has_yielded_ || spins || ++warp.long_slices >= allowed);
    if (has_yielded_ || !delays_others) warp.long_slices = 0;
    if (has_yielded_) lanes.state = path::status::yielded;
    return has_yielded_;
  }

 private:
  std::uint64_t before_ = 0;
  bool is_comparing_ = false;
  bool has_yielded_ = false;
};

/// Whether any lane ran. Throws `fault`.
inline bool run_time_slice(warp_state& warp) {
  bool has_run = false;
  yield_policy policy;
  warp.branch_budget = branches_per_slice;
  warp.waiting = wait_state::working;
  for (std::size_t index = choose_path(warp); index < warp.paths.size(); index = choose_path(warp)) {
    has_run = true;
    if (std::exchange(warp.is_over_budget, false)) {
      if (policy.extend_slice(warp, warp.paths[index])) continue;
      break;
    }
    step now = step_of(warp, warp.paths[index]);
    const call_frame& frame = *warp.frame;
    try {
      run_path(warp, index, now);
    } catch (lane_fault& error) {
      throw_located(error, warp, frame, *now.instruction);
    }
    if (warp.instruction_limit != 0) break;
  }
  for (path& each : warp.paths) {
    if (each.state == path::status::yielded) each.state = path::status::runnable;
  }
  return has_run;
}

}  // namespace ktest::detail::sim::execution
