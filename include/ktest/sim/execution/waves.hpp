// Runs the waves of an AMD GPU in lockstep.
//
// A wave has one program counter. The lanes of both its warps that are furthest behind execute each instruction
// together, and all others wait. No path yields, so a lane that waits for another lane of its wave waits for ever.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <ktest/sim/execution/schedule.hpp>
#include <ktest/sim/model/wave.hpp>

namespace ktest::detail::sim::execution {

/// The lanes of a wave that are furthest behind, for as long as they stay together.
class wave_path {
 public:
  explicit wave_path(const wave& whole) {
    const path* behind = nullptr;
    for (warp_state& each : whole) {
      const int half = count_++;
      steps_[half].warp = &each;
      indices_[half] = choose_path(each);
      if (has_path(half) && (behind == nullptr || comes_first(path_of(half), *behind))) behind = &path_of(half);
    }
    if (behind == nullptr) return;
    const std::vector<instruction>& all = behind->frame->body->instructions;
    first_ = all.data();
    pc_ = behind->pc;
    join_ = first_ + all.size();
    for (int half = 0; half < count_; ++half) {
      if (has_path(half)) take_part(half, *behind);
    }
  }

  [[nodiscard]] bool can_run() const { return pc_ != nullptr; }

  /// Runs until the lanes diverge, wait, leave the function, catch up with others, or use up the time slice. Throws
  /// `fault`.
  void run() {
    try {
      while (pc_ < join_) {
        const instruction& at = *pc_++;
        grid().clock += at.starts_statement;
        if (!execute(at)) return;
      }
      store_pc();
    } catch (lane_fault& error) {
      throw_located(error, *steps_[current_].warp, *frames_[current_], *steps_[current_].instruction);
    }
  }

 private:
  [[nodiscard]] KTEST_DETAIL_INLINE grid_state& grid() const { return *steps_[0].warp->grid; }
  [[nodiscard]] bool has_path(int half) const { return indices_[half] < steps_[half].warp->paths.size(); }
  [[nodiscard]] path& path_of(int half) const { return steps_[half].warp->paths[indices_[half]]; }

  void take_part(int half, const path& behind) {
    const path& own = path_of(half);
    if (!is_same_place(own, behind)) {
      if (own.frame->body == behind.frame->body && own.pc > pc_) join_ = std::min(join_, own.pc);
      return;
    }
    steps_[half] = step_of(*steps_[half].warp, own);
    lanes_[half] = own.lanes;
    frames_[half] = own.frame;
    join_ = std::min(join_, next_join(*steps_[half].warp, own));
  }

  /// Calls `visit(half, step)` for each warp that has lanes in this path.
  template <class Visitor>
  KTEST_DETAIL_INLINE void for_each_warp(Visitor visit) {
#pragma GCC unroll 2
    for (int half = 0; half < most_warps_in_wave; ++half) {
      if (lanes_[half] != 0) visit(current_ = half, steps_[half]);
    }
  }

  /// Whether the path goes on. If it does not, the warps' own paths are up to date.
  [[nodiscard]] KTEST_DETAIL_INLINE bool execute(const instruction& at) {
    if (__builtin_expect(at.is_plain, 1)) {
      for_each_warp([&](int half, step& now) __attribute__((always_inline)) {
        now.instruction = &at;
        now.active = lanes_[half];
        if (frames_[half]->watchers != 0) tell_tools(half);
        at.run(now);
      });
      return true;
    }
    for_each_warp([&](int half, step& now) __attribute__((always_inline)) {
      now.instruction = &at;
      now.active = lanes_[half] & (*reinterpret_cast<const lane_mask*>(now.place(at.guard)) ^ at.guard_flip);
    });
    if (at.control == control_flow::wave_sync) exchange_operands(at);
    const bool only_runs = at.control == control_flow::next || at.control == control_flow::wave_sync;
    for_each_warp([&](int half, step& now) __attribute__((always_inline)) {
      tell_tools(half);
      if (only_runs && now.active != 0) at.run(now);
    });
    if (only_runs || (steps_[0].active | steps_[1].active) == 0) return true;
    if (at.control == control_flow::branch) return branch(first_ + at.immediate);
    transfer(at);
    return false;
  }

  KTEST_DETAIL_INLINE void tell_tools(int half) const {
    const step& now = steps_[half];
    const instruction& at = *now.instruction;
    const call_frame& frame = *frames_[half];
    if (frame.watchers != 0 && frame.is_watched_at(at)) announce(grid(), events::instruction{now, lanes_[half]});
    if (__builtin_expect(at.has_probe, 0)) announce(grid(), events::probe{now, lanes_[half]});
    if (__builtin_expect(at.uses_speculative_load, 0) && now.active != 0)
      announce(grid(), events::speculative_use{now});
  }

  void exchange_operands(const instruction& at) {
    for (int half = 0; half < count_; ++half) steps_[half].warp->synced_lanes = steps_[half].active;
    for_each_warp([&](int /*half*/, step& now) {
      std::uint64_t* const given = now.warp->sync_values;
      if (at.operand_count == 0) return;
      if (at.operands[1].size == width::predicate) return void(given[0] = now.predicate(1));
      const std::uint32_t* const low = now.cells<std::uint32_t>(1);
      const std::uint32_t* const high = now.cells<std::uint32_t>(2);
      KTEST_DETAIL_EACH_LANE(lane) given[lane] = std::uint64_t{high[lane]} << 32 | low[lane];
    });
    announce(grid(), events::wave_sync{steps_, at});
  }

  [[nodiscard]] KTEST_DETAIL_INLINE bool branch(const instruction* target) {
    bool goes_on = true;
    if (target < pc_) for_each_warp([&](int /*half*/, step& now) { goes_on &= now.warp->count_backward_branch(); });
    if (steps_[0].active == lanes_[0] && steps_[1].active == lanes_[1]) {
      pc_ = target;
      if (!goes_on) store_pc();
      return goes_on;
    }
    store_pc();
    for_each_warp([&](int half, step& now) {
      if (now.active != 0) now.warp->paths[split(*now.warp, indices_[half], now.active)].pc = target;
    });
    return false;
  }

  void store_pc() {
    for_each_warp([&](int half, step& /*now*/) { path_of(half).pc = pc_; });
  }

  void transfer(const instruction& at) {
    store_pc();
    if (at.control == control_flow::exit && at.immediate == exits_whole_wave) return exit_wave();
    if (at.control == control_flow::call && at.operand_count != 0) leave_other_callees_for_later(at);
    for_each_warp([&](int half, step& now) {
      if (now.active == 0) return;
      path_of(half).pc = &at;
      transfer_control(*now.warp, indices_[half], now);
    });
  }

  /// An indirect call enters one function at a time, with all lanes of the wave that call it.
  void leave_other_callees_for_later(const instruction& at) {
    step& upper = steps_[1];
    if (steps_[0].active == 0 || upper.active == 0) return;
    const std::uint64_t callee = steps_[0].get_any(0, first_lane(steps_[0].active));
    for (const int lane : lanes_of{upper.active})
      upper.active &= upper.get_any(0, lane) != callee ? ~lane_bit[lane] : all_lanes;
    path_of(1).pc = &at;
    if (upper.active != 0) indices_[1] = split(*upper.warp, indices_[1], upper.active);
  }

  void exit_wave() {
    for (int half = 0; half < count_; ++half) {
      warp_state& warp = *steps_[half].warp;
      // Those at a barrier go first, so that the warp does not arrive there.
      const auto waits = [](const path& each) { return each.state == path::status::at_barrier; };
      std::partition(warp.paths.begin(), warp.paths.end(), waits);
      while (!warp.paths.empty() && !warp.is_at_barrier) exit_lanes(warp, 0);
    }
  }

  step steps_[most_warps_in_wave] = {};
  lane_mask lanes_[most_warps_in_wave] = {};  // none in a warp that is elsewhere
  const call_frame* frames_[most_warps_in_wave] = {};
  std::size_t indices_[most_warps_in_wave] = {};  // in each warp's `paths`
  int count_ = 0;
  int current_ = 0;  // the warp that is executing
  const instruction* first_ = nullptr;
  const instruction* pc_ = nullptr;
  const instruction* join_ = nullptr;
};

/// Whether any lane ran. With a limit, the time slice ends after at most so many instructions.
inline bool run_time_slice(const wave& whole, std::size_t instruction_limit, wait_state& most) {
  for (warp_state& each : whole) {
    each.branch_budget = branches_per_slice;
    each.is_over_budget = false;
    each.waiting = wait_state::working;
    each.instruction_limit = instruction_limit;
    for (path& lanes : each.paths) {
      if (lanes.state == path::status::yielded) lanes.state = path::status::runnable;
    }
  }
  bool has_run = false;
  for (bool is_over = false; !is_over;) {
    wave_path next(whole);
    if (!next.can_run()) break;
    next.run();
    has_run = true;
    is_over = instruction_limit != 0;
    for (const warp_state& each : whole) {
      is_over |= each.is_over_budget;
      most = std::max(most, each.waiting);
    }
  }
  return has_run;
}

/// Gives every wave of a block one time slice. A seeded schedule varies the order of waves, but never divides one.
inline bool run_wave_pass(block_state& block, wait_state& most) {
  constexpr unsigned longest_slice = 24;
  const grid_state& grid = *block.warps.front().grid;
  const unsigned warps = grid.device.waves.warps;
  const direction order = style_of(grid.settings.seed).order;
  const bool varies = is_varying(block, grid.settings.seed);
  block.passes += varies ? 1 : 0;
  const std::uint64_t key = mixed(mixed(grid.schedule_key, block.rank), block.passes);

  bool has_run = false;
  const auto end = static_cast<unsigned>(order == direction::rising ? block.warps.size() : 32);
  for (unsigned position = 0; position < end; ++position) {
    const unsigned index = at_position(order, key, position);
    if ((index & (warps - 1)) != 0 || (block.live_warps >> index & ((1U << warps) - 1)) == 0) continue;
    has_run |= run_time_slice(wave(block.warps[index]), varies ? 1 + mixed(key, index) % longest_slice : 0, most);
  }
  return has_run;
}

}  // namespace ktest::detail::sim::execution
