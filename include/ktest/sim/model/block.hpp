// The state of one thread block: its warps, its shared memory and its 16 barriers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <ktest/sim/model/finding.hpp>
#include <ktest/sim/model/warp.hpp>

namespace ktest::detail::sim::model {

/// A barrier counts warps. A warp arrives when all its live lanes have reached the barrier.
struct barrier_state {
  std::uint32_t arrived = 0;   // a bit for each warp
  std::uint32_t waiting = 0;   // the same, without the warps that used bar.arrive and went on
  std::uint32_t arrivals = 0;  // a warp can arrive twice
  std::uint32_t expected = 0;  // in warps; 0 for the whole block
  std::uint32_t threads = 0;
  std::uint32_t votes = 0;  // for bar.red: how many of those threads had a true predicate
};

/// Eight bytes of shared memory. PTX leaves the layout opaque. The token that an arrival returns is the state before
/// it.
struct mbarrier {
  std::uint64_t expected : 20;
  std::uint64_t pending : 21;
  std::uint64_t transactions : 22;  // wraps around, since bytes may complete before they are expected
  std::uint64_t phase : 1;

  void add(std::int64_t arrivals, std::int64_t bytes) {
    pending = (pending + static_cast<std::uint64_t>(arrivals)) & 0x1FFFFF;
    transactions = (transactions + static_cast<std::uint64_t>(bytes)) & 0x3FFFFF;
    if (pending != 0 || transactions != 0) return;
    pending = expected;
    phase = phase == 0;
  }

  /// Negative if more bytes have completed than were expected.
  [[nodiscard]] std::int32_t pending_bytes() const {
    return static_cast<std::int32_t>(transactions ^ 0x200000) - 0x200000;
  }
};

struct cluster_state;

struct block_state {
  std::uint32_t slot = 0;  // a small index that no other resident block has, for tools' own tables
  std::uint64_t rank = 0;  // the linear blockIdx, except that the blocks of a cluster have consecutive ranks
  index3 id{};
  cluster_state* cluster = nullptr;
  std::uint32_t cluster_rank = 0;
  std::uint32_t shared_base = 0;  // of its own shared addresses
  std::vector<warp_state> warps{};
  std::uint32_t live_warps = 0;  // a bit for each
  std::vector<std::byte> shared{};
  std::array<barrier_state, 16> barriers{};
  std::uint32_t open_barriers = 0;  // a bit for each at which a warp has arrived
  unsigned passes = 0;              // over its warps, counted while a seeded schedule varies their order
  // A bit for each warp.
  std::uint32_t cluster_arrivals = 0;  // it has arrived in the current phase of the cluster's barrier
  std::uint32_t cluster_passes = 0;    // the phase in which it arrived is complete, and it has not waited for that yet
};

/// The shared address of a place that is given without the block's rank, as in a wgmma descriptor.
[[nodiscard]] inline std::uint64_t own_shared_address(const block_state& block, std::uint64_t offset) {
  return block.shared_base + offset;
}

// A barrier instruction has these operands: the barrier's id, its thread count or 0, and for bar.red a predicate and
// a result. Its `modes::operation` is a `barrier_mode`.
enum class barrier_mode : std::uint8_t { wait, arrive, count, all, any };

/// In `modes::flags`: all threads of a warp promise to execute this same instruction, as with every `bar`.
inline constexpr std::uint16_t aligned_barrier = 1;

[[nodiscard]] inline unsigned barrier_id(const step& now, int lane) { return now.get<unsigned>(0, lane); }

[[nodiscard]] inline bool is_reduction(const path& at_barrier) {
  return static_cast<barrier_mode>(at_barrier.pc->mode.operation) >= barrier_mode::count;
}

[[nodiscard]] inline unsigned barrier_thread_count(warp_state& warp, const path& at_barrier) {
  return step_of(warp, at_barrier).get<unsigned>(1, first_lane(at_barrier.lanes));
}

}  // namespace ktest::detail::sim::model
