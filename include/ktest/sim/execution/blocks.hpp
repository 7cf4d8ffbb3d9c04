// How a grid's blocks are created and started, and how their warps share time.
#pragma once

#include <algorithm>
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
  add_shared(reserved_shared_address, reserved_shared_bytes, nullptr);
  add_shared(dynamic_shared_address, shape.shared_bytes, nullptr);
  for (const symbol* each : grid.kernel.shared_variables) add_shared(each->address, each->size, each);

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

/// Registers and memory keep what an earlier block left there, as on a GPU.
inline void start_block(grid_state& grid, block_state& next, std::uint64_t rank) {
  next.rank = rank;
  next.id = block_index(grid, rank);
  if (std::exchange(next.open_barriers, 0) != 0) next.barriers = {};
  next.passes = 0;
  announce(grid, events::block_start{next});
  const code& body = instructions::decoded(*grid.kernel.entry);
  for (warp_state& each : next.warps) {
    const std::uint64_t threads = block_size(grid) - std::uint64_t{each.index} * warp_size;
    each.live = each.launched = threads >= warp_size ? all_lanes : lane_bit[threads] - 1;
    each.failed_waits = 0;
    call_frame& outermost = enter_frame(each, *grid.kernel.entry, nullptr, nullptr, each.live);
    each.paths.push_back({body.instructions.data(), &outermost, each.live});
    next.live_warps |= 1U << each.index;
  }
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

/// Makes several passes over the block's warps, and returns their wait state in the later passes. A block in which no
/// warp can run counts as spinning.
inline wait_state run_time_slice(block_state& block) {
  const std::uint64_t seed = block.warps.front().grid->settings.seed;
  const int passes = passes_per_slice(block, seed);
  wait_state most = wait_state::working;
  for (int pass = 0; pass < passes && block.live_warps != 0 && !is_asked_to_pause(); ++pass) {
    if (pass == passes / 2) most = wait_state::working;
    if (!(seed == 0 ? run_default_pass(block, most) : run_seeded_pass(block, seed, most))) return wait_state::spinning;
  }
  return most;
}

}  // namespace ktest::detail::sim::execution
