// One launch of a kernel, from its first group to its last.
//
// Groups run one after another, so that a grid of any size takes the memory of one. Only when those that have begun
// seem to wait for something are more let in, up to as many as the device would hold.
#pragma once

#include <algorithm>
#include <cfenv>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <utility>
#include <vector>

#include <ktest/sim/checkers/grid_checks.hpp>
#include <ktest/sim/execution/deadlock.hpp>
#include <ktest/sim/execution/groups.hpp>
#include <ktest/sim/execution/launch.hpp>
#include <ktest/sim/execution/repetition.hpp>
#include <ktest/sim/execution/spread.hpp>

namespace ktest::detail::sim {

class grid_runner {
 public:
  /// The device and the kernel must outlive it.
  grid_runner(device_state& device, const kernel& entry, launch request)
      : state_{device, entry, std::move(request), device.asked, ++device.grids},
        repetition_(state_.changes),
        group_count_(volume(state_.request.shape.grid)),
        order_(state_.asked.seed, group_count_, state_.request.resident_groups),
        spreads_(can_spread(state_)) {
    if (const checks& wanted = state_.asked.wanted; wanted.race || wanted.uninit)
      state_.checks = (checks_ = std::make_unique<grid_checks>(state_)).get();
  }

  grid_runner(const grid_runner&) = delete;
  grid_runner& operator=(const grid_runner&) = delete;

  ~grid_runner() {
    if (allocation* const workspace = state_.device.memory.find(state_.workspace))
      state_.device.memory.release(*workspace);
  }

  /// `stuck` means that this very call changed no memory. Between two calls anything may change.
  [[nodiscard]] progress advance() {
    if (failure_) return progress::failed;
    const visit at_work(state_);
    progress result = progress::failed;
    try {
      if (state_.threads.empty()) prepare(state_);
      result = run();
    } catch (fault& error) {
      failure_ = std::move(error);
    } catch (lane_fault& error) {
      failure_ = std::move(error.what);
    } catch (const std::bad_alloc&) {
      failure_ = {fault_kind::out_of_memory};
    }
    if (failure_) resident_.clear();
    if (checks_) checks_->hand_over(result == progress::finished || result == progress::failed);
    return result;
  }

  /// After `failed`.
  [[nodiscard]] const fault& failure() const { return *failure_; }

  /// After `stuck`.
  [[nodiscard]] finding deadlock() const { return describe_deadlock(resident_, group_count_ - next_group_); }

 private:
  /// One stretch of work on a grid.
  struct visit {
    grid_state& grid;
    std::fenv_t saved{};

    explicit visit(grid_state& visited) : grid(visited) {
      // The program may have chosen another rounding, or to flush subnormals as -ffast-math does.
      std::fegetenv(&saved);
      std::fesetenv(FE_DFL_ENV);
      grid.recent = {};
      grid.clock = grid.device.clock;
    }
    ~visit() {
      grid.device.clock = grid.clock;
      grid.device.thread_instructions += std::exchange(grid.thread_instructions, 0);
      grid.misuses.hand_to(grid.device.found);
      std::fesetenv(&saved);
    }
  };

  /// A loop that does not repeat itself may still wait for a group, as one that counts its tries does.
  static constexpr std::uint64_t rounds_before_doubt = 256;
  static constexpr std::uint64_t polling_rounds_of_a_call = 32;
  static constexpr std::size_t most_printed_bytes = 1 << 20;

  progress run() {
    bool is_rechecking = std::exchange(has_repeated_, false);
    if (is_rechecking) repetition_.check_again();
    for (std::uint64_t polling_rounds = 0;;) {
      if (!fill()) return progress::finished;
      const std::size_t before = resident_.size();
      const conduct seen = run_round();
      if (resident_.size() != before) {
        repetition_.forget();
        quiet_rounds_ = polling_rounds = 0;
        is_rechecking = false;
      } else {
        const bool repeats = repetition_.repeats(resident_);
        const bool is_in_doubt = ++quiet_rounds_ >= rounds_before_doubt;
        const bool seems_to_wait = repeats || seen == conduct::spinning || (is_in_doubt && quiet_rounds_ % 4 == 0);
        // Under a schedule, a loop whose lanes meet gets one iteration a turn, and is never seen to spin.
        if (seen == conduct::polling && resident_.size() < order_.batch_size() && admit(1)) continue;
        if (seems_to_wait && admit(resident_.size())) continue;
        has_repeated_ = repeats;
        if (repeats) return is_rechecking ? progress::stuck : progress::waiting;
        if ((seems_to_wait && seen != conduct::working) || quiet_rounds_ % rounds_before_doubt == 0) ++polling_rounds;
      }
      if (repetition_.is_watching()) continue;
      is_rechecking = false;
      if (polling_rounds >= polling_rounds_of_a_call || state_.device.printed.size() > most_printed_bytes)
        return progress::waiting;
    }
  }

  /// Lets in as many groups as run when none waits. Whether any is left to run.
  bool fill() {
    if (spreads_ && resident_.empty() && group_count_ - next_group_ > 1 && state_.request.resident_groups > 1) {
      next_group_ = spread(state_, next_group_, group_count_).run(resident_);
      repetition_.forget();
    }
    if (const std::size_t least = order_.least_resident(); resident_.size() < least) admit(least - resident_.size());
    return !resident_.empty();
  }

  /// Gives each resident group a turn, and retires those that end. Tells what the others did.
  conduct run_round() {
    conduct most = conduct::working;
    std::size_t kept = 0;
    for (std::unique_ptr<group>& each : resident_) {
      const conduct seen = take_turn(*each);
      if (each->live_warps != 0) {
        most = std::max(most, seen);
        std::swap(resident_[kept++], each);
        continue;
      }
      spare_.push_back(std::move(each));
    }
    resident_.resize(kept);
    return most;
  }

  /// Whether there was any to let in, and room for it.
  bool admit(std::size_t wanted) {
    const std::size_t before = resident_.size();
    const std::size_t most = std::min(before + wanted, std::max<std::size_t>(state_.request.resident_groups, 1));
    for (; resident_.size() < most && next_group_ < group_count_; ++next_group_) {
      if (spare_.empty()) spare_.push_back(make_group(state_));
      resident_.push_back(std::move(spare_.back()));
      spare_.pop_back();
      begin_group(state_, *resident_.back(), order_.rank_at(next_group_));
    }
    if (resident_.size() != before) repetition_.forget();
    return resident_.size() != before;
  }

  grid_state state_;
  std::unique_ptr<grid_checks> checks_;
  repetition_finder repetition_;
  std::uint64_t group_count_;
  group_order order_;
  bool spreads_;
  std::uint64_t next_group_ = 0;
  std::uint64_t quiet_rounds_ = 0;
  bool has_repeated_ = false;
  std::vector<std::unique_ptr<group>> resident_;
  std::vector<std::unique_ptr<group>> spare_;
  std::optional<fault> failure_;
};

}  // namespace ktest::detail::sim
