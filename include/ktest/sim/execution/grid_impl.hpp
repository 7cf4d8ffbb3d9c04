// Decides which blocks of a grid are resident, and runs them.
//
// Blocks run one after another, so a grid of any size needs the memory of one block. More blocks are started only when
// the resident ones seem to wait for something, up to as many as the device could hold. The blocks of a cluster
// start and are retired together.
#pragma once

#include <algorithm>
#include <cfenv>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include <ktest/sim/execution/blocks.hpp>
#include <ktest/sim/execution/cycle_detector.hpp>
#include <ktest/sim/execution/edge_grid.hpp>
#include <ktest/sim/execution/grid.hpp>
#include <ktest/sim/execution/parallel_blocks.hpp>

namespace ktest::detail::sim::execution {

class grid::runner {
 public:
  runner(device_state& device, const kernel& entry, launch request)
      : state_(initial_state(device, entry, std::move(request))),
        observers_(start_observers(state_)),
        cycles_(state_.writes),
        cluster_count_(cluster_count(state_)),
        order_(state_.settings.seed, state_.schedule_key, cluster_count_, resident_clusters(state_)) {
    state_.observers = observers_.get();
    runs_in_parallel_ = can_run_in_parallel(state_);
  }

  runner(const runner&) = delete;
  runner& operator=(const runner&) = delete;

  ~runner() {
    if (allocation* const workspace = state_.device.memory.find(state_.workspace))
      state_.device.memory.release(*workspace);
  }

  [[nodiscard]] progress advance() {
    if (failure_) return progress::failed;
    const run_scope scope(state_);
    progress result = progress::failed;
    try {
      if (state_.thread_indices.empty()) prepare(state_);
      result = run();
    } catch (...) {
      failure_ = current_fault();
      resident_.clear();
    }
    announce(state_, events::launch_pause{result == progress::finished || result == progress::failed});
    return result;
  }

  [[nodiscard]] const fault& failure() const { return *failure_; }
  [[nodiscard]] finding describe(bool is_proven) const {
    finding found = describe_threads(state_, resident_, cluster_count_ - next_cluster_, is_proven);
    found.follows_from_left_out_blocks = leaves_blocks_out(state_) && is_polling(found);
    return found;
  }

 private:
  [[nodiscard]] static grid_state initial_state(device_state& device, const kernel& entry, launch request) {
    const core::extent running = running_blocks(request.shape, device.asked.options.edge_groups);
    return {device, entry, std::move(request), device.asked, ++device.grids, next_schedule_key(device, entry), running};
  }

  /// Threads that wait only at barriers cannot be waiting for another block.
  [[nodiscard]] static bool is_polling(const finding& deadlock) {
    return std::any_of(deadlock.waits.begin(), deadlock.waits.end(),
                       [](const waiting_threads& each) { return each.why == waiting_threads::reason::loop; });
  }

  /// Lasts for one call of `advance`.
  struct run_scope {
    grid_state& state;
    std::fenv_t saved{};

    explicit run_scope(grid_state& running) : state(running) {
      // The program may have changed the rounding mode, or may flush subnormals as -ffast-math does.
      std::fegetenv(&saved);
      std::fesetenv(FE_DFL_ENV);
      state.recent = {};
      state.clock = state.device.clock;
    }

    ~run_scope() {
      state.device.clock = state.clock;
      std::fesetenv(&saved);
    }
  };

  /// A loop whose state never repeats may still be waiting for another block, for example one that counts its attempts.
  static constexpr std::uint64_t rounds_before_suspicion = 256;
  static constexpr std::uint64_t polling_rounds_before_suspicion = 12;
  static constexpr std::uint64_t polling_rounds_per_call = 32;
  static constexpr std::size_t most_printed_bytes = 1 << 20;

  progress run() {
    bool is_rechecking = std::exchange(has_repeated_, false);
    if (is_rechecking) cycles_.check_again();
    for (std::uint64_t polling_rounds = 0;;) {
      if (!fill()) return progress::finished;
      if (is_asked_to_pause()) {
        cycles_.forget();  // the last round may have been cut short
        return progress::waiting;
      }
      const std::size_t before = resident_.size();
      const wait_state seen = run_round();
      if (resident_.size() != before) {
        cycles_.forget();
        quiet_rounds_ = polling_rounds = 0;
        is_rechecking = false;
      } else {
        const bool repeats = !is_asked_to_pause() && cycles_.repeats(resident_);
        ++quiet_rounds_;
        const bool is_suspect = quiet_rounds_ >= rounds_before_suspicion && quiet_rounds_ % 4 == 0;
        const bool has_polled_long = seen == wait_state::polling && quiet_rounds_ >= polling_rounds_before_suspicion;
        const bool seems_to_wait = repeats || seen == wait_state::spinning || is_suspect || has_polled_long;
        // Under a seeded schedule, a loop with a warp-level sync runs one iteration per slice, so it never looks like
        // spinning.
        if (seen == wait_state::polling && resident_.size() < order_.batch_size() && admit(1)) continue;
        if (seems_to_wait && admit(resident_.size())) continue;
        has_repeated_ = repeats;
        if (repeats) return is_rechecking ? progress::stuck : progress::waiting;
        if ((seems_to_wait && seen != wait_state::working) || quiet_rounds_ % rounds_before_suspicion == 0)
          ++polling_rounds;
      }
      if (cycles_.is_watching()) continue;
      is_rechecking = false;
      if (polling_rounds >= polling_rounds_per_call || state_.device.printed.size() > most_printed_bytes)
        return progress::waiting;
    }
  }

  /// Starts the blocks that run even if none waits. Whether any block is left to run.
  bool fill() {
    if (runs_in_parallel_ && resident_.empty() && cluster_count_ - next_cluster_ > 1 && resident_clusters(state_) > 1) {
      next_cluster_ = parallel_blocks(state_, next_cluster_, cluster_count_).run(resident_);
      cycles_.forget();
    }
    if (const std::size_t least = order_.least_resident(); resident_.size() < least) admit(least - resident_.size());
    return !resident_.empty();
  }

  /// Gives each resident cluster a time slice, and retires those that finish. Returns the highest wait state of the
  /// rest.
  wait_state run_round() {
    wait_state most = wait_state::working;
    std::size_t kept = 0;
    for (std::unique_ptr<cluster_state>& each : resident_) {
      const wait_state seen = run_time_slice(*each);
      if (each->live_blocks != 0) {
        most = std::max(most, seen);
        std::swap(resident_[kept++], each);
        continue;
      }
      spare_.push_back(std::move(each));
    }
    resident_.resize(kept);
    return most;
  }

  /// Starts up to `wanted` more clusters. False if none was left, or the device had no room.
  bool admit(std::size_t wanted) {
    const std::size_t before = resident_.size();
    const std::size_t most = std::min(before + wanted, resident_clusters(state_));
    for (; resident_.size() < most && next_cluster_ < cluster_count_; ++next_cluster_) {
      if (spare_.empty()) spare_.push_back(make_cluster(state_));
      resident_.push_back(std::move(spare_.back()));
      spare_.pop_back();
      start_cluster(state_, *resident_.back(), rank_in_whole_grid(state_, order_.rank_at(next_cluster_)));
    }
    if (resident_.size() != before) cycles_.forget();
    return resident_.size() != before;
  }

  grid_state state_;
  std::shared_ptr<launch_observers> observers_;
  cycle_detector cycles_;
  std::uint64_t cluster_count_;
  block_order order_;
  bool runs_in_parallel_;
  std::uint64_t next_cluster_ = 0;
  std::uint64_t quiet_rounds_ = 0;  // since a block last finished
  bool has_repeated_ = false;
  cluster_list resident_;
  cluster_list spare_;
  std::shared_ptr<const fault> failure_;
};

grid::grid(device_state& device, const kernel& entry, launch request)
    : runner_(std::make_unique<runner>(device, entry, std::move(request))) {}
grid::~grid() = default;
progress grid::advance() { return runner_->advance(); }
const fault& grid::failure() const { return runner_->failure(); }
finding grid::deadlock() const { return runner_->describe(true); }
finding grid::hang() const { return runner_->describe(false); }

}  // namespace ktest::detail::sim::execution
