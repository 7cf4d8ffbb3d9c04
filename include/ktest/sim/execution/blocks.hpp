// How a grid's clusters and blocks are created and started, and how their warps share time.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <utility>

#include <ktest/sim/execution/grid.hpp>
#include <ktest/sim/execution/interpreter.hpp>
#include <ktest/sim/execution/schedule.hpp>

namespace ktest::detail::sim::execution {

[[nodiscard]] inline std::uint64_t volume(const core::extent& size) {
  return along(size, 0) * along(size, 1) * along(size, 2);
}

[[nodiscard]] inline std::uint64_t block_size(const grid_state& grid) { return volume(grid.request.shape.group); }

[[nodiscard]] inline std::uint64_t cluster_count(const grid_state& grid) {
  return volume(grid.running) / cluster_size(grid);
}

/// How many the device holds at once.
[[nodiscard]] inline std::size_t resident_clusters(const grid_state& grid) {
  return std::max<std::size_t>(grid.request.resident_groups / cluster_size(grid), 1);
}

/// Computes what all blocks of the grid have in common.
inline void prepare(grid_state& grid) {
  const core::launch_shape& shape = grid.request.shape;
  grid.request.parameters.resize(grid.kernel.parameter_bytes + widest_access);
  grid.thread_indices.resize(round_up(block_size(grid), warp_size) / warp_size);
  for (std::uint64_t rank = 0; rank < block_size(grid); ++rank) {
    std::uint64_t rest = rank;
    for (int axis = 0; axis < 3; rest /= along(shape.group, axis++)) {
      grid.thread_indices[rank / warp_size].along[axis][rank % warp_size] =
          static_cast<std::uint32_t>(rest % along(shape.group, axis));
    }
  }

  const auto add_shared = [&](std::uint64_t address, std::uint64_t size, const symbol* variable) {
    grid.shared_variables.push_back({address, size, grid.shared_bytes, variable});
    grid.shared_bytes += round_up(size, widest_access);
  };
  add_shared(grid.kernel.reserved_shared_address, reserved_shared_bytes, nullptr);
  for (const auto& [declared, address] : grid.kernel.shared_variables) add_shared(address, declared->size, declared);
  add_shared(grid.kernel.dynamic_shared_address, shape.shared_bytes, nullptr);

  if (!shape.cooperative) return;
  const allocation* const workspace = grid.device.memory.allocate(memory_kind::variable, 8, "the grid's barrier");
  if (workspace == nullptr) throw std::bad_alloc();
  grid.workspace = workspace->whole.address;
}

[[nodiscard]] inline std::unique_ptr<block_state> make_block(grid_state& grid) {
  auto made = std::make_unique<block_state>();
  made->slot = grid.block_slots++;
  made->shared.resize(grid.shared_bytes + widest_access);
  fill_fresh(made->shared.data(), made->shared.size());
  made->warps.reserve(grid.thread_indices.size());
  for (unsigned index = 0; index < grid.thread_indices.size(); ++index)
    made->warps.push_back({&grid, made.get(), index});
  return made;
}

[[nodiscard]] inline std::unique_ptr<cluster_state> make_cluster(grid_state& grid) {
  auto made = std::make_unique<cluster_state>();
  for (std::uint32_t rank = 0; rank < cluster_size(grid); ++rank) {
    block_state& block = *made->blocks.emplace_back(make_block(grid));
    block.cluster = made.get();
    block.cluster_rank = rank;
    block.shared_base = has_distributed_memory(grid) ? rank * shared_bytes_of_block : 0;
  }
  return made;
}

/// Registers and memory keep what an earlier block left there, as on a GPU.
inline void start_block(grid_state& grid, block_state& next, std::uint64_t rank) {
  next.rank = rank;
  next.id = block_index(grid, rank);
  if (std::exchange(next.open_barriers, 0) != 0) next.barriers = {};
  next.passes = next.cluster_arrivals = next.cluster_passes = 0;
  announce(grid, events::block_start{next});
  const code& body = instructions::decoded(*grid.kernel.entry);
  for (warp_state& each : next.warps) {
    const std::uint64_t threads = block_size(grid) - std::uint64_t{each.index} * warp_size;
    each.live = each.launched = threads >= warp_size ? all_lanes : lane_bit[threads] - 1;
    each.failed_waits = 0;
    each.wgmma_groups = 0;
    call_frame& outermost = enter_frame(each, *grid.kernel.entry, nullptr, nullptr, each.live);
    each.paths.push_back({body.instructions.data(), &outermost, each.live});
    next.live_warps |= 1U << each.index;
  }
}

inline void start_cluster(grid_state& grid, cluster_state& next, std::uint64_t rank) {
  next.live_blocks = static_cast<unsigned>(next.blocks.size());
  next.has_arrivals = false;
  for (const std::unique_ptr<block_state>& each : next.blocks)
    start_block(grid, *each, rank * next.blocks.size() + each->cluster_rank);
}

/// Gives every warp one time slice, from the lowest. Returns whether any ran, and raises `most` to their wait state.
inline bool run_default_pass(block_state& block, wait_state& most) {
  bool has_run = false;
  for (const int index : lanes_of{block.live_warps}) {
    warp_state& next = block.warps[static_cast<unsigned>(index)];
    if (next.is_at_barrier) continue;
    has_run |= run_time_slice(next);
    most = std::max(most, next.waiting);
  }
  return has_run;
}

[[nodiscard]] inline bool is_asked_to_pause() { return pause_requests.load(std::memory_order_relaxed) != 0; }

/// Makes several passes over the warps of a cluster, and returns their wait state in the later passes. A cluster in
/// which no warp can run counts as spinning.
inline wait_state run_time_slice(cluster_state& cluster) {
  const block_state& first = *cluster.blocks.front();
  const std::uint64_t seed = first.warps.front().grid->settings.seed;
  const auto run_waves = first.warps.front().grid->device.waves.run_pass;
  const int passes = passes_per_slice(first, seed);
  wait_state most = wait_state::working;
  for (int pass = 0; pass < passes && cluster.live_blocks != 0 && !is_asked_to_pause(); ++pass) {
    if (pass == passes / 2) most = wait_state::working;
    bool has_run = false;
    for (std::size_t position = 0; position < cluster.blocks.size(); ++position) {
      has_run |= run_waves != nullptr ? run_waves(*cluster.blocks[position], most)
                 : seed == 0          ? run_default_pass(*cluster.blocks[position], most)
                                      : run_seeded_pass(block_at_position(cluster, seed, position), seed, most);
    }
    if (!has_run) return wait_state::spinning;
  }
  return most;
}

}  // namespace ktest::detail::sim::execution
