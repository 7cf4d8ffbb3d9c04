// Masks of a warp's lanes, and loops over lanes in a form that the compiler vectorises.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ktest/sim/numeric/bits.hpp>

namespace ktest::detail::sim::model {

using numeric::bits_as, numeric::cell, numeric::from_cell, numeric::to_cell;
using numeric::read_bytes, numeric::round_up, numeric::write_bytes;

inline constexpr int warp_size = 32;

using lane_mask = std::uint32_t;
inline constexpr lane_mask all_lanes = ~lane_mask{0};

/// A loop over all lanes. Vectorised, it has only a few iterations, and unrolling those keeps values in host registers.
#if defined(__clang__)
// NOLINTNEXTLINE(bugprone-macro-parentheses,modernize-loop-convert)
#define KTEST_DETAIL_EACH_LANE(lane) for (int lane = 0; lane < warp_size; ++lane)
#else
#define KTEST_DETAIL_EACH_LANE(lane) _Pragma("GCC unroll 8") for (int lane = 0; lane < warp_size; ++lane)
#endif

template <class Cell>
struct alignas(32) bit_of_each_lane {
  Cell bits[warp_size] = {};

  constexpr bit_of_each_lane() {
    for (int lane = 0; lane < warp_size; ++lane) bits[lane] = Cell{1} << lane;
  }
};

/// Reading a lane's bit from a table lets a loop vectorise on processors that lack variable shifts.
template <class Cell>
inline constexpr bit_of_each_lane<Cell> lane_bits{};
inline constexpr const lane_mask (&lane_bit)[warp_size] = lane_bits<lane_mask>.bits;

[[nodiscard]] KTEST_DETAIL_INLINE bool has_lane(lane_mask lanes, int lane) { return (lanes & lane_bit[lane]) != 0; }
[[nodiscard]] KTEST_DETAIL_INLINE int first_lane(lane_mask lanes) { return __builtin_ctz(lanes); }

/// __builtin_popcount would be a library call unless the target is known to have the instruction.
[[nodiscard]] KTEST_DETAIL_INLINE int count_lanes(lane_mask lanes) {
  lanes -= lanes >> 1 & 0x55555555;
  lanes = (lanes & 0x33333333) + (lanes >> 2 & 0x33333333);
  return static_cast<int>(((lanes + (lanes >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24);
}

/// Zero for a lane that is in the mask, and all ones for any other.
template <class Cell>
[[nodiscard]] KTEST_DETAIL_INLINE Cell unless_lane(lane_mask lanes, int lane) {
  return Cell{0} - static_cast<Cell>((lanes & lane_bits<Cell>.bits[lane]) == 0);
}

/// Copies a register in 32-byte vectors. A plain loop becomes a memcpy with narrower stores, which stall the next
/// instruction's loads.
template <class Cell>
KTEST_DETAIL_INLINE void copy_lanes(void* to, const void* from) {
  typedef Cell piece __attribute__((vector_size(32), aligned(1), may_alias));  // NOLINT(modernize-use-using)
#pragma GCC unroll 8
  for (std::size_t index = 0; index < warp_size * sizeof(Cell) / sizeof(piece); ++index)
    static_cast<piece*>(to)[index] = static_cast<const piece*>(from)[index];
}

template <class Cell>
KTEST_DETAIL_INLINE void set_lanes(Cell* to, const Cell (&values)[warp_size], lane_mask written) {
  if (written == all_lanes) return copy_lanes<Cell>(to, values);
  KTEST_DETAIL_EACH_LANE(lane) {
    const Cell kept = unless_lane<Cell>(written, lane);
    to[lane] = (to[lane] & kept) | (values[lane] & ~kept);
  }
}

/// `for (int lane : lanes_of{mask})` visits the set bits, from the lowest.
struct lanes_of {
  lane_mask rest;

  [[nodiscard]] KTEST_DETAIL_INLINE lanes_of begin() const { return *this; }
  [[nodiscard]] KTEST_DETAIL_INLINE static lanes_of end() { return {0}; }
  [[nodiscard]] KTEST_DETAIL_INLINE int operator*() const { return first_lane(rest); }
  [[nodiscard]] KTEST_DETAIL_INLINE bool operator!=(lanes_of other) const { return rest != other.rest; }
  KTEST_DETAIL_INLINE void operator++() { rest &= rest - 1; }
};

}  // namespace ktest::detail::sim::model
