// All that the race checker keeps for one resident block.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include <ktest/sim/tools/races/barrier_order.hpp>
#include <ktest/sim/tools/races/cluster_order.hpp>
#include <ktest/sim/tools/races/observed_writes.hpp>
#include <ktest/sim/tools/races/remote_accesses.hpp>
#include <ktest/sim/tools/races/shadow_memory.hpp>
#include <ktest/sim/tools/races/strict_order.hpp>
#include <ktest/sim/tools/races/wgmma_order.hpp>

namespace ktest::detail::sim::tools::races {

/// While all accesses to a shared variable since the last barrier are reads, or all are strong, none of them can race.
/// So they are deferred, and enter shadow memory only if another kind of access comes before the next barrier. Most
/// never do.
struct deferred_access {
  lane_offsets offsets;
  access_record what;
  std::uint32_t variable;
  std::uint32_t bytes;
  bool observes;

  KTEST_DETAIL_INLINE deferred_access(const access_batch& found, const access_record& done, std::uint64_t size,
                                      bool does_observe)
      : offsets(found.offsets),
        what(done),
        variable(found.target.variable),
        bytes(static_cast<std::uint32_t>(size)),
        observes(does_observe) {}
};

/// How the shared variables were accessed since the last barrier. Variable n has bit n % 64.
struct variable_uses {
  std::uint64_t read_weakly;
  std::uint64_t written_weakly;
  std::uint64_t written_strongly;
  std::uint64_t deferred;
  unsigned atomic_sizes;  // of all variables, or-ed together
};

/// A load that is checked only once a lane uses its value.
struct speculative_load {
  access_batch batch;
  const instruction* load;
  call_frame* frame;
};

struct block_history {
  const access_log& records;
  const std::shared_ptr<cluster_history> cluster;
  block_clocks clocks{};
  released_places released{};
  copy_order copies{clocks, cluster->mbarriers};
  strict_order strict{clocks};
  wgmma_order products{};
  std::array<thread_clocks, 16> barrier_clocks{};  // what warps have released to each barrier

  std::vector<shadow_memory> shared{};  // for each shared variable
  stamp first_stamp = 0;                // lower stamps belong to other blocks
  stamp barrier_stamp = 0;              // lower stamps came before the last barrier, or from an earlier block
  bool has_copied = false;
  variable_uses uses{};
  std::vector<deferred_access> deferred{};
  std::array<std::vector<speculative_load>, 32> unused_loads{};  // of each warp
  observed_writes observed{};
  remote_accesses from_peers{clocks};
  bool may_know_peers_started = false;  // it has waited for the cluster, or read something that a peer may have sent

  // For each warp. They serve only to choose the advice.
  std::array<moment, 32> last_strong_read{};
  std::array<moment, 32> last_strong_write{};

  void begin(const grid_state& grid, std::uint64_t rank) {
    const bool is_distributed = has_distributed_memory(grid);
    clocks.cluster_size = cluster_size(grid);
    clocks.warps_in_wave = grid.device.waves.warps;
    clocks.near_keys = clocks.warps_in_wave > 1 ? thread_key(0, clocks.warps_in_wave, 0) : everyone;
    cluster->clear();
    if (is_distributed) from_peers.clear();
    may_know_peers_started = false;
    if (shared.empty() || has_copied || is_distributed) {
      shared.clear();
      for (const shared_variable& each : grid.shared_variables) shared.emplace_back(each.size);
    }
    clocks.warps.resize(grid.thread_indices.size());
    for (const int index : lanes_of{clocks.has_clocks || clocks.has_fenced ? clocks.changed_warps : 0})
      clocks.warps[static_cast<unsigned>(index)].forget_clocks();  // rather than join them at the barrier
    pass_barrier();
    first_stamp = barrier_stamp;
    if (clocks.has_clocks || clocks.has_fenced) clocks.of_all.forget();
    clocks.settled_writes.clear();
    clocks.has_clocks = clocks.has_fenced = has_copied = false;
    clocks.rank = static_cast<std::uint32_t>(rank);
    clocks.now = 1;
    clocks.last_barrier = clocks.last_published = 0;
    for (thread_clocks& each : barrier_clocks) {
      if (!each.acquired.accesses.is_empty()) each.forget();
    }
    released.clear();
    copies.clear();
    strict.clear();
    products.clear();
    observed.clear();
    last_strong_read = last_strong_write = {};
  }

  [[nodiscard]] KTEST_DETAIL_INLINE narrow_chains chains() {
    return {released, clocks.cluster_size > 1 ? &cluster->released : nullptr};
  }

  /// Exited warps count as having arrived, unless the barrier was complete without them.
  void complete_barrier(const block_state& block, unsigned id) {
    const barrier_state& state = block.barriers[id];
    const auto all_warps = static_cast<std::uint32_t>((std::uint64_t{1} << block.warps.size()) - 1);
    const bool counts_exited = state.expected == 0 || state.arrivals < state.expected;
    const std::uint32_t exited = counts_exited ? all_warps & ~block.live_warps & ~state.arrived : 0;
    if ((state.waiting | exited) == all_warps) return pass_barrier();
    order_some_warps(clocks, state.waiting, exited, barrier_clocks[id]);
  }

  /// The synchronisation that would order two racing accesses.
  [[nodiscard]] remedy remedy_for(const access_record& earlier, unsigned earlier_lane, const access_record& later,
                                  unsigned lane, const release_chains& wide) const {
    const bool are_strong = earlier.scope() != strength::weak && later.scope() != strength::weak;
    if (earlier.differs_in_size(later)) return remedy::same_size;
    if (strict.lacks_acquire(earlier, earlier_lane, later.warp(), lane) || wide.unacquired_locks.has_one_after(earlier))
      return remedy::acquire;
    if (earlier.agent() == agents::wgmma) return remedy::wait_for_wgmma;
    if (earlier.is_asynchronous())
      return copies.has_excess_bytes(earlier.agent()) ? remedy::expected_bytes : remedy::wait_for_copy;
    const bool is_pipeline =
        copies.is_pipeline() && earlier.scope() == strength::weak && later.scope() == strength::weak;
    if (earlier.block() != later.block()) {
      if (are_strong || wide.narrow_releases.has_one_after(earlier)) return remedy::wider_scope;
      const bool is_in_cluster = earlier.block() / clocks.cluster_size == later.block() / clocks.cluster_size;
      if (is_in_cluster && is_pipeline) return remedy::mbarrier;
      if (last_strong_read != std::array<moment, 32>{}) return remedy::fence;
      return is_in_cluster ? remedy::cluster_barrier : remedy::order_among_blocks;
    }
    const bool is_signalled =
        last_strong_read[later.warp()] >= earlier.time && last_strong_write[earlier.warp()] >= earlier.time;
    if (clocks.warps_in_wave != 0 && (earlier.key(0) ^ later.key(0)) < clocks.near_keys) return remedy::wave_barrier;
    if (earlier.warp() == later.warp()) return is_signalled ? remedy::fence_or_warp_barrier : remedy::warp_barrier;
    if (is_signalled) return remedy::fence_or_block_barrier;
    return is_pipeline ? remedy::mbarrier : remedy::block_barrier;
  }

 private:
  void pass_barrier() {
    order_whole_block(clocks);
    barrier_stamp = records.next_stamp();
    uses = {};
    deferred.clear();
  }
};

}  // namespace ktest::detail::sim::tools::races
