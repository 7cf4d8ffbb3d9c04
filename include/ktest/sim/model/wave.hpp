// A wave of an AMD GPU is one warp of 32 lanes, or two consecutive ones that run in lockstep. So handlers and tools
// that look at one lane at a time serve waves of 64 unchanged.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>

#include <ktest/sim/model/grid.hpp>

namespace ktest::detail::sim::model {

inline constexpr int most_warps_in_wave = 2;

/// In the `immediate` of an exit: it also ends the inactive lanes of the wave.
inline constexpr std::int64_t exits_whole_wave = 1;

/// Whether the lanes of a wave that are on the one path run before those on the other.
[[nodiscard]] inline bool comes_first(const path& one, const path& other) {
  if (one.frame->depth != other.frame->depth) return one.frame->depth > other.frame->depth;
  return std::less<>()(one.pc, other.pc);
}

class wave {
 public:
  /// The wave that this warp is part of.
  KTEST_DETAIL_INLINE explicit wave(warp_state& member) {
    const unsigned warps = member.grid->device.waves.warps;
    first_ = &member - (member.index & (warps - 1));
    end_ = first_ + std::min<std::size_t>(warps, member.block->warps.size() - first_->index);
  }

  /// The last wave of a block may lack its second warp.
  [[nodiscard]] KTEST_DETAIL_INLINE warp_state* begin() const { return first_; }
  [[nodiscard]] KTEST_DETAIL_INLINE warp_state* end() const { return end_; }

  /// The number in the wave of the warp's lane 0.
  [[nodiscard]] KTEST_DETAIL_INLINE int first_lane_of(const warp_state& member) const {
    return static_cast<int>(&member - first_) * warp_size;
  }

  /// The warp that has this lane of the wave.
  [[nodiscard]] KTEST_DETAIL_INLINE warp_state& warp_of(int lane) const { return first_[lane / warp_size]; }

  /// The lanes that execute the current `control_flow::wave_sync`. AMD calls this the execution mask.
  [[nodiscard]] KTEST_DETAIL_INLINE std::uint64_t active() const {
    return first_->synced_lanes | (end_ - first_ > 1 ? std::uint64_t{first_[1].synced_lanes} << warp_size : 0);
  }

  /// What an active lane has given to it: operand 1 in the low half, and operand 2 in the high.
  [[nodiscard]] KTEST_DETAIL_INLINE std::uint64_t operands_of(int lane) const {
    return warp_of(lane).sync_values[lane % warp_size];
  }

  /// If operand 1 is a predicate: the active lanes in which it is true.
  [[nodiscard]] KTEST_DETAIL_INLINE std::uint64_t votes() const {
    return (first_->sync_values[0] % (std::uint64_t{1} << warp_size) | end_[-1].sync_values[0] << warp_size) & active();
  }

 private:
  warp_state* first_;
  warp_state* end_;
};

}  // namespace ktest::detail::sim::model
