// Which bytes of a warp's local variables nothing has written. Lanes nearly always access the same offset together, so
// each byte has a mask of lanes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <ktest/sim/model/access.hpp>

namespace ktest::detail::sim::tools::uninit {

using namespace model;

class unwritten_locals {
 public:
  [[nodiscard]] KTEST_DETAIL_INLINE bool is_empty() const { return lanes_.empty(); }

  void add(std::uint64_t first, std::uint64_t end, lane_mask lanes) {
    if (lanes_.size() < end) lanes_.resize(end);
    for (std::uint64_t offset = first; offset < end; ++offset) lanes_[offset] |= lanes;
  }

  void remove(std::uint64_t first, std::uint64_t end, lane_mask lanes) {
    end = std::min<std::uint64_t>(end, lanes_.size());
    for (std::uint64_t offset = first; offset < end; ++offset) lanes_[offset] &= ~lanes;
  }

  /// The taint of up to eight bytes of one lane.
  [[nodiscard]] std::uint64_t bits(std::uint64_t first, std::uint64_t count, int lane) const {
    std::uint64_t found = 0;
    for (std::uint64_t index = 0; index < count && first + index < lanes_.size(); ++index)
      found |= has_lane(lanes_[first + index], lane) ? std::uint64_t{0xFF} << 8 * index : 0;
    return found;
  }

  void note_store(const access_batch& batch, std::uint64_t bytes) {
    for_each_offset(batch, [&](std::uint64_t first, lane_mask lanes) { remove(first, first + bytes, lanes); });
  }

  /// The lanes of a load that read an unwritten byte.
  [[nodiscard]] lane_mask lanes_reading(const access_batch& batch, std::uint64_t bytes) const {
    lane_mask found = 0;
    for_each_offset(batch, [&](std::uint64_t first, lane_mask lanes) {
      const std::uint64_t end = std::min<std::uint64_t>(first + bytes, lanes_.size());
      for (std::uint64_t offset = first; offset < end; ++offset) found |= lanes_[offset] & lanes;
    });
    return found;
  }

 private:
  /// Calls `visit(offset, lanes)` for all lanes at once if it can, and otherwise for each.
  template <class Visitor>
  KTEST_DETAIL_INLINE static void for_each_offset(const access_batch& batch, Visitor visit) {
    const auto stride = static_cast<std::uint32_t>(batch.target.lane_stride);
    const auto own = [&](int lane) { return batch.offsets.of[lane] - static_cast<std::uint32_t>(lane) * stride; };
    const lane_mask lanes = batch.offsets.lanes;
    const std::uint32_t first = own(first_lane(lanes));
    std::uint32_t differing = 0;
    for (const int lane : lanes_of{lanes}) differing |= own(lane) ^ first;
    if (differing == 0) return visit(batch.target.offset + first, lanes);
    for (const int lane : lanes_of{lanes}) visit(batch.target.offset + own(lane), lane_bit[lane]);
  }

  std::vector<lane_mask> lanes_;
};

}  // namespace ktest::detail::sim::tools::uninit
