// The instructions that move data between the lanes of a wave, as AMD's ISA manuals define them.
//
// A permutation has these operands: the result, the value, a selector, the old value, and then its own controls.
#pragma once

#include <cstdint>

#include <ktest/sim/decoding/decoder.hpp>
#include <ktest/sim/model/events.hpp>
#include <ktest/sim/model/wave.hpp>

namespace ktest::detail::sim::instructions::amd {

using namespace decoding;
using exchange = events::wave_exchange;

inline constexpr int first_control = 4;

/// What decides where one lane's result comes from.
struct lane_choice {
  const step& now;
  const wave& whole;
  std::uint64_t active;
  int size;  // of the wave
  int lane;  // in the wave

  [[nodiscard]] KTEST_DETAIL_INLINE int selector() const { return now.get<int>(2, lane % warp_size); }
  [[nodiscard]] KTEST_DETAIL_INLINE int control(int index) const {
    return now.get<int>(first_control + index, lane % warp_size);
  }

  /// The source if it is an active lane, and otherwise what stands in for it.
  [[nodiscard]] KTEST_DETAIL_INLINE int if_active(int source, bool gets_zero = true) const {
    if (source >= 0 && source < size && (active >> source & 1) != 0) return source;
    return gets_zero ? exchange::gets_zero : exchange::keeps_old;
  }
};

KTEST_DETAIL_INLINE int backward_source(const lane_choice& at) {
  return at.if_active(at.selector() >> 2 & (at.size - 1));
}

/// Of several lanes that write to one, the highest wins.
inline int forward_source(const lane_choice& at) {
  for (int other = at.size; other-- > 0;) {
    if (at.if_active(other) == other && static_cast<int>(at.whole.operands_of(other) >> 34 & (at.size - 1U)) == at.lane)
      return other;
  }
  return exchange::gets_zero;
}

/// The register of an inactive lane need not hold the value, so the result is then undefined.
inline int named_source(const lane_choice& at) { return at.selector() & (at.size - 1); }
inline int first_source(const lane_choice& at) { return __builtin_ctzll(at.active); }

[[nodiscard]] inline int quad_source(int lane, int pattern) { return (lane & ~3) | (pattern >> 2 * (lane & 3) & 3); }

inline int swizzle_source(const lane_choice& at) {
  const int pattern = at.control(0);
  if ((pattern & 0x8000) != 0) return at.if_active(quad_source(at.lane, pattern));
  return at.if_active((at.lane & 32) | ((((at.lane & pattern) | pattern >> 5) ^ pattern >> 10) & 31));
}

inline constexpr int beyond_edge = -1;
inline constexpr int unknown_control = -2;

/// A row has 16 lanes.
[[nodiscard]] inline int dpp_lane(int control, int lane) {
  const int row = lane & ~15;
  const int column = lane & 15;
  const int amount = control & 15;
  if (control <= 0xFF) return quad_source(lane, control);
  switch (control - amount) {
    case 0x100: return column + amount < 16 ? lane + amount : beyond_edge;  // row_shl
    case 0x110: return column >= amount ? lane - amount : beyond_edge;      // row_shr
    case 0x120: return row | ((column - amount) & 15);                      // row_ror
    case 0x150: return row | amount;                                        // row_share, row_newbcast
    case 0x160: return lane ^ amount;                                       // row_xmask
    default: break;
  }
  switch (control) {
    case 0x130: return lane + 1;                       // wave_shl
    case 0x134: return (lane + 1) & 63;                // wave_rol
    case 0x138: return lane - 1;                       // wave_shr
    case 0x13C: return (lane - 1) & 63;                // wave_ror
    case 0x140: return lane ^ 15;                      // row_mirror
    case 0x141: return lane ^ 7;                       // row_half_mirror
    case 0x142: return row - 1;                        // row_bcast:15
    case 0x143: return lane >= 32 ? 31 : beyond_edge;  // row_bcast:31
    default: return unknown_control;
  }
}

/// Controls: the pattern, the mask of rows, the mask of banks, and whether a missing source gives zero.
inline int dpp_source(const lane_choice& at) {
  if ((at.control(1) >> at.lane / 16 & at.control(2) >> at.lane % 16 / 4 & 1) == 0) return exchange::keeps_old;
  return at.if_active(dpp_lane(at.control(0), at.lane), at.control(3) != 0);
}

inline int dpp8_source(const lane_choice& at) {
  return at.if_active((at.lane & ~7) | (at.selector() >> 3 * (at.lane & 7) & 7));
}

/// Controls: the selector of columns 8 to 15, whether it fetches from inactive lanes, and whether those give zero.
template <int OtherRow>
int row_source(const lane_choice& at) {
  const int column = ((at.lane & 8) != 0 ? at.control(0) : at.selector()) >> 4 * (at.lane & 7) & 15;
  const int source = ((at.lane & ~15) ^ OtherRow) | column;
  return at.control(1) != 0 ? source : at.if_active(source, at.control(2) != 0);
}

template <int (*Source)(const lane_choice&)>
void permute(step& now) {
  const wave whole(*now.warp);
  const int first = whole.first_lane_of(*now.warp);
  lane_choice at{now, whole, whole.active(), static_cast<int>(now.warp->grid->device.waves.warps) * warp_size, 0};
  std::int8_t sources[warp_size];
  for (const int lane : lanes_of{now.active}) {
    at.lane = first + lane;
    const int source = Source(at);
    sources[lane] = static_cast<std::int8_t>(source);
    now.set(0, lane,
            source == exchange::keeps_old ? now.get<std::uint32_t>(3, lane)
            : at.if_active(source) >= 0   ? static_cast<std::uint32_t>(whole.operands_of(source))
                                          : 0);
  }
  announce(*now.warp->grid, exchange{now, sources});
}

template <int (*Source)(const lane_choice&), int Controls = 0>
void decode_permutation(decoder& form) {
  if (Source == swizzle_source && form.literal(first_control) >= 0xC000)
    form.refuse("its rotate and FFT modes are not simulated");
  if (Source == dpp_source && dpp_lane(static_cast<int>(form.literal(first_control)), 0) == unknown_control)
    form.refuse("its control is unknown");
  form.write(0, ptx::type::b32);
  for (int index = 1; index < first_control + Controls; ++index) form.read(index, ptx::type::b32);
  form.data.kind = dependence::announced;
  form.emit(permute<Source>, control_flow::wave_sync);
}

inline void ballot(step& now) {
  broadcast(now, wave(*now.warp).votes());
  announce(*now.warp->grid, exchange{now, nullptr});
}

inline void decode_ballot(decoder& form) {
  form.write(0, ptx::type::b64);
  form.read(1, ptx::type::pred);
  form.data.kind = dependence::announced;
  form.emit(ballot, control_flow::wave_sync);
}

inline void decode_wave_barrier(decoder& form) {
  form.memory.order = ordering::acquire_release;
  form.emit([](step&) {}, control_flow::wave_sync);
}

/// One half of the mask of the wave's lower lanes. The immediate is that half's first lane.
inline void mask_lower_lanes(step& now) {
  const int first = wave(*now.warp).first_lane_of(*now.warp);
  if (first != now.instruction->immediate) return broadcast(now, first > now.instruction->immediate ? all_lanes : 0);
  lane_mask masks[warp_size];
  KTEST_DETAIL_EACH_LANE(lane) masks[lane] = lane_bit[lane] - 1;
  now.set_all(0, masks);
}

inline void decode_lower_lanes(decoder& form) {
  form.write(0, ptx::type::b32);
  form.emit(mask_lower_lanes).immediate = form.require_one_of({"lo", "hi"}) == 0 ? 0 : warp_size;
}

}  // namespace ktest::detail::sim::instructions::amd
