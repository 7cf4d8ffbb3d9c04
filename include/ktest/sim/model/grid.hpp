// The state that all blocks of one launch share, and how a thread ends its kernel with an error.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <mutex>
#include <vector>

#include <ktest/sim/memory/windows.hpp>
#include <ktest/sim/memory/write_log.hpp>
#include <ktest/sim/model/cluster.hpp>
#include <ktest/sim/model/kernel.hpp>
#include <ktest/sim/model/launch.hpp>

namespace ktest::detail::sim::model {

using namespace memory;

/// A shared variable's address, and its offset in each block's `shared`.
struct shared_variable {
  std::uint64_t address;
  std::uint64_t size;
  std::uint64_t offset;
  const symbol* declared;  // null for the reserved memory, which comes first, and for the dynamic memory
};

/// threadIdx of each lane of a warp, axis by axis.
struct alignas(64) warp_indices {
  std::uint32_t along[3][warp_size];
};

struct launch_observers;

struct grid_state {
  device_state& device;
  const model::kernel& kernel;
  launch request;
  model::settings settings;               // as they were at the launch
  std::uint64_t number = 0;               // %gridid
  std::uint64_t schedule_key = 0;         // from which a random schedule makes its choices
  core::extent running{};                 // how many blocks run on each axis: all, except under ktest::edge_groups
  launch_observers* observers = nullptr;  // null if no tool observes this launch

  std::vector<warp_indices> thread_indices{};       // for each warp of a block
  std::vector<shared_variable> shared_variables{};  // sorted by address
  std::uint64_t shared_bytes = 0;
  std::uint64_t workspace = 0;  // the address that grid.sync() uses in a cooperative launch
  std::uint32_t block_slots = 0;
  std::uint32_t frame_slots = 0;

  std::array<allocation*, 64> recent{};  // a cache, indexed by an address's megabyte, which no two allocations share
  write_log writes{};
  std::uint64_t clock = 0;  // a copy of the device's, so that host threads can count independently
};

/// Whether other host threads may be running other blocks of the grid.
[[nodiscard]] inline bool is_parallel(const grid_state& grid) { return grid.settings.threads > 1; }

[[nodiscard]] inline bool leaves_blocks_out(const grid_state& grid) {
  const core::extent& all = grid.request.shape.grid;
  return grid.running.x != all.x || grid.running.y != all.y || grid.running.z != all.z;
}

/// For an operation that is atomic on a GPU but not on the host.
[[nodiscard]] inline std::unique_lock<std::mutex> lock_if_parallel(grid_state& grid) {
  return is_parallel(grid) ? std::unique_lock<std::mutex>(grid.device.exclusion) : std::unique_lock<std::mutex>();
}

[[nodiscard]] inline std::uint64_t along(const core::extent& size, int axis) {
  return static_cast<std::uint64_t>(axis == 0 ? size.x : axis == 1 ? size.y : size.z);
}

/// In blocks.
[[nodiscard]] inline std::uint64_t cluster_along(const grid_state& grid, int axis) {
  return std::max<std::uint64_t>(along(grid.request.shape.cluster, axis), 1);
}

[[nodiscard]] inline std::uint64_t clusters_along(const grid_state& grid, int axis) {
  return along(grid.request.shape.grid, axis) / cluster_along(grid, axis);
}

[[nodiscard]] inline std::uint32_t cluster_size(const grid_state& grid) {
  return static_cast<std::uint32_t>(cluster_along(grid, 0) * cluster_along(grid, 1) * cluster_along(grid, 2));
}

/// Whether a block may access the shared memory of another.
[[nodiscard]] inline bool has_distributed_memory(const grid_state& grid) {
  return grid.kernel.addresses_cluster && cluster_size(grid) > 1;
}

[[nodiscard]] inline index3 index_within(std::uint64_t rank, std::uint64_t width, std::uint64_t height) {
  return {static_cast<std::uint32_t>(rank % width), static_cast<std::uint32_t>(rank / width % height),
          static_cast<std::uint32_t>(rank / width / height)};
}

[[nodiscard]] inline index3 block_index(const grid_state& grid, std::uint64_t rank) {
  const core::launch_shape& shape = grid.request.shape;
  if (!shape.has_clusters()) return index_within(rank, along(shape.grid, 0), along(shape.grid, 1));
  const index3 cluster = index_within(rank / cluster_size(grid), clusters_along(grid, 0), clusters_along(grid, 1));
  index3 id = index_within(rank % cluster_size(grid), cluster_along(grid, 0), cluster_along(grid, 1));
  for (unsigned axis = 0; axis < 3; ++axis)
    id[axis] += cluster[axis] * static_cast<std::uint32_t>(cluster_along(grid, static_cast<int>(axis)));
  return id;
}

[[nodiscard]] inline index3 thread_index(const grid_state& grid, unsigned warp, int lane) {
  const warp_indices& all = grid.thread_indices[warp];
  return {all.along[0][lane], all.along[1][lane], all.along[2][lane]};
}

/// Thrown by a handler to end the kernel. The interpreter adds the thread and the backtrace.
struct lane_fault {
  fault what;
  int lane;
};

/// Throws a `lane_fault` with no finding.
[[noreturn]] void stop_kernel(int lane, fault_kind error);

/// Throws a `lane_fault`. The first line of the formatted text is the finding's summary, and the rest its detail.
[[noreturn]] __attribute__((format(printf, 4, 5))) void stop_with(int lane, fault_kind error, finding_kind kind,
                                                                  const char* format, ...);

}  // namespace ktest::detail::sim::model
