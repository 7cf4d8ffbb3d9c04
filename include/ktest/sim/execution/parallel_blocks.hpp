// Runs a grid's blocks on several host threads, for as long as the blocks do not wait for each other.
//
// Each thread has its own `grid_state`, and takes a few more blocks whenever it has finished its own. If the blocks of
// all threads are waiting, they go back to the launching thread, which can start more blocks and prove a deadlock.
// The blocks of a cluster stay on one thread.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <deque>
#include <exception>
#include <memory>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include <ktest/sim/execution/blocks.hpp>

namespace ktest::detail::sim::execution {

/// The blocks of a cooperative launch wait by design. Tools, the device heap and the order of printf's output need one
/// thread.
[[nodiscard]] inline bool can_run_in_parallel(const grid_state& grid) {
  const auto is_library_function = [](const function* each) {
    return !each->is_defined() && each->self->name != "__assertfail";
  };
  return is_parallel(grid) && grid.observers == nullptr && !grid.request.shape.cooperative &&
         std::none_of(grid.kernel.functions.begin(), grid.kernel.functions.end(), is_library_function);
}

class parallel_blocks {
 public:
  parallel_blocks(grid_state& launched, std::uint64_t next_cluster, std::uint64_t cluster_count)
      : grid_(launched), cluster_count_(cluster_count), next_cluster_(next_cluster) {
    for (function* const each : launched.kernel.functions) {
      if (each->is_defined()) static_cast<void>(instructions::decoded(*each));  // decoding is not thread-safe
    }
    const std::uint64_t count =
        std::min<std::uint64_t>({launched.settings.threads, resident_clusters(launched), cluster_count - next_cluster});
    while (workers_.size() < count) workers_.emplace_back(launched);
    // The device must be able to hold all unfinished blocks, and the threads' last batches should end together.
    const std::uint64_t share =
        std::min<std::uint64_t>(resident_clusters(launched), (cluster_count - next_cluster) / 16);
    widest_batch_ = std::clamp<std::uint64_t>(share / count, 1, 32);
  }

  /// Appends the clusters that have started but not finished, and returns the rank of the first that has not started.
  /// Rethrows a block's fault.
  [[nodiscard]] std::uint64_t run(cluster_list& unfinished) {
    std::vector<std::thread> threads;
    threads.reserve(workers_.size());
    try {
      for (worker& each : workers_) threads.emplace_back([this, &each] { work(each); });
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the threads that did start run all blocks
    }
    // This thread only waits. Its allocations lie next to the decoded code, so its writes would cause false sharing.
    if (threads.empty()) work(workers_.front());
    for (std::thread& each : threads) each.join();

    for (worker& each : workers_) {
      grid_.clock += each.state.clock - each.began;

      if (each.failure) std::rethrow_exception(each.failure);
    }
    for (worker& each : workers_) {
      if (each.current && each.current->live_blocks != 0) {
        for (const std::unique_ptr<block_state>& block : each.current->blocks) {
          for (warp_state& moved : block->warps) moved.grid = &grid_;
        }
        unfinished.push_back(std::move(each.current));
      }
      for (; each.next < each.end; ++each.next)
        start_cluster(grid_, *unfinished.emplace_back(make_cluster(grid_)), each.next);
    }
    return std::min(next_cluster_.load(), cluster_count_);
  }

 private:
  struct alignas(128) worker {
    grid_state state;
    std::uint64_t began;
    std::unique_ptr<cluster_state> current;
    std::uint64_t next = 0;  // the ranks of the clusters that it has taken but not started
    std::uint64_t end = 0;
    std::exception_ptr failure;

    explicit worker(const grid_state& launched)
        : state{launched.device, launched.kernel, launched.request, launched.settings, launched.number},
          began(launched.clock) {
      state.clock = began;
    }
  };

  [[nodiscard]] bool take(worker& me, std::uint64_t batch) {
    me.next = next_cluster_.fetch_add(batch);
    me.end = std::min(me.next + batch, cluster_count_);
    return me.next < me.end;
  }

  void work(worker& me) {
    ++at_work_;
    try {
      prepare(me.state);
      me.current = make_cluster(me.state);
      // Batches reduce contention on the counter, but would serialise blocks that wait for each other.
      for (std::uint64_t batch = 1; !is_over_ && (me.next < me.end || take(me, batch));) {
        start_cluster(me.state, *me.current, me.next++);
        batch = finish(*me.current) == wait_state::working ? std::min(batch + 1, widest_batch_) : 1;
      }
    } catch (...) {
      me.failure = std::current_exception();
      is_over_ = true;
    }
    --at_work_;
  }

  /// Runs a cluster to its end, and returns its highest wait state. A waiting one keeps trying while any other thread
  /// makes progress, since that may be what it waits for.
  wait_state finish(cluster_state& current) {
    constexpr std::uint64_t polling_weight = 256;
    constexpr std::uint64_t most_suspicion = 256 * polling_weight;
    bool waits = false;
    wait_state most = wait_state::working;
    for (std::uint64_t suspicion = 0;;) {
      const wait_state seen = run_time_slice(current);
      if (is_asked_to_pause()) is_over_ = true;
      most = std::max(most, seen);
      suspicion += seen == wait_state::working ? 1 : polling_weight;
      const bool leaves = current.live_blocks == 0 || is_over_;
      const bool waits_now = !leaves && (seen == wait_state::spinning || suspicion >= most_suspicion);
      if (std::exchange(waits, waits_now) != waits_now) at_work_ += waits ? -1 : 1;
      if (leaves) return most;
      if (!waits) continue;
      if (at_work_ == 0) is_over_ = true;
      std::this_thread::yield();
    }
  }

  grid_state& grid_;
  std::uint64_t cluster_count_;
  std::uint64_t widest_batch_;
  std::deque<worker> workers_;
  std::atomic<int> at_work_{0};
  std::atomic<bool> is_over_{false};
  alignas(128) std::atomic<std::uint64_t> next_cluster_;
};

}  // namespace ktest::detail::sim::execution
