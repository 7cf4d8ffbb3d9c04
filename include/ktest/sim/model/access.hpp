// One memory access of a warp, after its addresses have been resolved and checked.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ktest/sim/model/grid.hpp>

namespace ktest::detail::sim::model {

/// The variable, allocation or call frame that an address belongs to. Its addresses are generic. For an address that
/// belongs to nothing, the target does not hold that address.
struct access_target : region {
  std::uint64_t lane_stride = 0;  // between two lanes' copies of local memory; 0 for other memory
  bool is_read_only = false;
  std::uint8_t peer = 0;             // of another block's shared memory: 1 plus that block's rank in the cluster
  std::uint32_t variable = 0;        // of shared memory: the index in the grid's `shared_variables`
  const allocation* home = nullptr;  // of global memory
  std::uint64_t offset = 0;          // of `address`, in the shared variable, the allocation or a lane's local memory

  [[nodiscard]] KTEST_DETAIL_INLINE bool is_local() const { return lane_stride != 0; }

  KTEST_DETAIL_INLINE void skip(std::uint64_t count) {
    address += count;
    size -= count;
    bytes += count;
    offset += count;
  }
};

/// The block that a target in shared memory belongs to.
[[nodiscard]] KTEST_DETAIL_INLINE block_state& owner_of(const warp_state& warp, const access_target& target) {
  return target.peer == 0 ? *warp.block : *warp.block->cluster->blocks[target.peer - 1U];
}

/// Where each lane's bytes lie, counted from the target's `bytes`. In a warp-wide access the inactive lanes have valid
/// offsets too, so that a loop can read for all 32.
struct lane_offsets {
  alignas(32) std::uint32_t of[warp_size];
  lane_mask lanes;
  std::uint32_t differing;  // includes every bit in which some offset differs from the first
  bool is_consecutive;      // each of the 32 lanes' bytes directly follow those of the lane before

  [[nodiscard]] KTEST_DETAIL_INLINE std::uint32_t first() const { return of[first_lane(lanes)]; }
  [[nodiscard]] KTEST_DETAIL_INLINE bool is_dense() const { return is_consecutive && lanes == all_lanes; }
};

/// The lanes of one access that share a target. Nearly always those are all active lanes.
struct access_batch {
  access_target target;
  lane_offsets offsets;

  KTEST_DETAIL_INLINE access_batch() : target{} {}  // GCC would call an implicit constructor, unoptimised

  [[nodiscard]] KTEST_DETAIL_INLINE std::byte* bytes_of(int lane) const { return target.bytes + offsets.of[lane]; }

  /// The part of the target that begins at the lane's bytes.
  [[nodiscard]] KTEST_DETAIL_INLINE access_target target_of(int lane) const {
    access_target own = target;
    own.skip(offsets.of[lane] - static_cast<std::uint64_t>(lane) * target.lane_stride);
    own.bytes = bytes_of(lane);
    return own;
  }
};

/// Shadow memory counts from an aligned address, which registered host memory need not start at.
[[nodiscard]] KTEST_DETAIL_INLINE std::uint64_t shadow_offset_of(const allocation& home, std::uint64_t address) {
  return address - home.whole.address + home.whole.address % widest_access;
}

[[nodiscard]] KTEST_DETAIL_INLINE std::uint64_t shadow_offset_of(const access_target& target) {
  return target.offset + (target.home != nullptr ? target.home->whole.address % widest_access : 0);
}

[[nodiscard]] KTEST_DETAIL_INLINE std::uint64_t shadow_bytes_of(const allocation& home) {
  return shadow_offset_of(home, home.whole.address + home.whole.size);
}

/// Who performs an access. An asynchronous copy is not in its thread's program order, so it counts as a separate agent
/// beside that thread. Each agent completes its copies in order.
namespace agents {
inline constexpr std::uint16_t thread = 0;
inline constexpr std::uint16_t copies = 1;
inline constexpr std::uint16_t bulk_copies = 2;
inline constexpr std::uint16_t wgmma = 3;  // one for all lanes of a warp

/// The bulk copies that complete on the mbarrier at this address.
[[nodiscard]] constexpr std::uint16_t completing_on(std::uint64_t address) {
  return static_cast<std::uint16_t>(4 + address % (std::uint64_t{1} << 32) / 8 % 65521);
}
}  // namespace agents

/// Some bits of one lane's operand.
struct register_bits {
  int operand = -1;  // negative for none
  int lane = 0;
  int first = 0;
  int count = 64;

  [[nodiscard]] std::uint64_t mask() const { return ~std::uint64_t{0} >> (64 - count); }
  [[nodiscard]] std::uint64_t value(const step& now) const { return now.get_any(operand, lane) >> first & mask(); }
};

}  // namespace ktest::detail::sim::model
