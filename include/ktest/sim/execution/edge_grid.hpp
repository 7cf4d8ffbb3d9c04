// The blocks that run under ktest::edge_groups: the first and the last few on each axis, in whole clusters.
#pragma once

#include <algorithm>
#include <cstdint>

#include <ktest/sim/model/grid.hpp>

namespace ktest::detail::sim::execution {

[[nodiscard]] inline std::uint64_t cluster_along(const core::launch_shape& shape, int axis) {
  return std::max<std::uint64_t>(model::along(shape.cluster, axis), 1);
}

/// The rank in the whole grid of the cluster that has this rank among those that run.
[[nodiscard]] inline std::uint64_t rank_in_whole_grid(const model::grid_state& grid, std::uint64_t rank) {
  if (grid.settings.options.edge_groups == 0) return rank;
  const core::launch_shape& shape = grid.request.shape;
  std::uint64_t whole_rank = 0;
  std::uint64_t stride = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const std::uint64_t running = model::along(grid.running, axis) / cluster_along(shape, axis);
    const std::uint64_t all = model::along(shape.grid, axis) / cluster_along(shape, axis);
    const std::uint64_t index = rank % running;
    whole_rank += (index < running / 2 ? index : index + all - running) * stride;
    rank /= running;
    stride *= all;
  }
  return whole_rank;
}

/// How many blocks run on each axis. All blocks of a cooperative launch do, since they wait for each other.
[[nodiscard]] inline core::extent running_blocks(const core::launch_shape& shape, std::uint64_t at_each_edge) {
  if (at_each_edge == 0 || shape.cooperative) return shape.grid;
  const auto on_axis = [&](int axis) {
    const std::uint64_t all = model::along(shape.grid, axis);
    return static_cast<long long>(
        std::min(all, 2 * numeric::round_up(std::min(at_each_edge, all), cluster_along(shape, axis))));
  };
  return {on_axis(0), on_axis(1), on_axis(2)};
}

}  // namespace ktest::detail::sim::execution
