// Thread blocks that start together, share a barrier, and can reach each other's shared memory. In a launch without
// clusters, each block is a cluster of its own.
#pragma once

#include <memory>
#include <vector>

#include <ktest/sim/model/block.hpp>

namespace ktest::detail::sim::model {

inline constexpr unsigned most_blocks_in_cluster = 16;

/// A block that has exited keeps its state until the whole cluster has.
struct cluster_state {
  std::vector<std::unique_ptr<block_state>> blocks{};  // by `cluster_rank`
  unsigned live_blocks = 0;
  bool has_arrivals = false;  // in the current phase of its barrier
};

/// barrier.cluster has no operands. Its `modes::operation` is `barrier_mode::arrive` or `wait`.
[[nodiscard]] inline bool is_cluster_wait(const path& lanes) {
  return lanes.state == path::status::at_cluster_barrier &&
         static_cast<barrier_mode>(lanes.pc->mode.operation) == barrier_mode::wait;
}

}  // namespace ktest::detail::sim::model
