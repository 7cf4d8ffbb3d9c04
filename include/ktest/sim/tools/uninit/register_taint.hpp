// The taint of one call's registers. The tool watches a frame's instructions only while one of its registers is
// tainted.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>

#include <ktest/sim/model/warp.hpp>
#include <ktest/sim/tools/uninit/taint.hpp>

namespace ktest::detail::sim::tools::uninit {

using namespace model;

class register_taint {
 public:
  [[nodiscard]] KTEST_DETAIL_INLINE bool has_any() const { return tainted_registers_ != 0; }

  /// The lanes in which the register may be tainted.
  [[nodiscard]] KTEST_DETAIL_INLINE lane_mask lanes(const operand& which) const {
    return has_any() && which.held_in == bank::registers ? lanes_[number_of(which)] : 0;
  }

  /// The taint of those bytes of the register that the instruction reads.
  [[nodiscard]] taint get(const operand& which, int lane) const {
    if (!has_lane(lanes(which), lane)) return {};
    const taint& held = taints_[number_of(which)][lane];
    return {held.bits & bits_of(which), held.from};
  }

  KTEST_DETAIL_INLINE void clear(const operand& which, lane_mask chosen) {
    if ((lanes(which) & chosen) == 0) return;
    lanes_[number_of(which)] &= ~chosen;
    if (lanes_[number_of(which)] != 0) return;
    if (--tainted_registers_ == 0) --frame_->watchers;
    if (--in_filter_[filter_bit(which)] == 0) frame_->watched_registers &= ~(std::uint64_t{1} << filter_bit(which));
  }

  /// For a new call. It keeps the storage.
  KTEST_DETAIL_INLINE void forget() {
    if (has_any()) {
      std::fill_n(lanes_.get(), capacity_, 0);
      std::fill(std::begin(in_filter_), std::end(in_filter_), 0);
      tainted_registers_ = 0;
    }
    frame_ = nullptr;
  }

  __attribute__((noinline)) void set(call_frame& frame, const operand& which, int lane, taint given) {
    if (given.bits == 0) return clear(which, lane_bit[lane]);
    add_lanes(frame, which, lane_bit[lane]);
    taints_[number_of(which)][lane] = given;
  }

  void set_lanes(call_frame& frame, const operand& which, lane_mask chosen, taint given) {
    add_lanes(frame, which, chosen);
    taint* const all = taints_[number_of(which)];
    for (const int lane : lanes_of{chosen}) all[lane] = given;
  }

 private:
  KTEST_DETAIL_INLINE void add_lanes(call_frame& frame, const operand& which, lane_mask chosen) {
    if (frame_ == nullptr) attach(frame);
    if (lanes_[number_of(which)] == 0) {
      if (tainted_registers_++ == 0) ++frame.watchers;
      ++in_filter_[filter_bit(which)];
      frame.watched_registers |= std::uint64_t{1} << filter_bit(which);
    }
    lanes_[number_of(which)] |= chosen;
  }

  __attribute__((noinline)) void attach(call_frame& frame) {
    frame_ = &frame;
    first_predicate_ = frame.body->first_predicate;
    const std::size_t count = number_of({static_cast<std::uint32_t>(frame.body->register_lines * sizeof(cache_line))});
    if (count <= capacity_) return;
    capacity_ = count;
    lanes_ = std::make_unique<lane_mask[]>(count);
    taints_.reset(new taint[count][warp_size]);
  }

  [[nodiscard]] static std::uint64_t bits_of(const operand& which) {
    if (which.size == width::predicate) return 1;
    return bits_of_bytes(which.bytes != 0 ? which.bytes : which.size == width::wide ? 8 : 4);
  }

  /// A dense index for the register. Predicates come last, and take fewer bytes.
  [[nodiscard]] KTEST_DETAIL_INLINE std::size_t number_of(const operand& which) const {
    constexpr std::size_t narrow_bytes = sizeof(std::uint32_t[warp_size]);
    if (which.offset < first_predicate_) return which.offset / narrow_bytes;
    return first_predicate_ / narrow_bytes + (which.offset - first_predicate_) / sizeof(lane_mask);
  }

  call_frame* frame_ = nullptr;
  int tainted_registers_ = 0;
  std::uint32_t in_filter_[64] = {};  // how many tainted registers have each `filter_bit`
  std::size_t first_predicate_ = 0;
  std::size_t capacity_ = 0;
  std::unique_ptr<lane_mask[]> lanes_;
  std::unique_ptr<taint[][warp_size]> taints_;
};

}  // namespace ktest::detail::sim::tools::uninit
