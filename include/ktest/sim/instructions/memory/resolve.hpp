// Turns a kernel's addresses into host pointers. Every access passes through here, and is bounds-checked to the byte.
#pragma once

#include <algorithm>
#include <cstdint>

#include <ktest/sim/instructions/memory/lane_access.hpp>
#include <ktest/sim/instructions/memory/targets.hpp>
#include <ktest/sim/model/processor.hpp>

namespace ktest::detail::sim::instructions::memory {

/// An address within a state space has 32 bits, as on a GPU.
[[nodiscard]] KTEST_DETAIL_INLINE std::uint64_t generic_address(ptx::space space, std::uint64_t address) {
  return window_of(space) != 0 ? window_of(space) + (address & 0xFFFFFFFF) : address;
}

[[nodiscard]] KTEST_DETAIL_INLINE bool allows(const access_target& found, const access_kind& how, std::uint64_t address,
                                              std::uint64_t bytes) {
  return found.holds(address, bytes) && (address & (how.bytes - 1U)) == 0 && !(how.writes && found.is_read_only) &&
         (found.peer == 0 || !how.stays_in_block);
}

[[nodiscard]] KTEST_DETAIL_INLINE bool has_padding(const access_target& found) {
  return __builtin_expect(found.home != nullptr && found.home->pitch != found.home->row_bytes, 0);
}

__attribute__((noinline)) inline void check_padding(const step& now, const access_kind& how, const access_batch& found,
                                                    std::uint64_t bytes) {
  const allocation& home = *found.target.home;
  const std::uint64_t start = found.target.address;
  if (found.offsets.is_consecutive && !home.touches_padding(start + found.offsets.of[0], warp_size * bytes)) return;
  for (const int lane : lanes_of{found.offsets.lanes}) {
    if (home.touches_padding(start + found.offsets.of[lane], bytes))
      stop_at_bad_access(*now.warp, lane, how, start + found.offsets.of[lane], bytes);
  }
}

lane_access resolve_lane(const step& now, int lane, const access_kind& how, std::uint64_t address, std::uint64_t bytes,
                         std::uint16_t agent, events::access_data data) {
  address = generic_address(how.space, address);
  access_batch found;
  resolve_address(found.target, *now.warp, how.space, address);
  if (!allows(found.target, how, address, bytes)) stop_at_bad_access(*now.warp, lane, how, address, bytes);
  found.target.skip(address - found.target.address);
  found.offsets.of[lane] = static_cast<std::uint32_t>(found.target.lane_stride) * static_cast<std::uint32_t>(lane);
  found.offsets.lanes = lane_bit[lane];
  found.offsets.differing = 0;
  found.offsets.is_consecutive = false;
  if (has_padding(found.target)) check_padding(now, how, found, bytes);
  grid_state& grid = *now.warp->grid;
  if (how.writes && grid.writes.is_open()) grid.writes.note(found.bytes_of(lane), bytes);
  const events::access event{now, how, found, bytes, agent, data};
  announce(grid, event);
  lane_access result{now, lane, found.target_of(lane)};
  result.needs_pieces = event.needs_pieces;  // in the braces, clang 19 takes it for a dangling reference
  return result;
}

/// Offsets have 32 bits, so a batch covers only a part of a huge allocation.
inline constexpr std::uint64_t widest_batch_bytes = 1 << 30;

/// Finds and checks the target of a batch's first lane, and returns that lane's offset.
[[nodiscard]] KTEST_DETAIL_INLINE std::uint32_t resolve_first(const step& now, int lane, const access_kind& how,
                                                              std::uint64_t address, std::uint64_t bytes,
                                                              access_target& target) {
  resolve_address(target, *now.warp, how.space, address);
  if (!allows(target, how, address, bytes)) stop_at_bad_access(*now.warp, lane, how, address, bytes);
  if (target.size > widest_batch_bytes) {
    target.skip((address - target.address) & ~(widest_batch_bytes - 1));
    target.size = std::min(target.size, widest_batch_bytes + widest_access);
  }
  return static_cast<std::uint32_t>(address - target.address);
}

/// Whether each lane's bytes directly follow those of the lane before. `Base` is the type of the address register.
template <class Base>
[[nodiscard]] KTEST_DETAIL_INLINE bool are_consecutive(const Base* bases, Base bytes) {
  if (bases[warp_size - 1] - bases[0] != bytes * (warp_size - 1)) return false;
  const int power = __builtin_ctzll(bytes);
  Base apart = 0;
  KTEST_DETAIL_EACH_LANE(lane) apart |= (bases[lane] - bases[0]) ^ (static_cast<Base>(lane) << power);
  return apart == 0;
}

template <class Base>
[[nodiscard]] KTEST_DETAIL_INLINE bool are_equal(const Base* bases) {
  if (bases[warp_size - 1] != bases[0]) return false;
  Base apart = 0;
  KTEST_DETAIL_EACH_LANE(lane) apart |= bases[lane] ^ bases[0];
  return apart == 0;
}

/// Computes every lane's offset from the first lane's, which is `first`. True if all are aligned and at most `last`.
template <class Base>
[[nodiscard]] KTEST_DETAIL_INLINE bool compute_offsets(const Base* bases, const access_kind& how, std::uint32_t first,
                                                       std::uint32_t last, lane_offsets& __restrict result) {
  const lane_mask lanes = result.lanes;
  // An address is often computed before the lanes diverge, so the inactive lanes may fit the pattern too.
  const std::uint32_t bytes = how.bytes;
  const std::uint32_t start = first - static_cast<std::uint32_t>(first_lane(lanes)) * bytes;
  result.is_consecutive =
      start <= first && start + (warp_size - 1) * bytes <= last && are_consecutive<Base>(bases, bytes);
  if (result.is_consecutive) {
    KTEST_DETAIL_EACH_LANE(lane) result.of[lane] = start + static_cast<std::uint32_t>(lane) * bytes;
    result.differing = (2 * widest_batch_bytes - 1) & (0 - bytes);
    return true;
  }
  if (are_equal<Base>(bases)) {
    KTEST_DETAIL_EACH_LANE(lane) result.of[lane] = first;
    result.differing = 0;
    return true;
  }
  // An offset that is out of range, on either side, has a high bit set in itself or in `last - offset`.
  const Base base = bases[first_lane(lanes)];
  Base outside = 0;
  std::uint32_t differing = 0;
  KTEST_DETAIL_EACH_LANE(lane) {
    const Base offset = ((bases[lane] - base) & ~unless_lane<Base>(lanes, lane)) + first;
    outside |= offset | (last - offset);
    result.of[lane] = static_cast<std::uint32_t>(offset);
    differing |= static_cast<std::uint32_t>(offset) ^ first;
  }
  result.differing = differing;
  return outside >> 31 == 0 && (differing & (how.bytes - 1U)) == 0;
}

bool resolve_lanes(const step& now, const access_kind& how, std::uint64_t (&addresses)[warp_size], lane_mask lanes,
                   std::uint16_t agent, access_batch& found) {
  if (const std::uint64_t window = window_of(how.space); window != 0) {
    for (std::uint64_t& each : addresses) each = window + (each & 0xFFFFFFFF);
  }
  const int lane = first_lane(lanes);
  const std::uint32_t first = resolve_first(now, lane, how, addresses[lane], how.bytes, found.target);
  lane_offsets& offsets = found.offsets;
  offsets.lanes = lanes;
  if (found.target.is_local() ||
      !compute_offsets(addresses, how, first, static_cast<std::uint32_t>(found.target.size - how.bytes), offsets)) {
    offsets = {{}, lane_bit[lane], 0, false};
    offsets.of[lane] = first + static_cast<std::uint32_t>(found.target.lane_stride) * static_cast<std::uint32_t>(lane);
  }
  if (has_padding(found.target)) check_padding(now, how, found, how.bytes);
  grid_state& grid = *now.warp->grid;
  for (const int each : lanes_of{how.writes && grid.writes.is_open() ? offsets.lanes : 0})
    grid.writes.note(found.bytes_of(each), how.bytes);
  const events::access event{now, how, found, how.bytes, agent, events::access_data::optional_pieces};
  announce(grid, event);
  return event.needs_pieces;
}

/// Keeps only the lanes that lie within the target. The others get a batch of their own, or a finding.
__attribute__((noinline)) inline void keep_fitting_lanes(const step& now, int operand, access_batch& found) {
  const access_kind& how = now.instruction->memory;
  lane_offsets& offsets = found.offsets;
  const std::uint32_t first = offsets.first();
  const lane_mask candidates = offsets.lanes;
  offsets.differing = 0;
  offsets.is_consecutive = false;
  for (int lane = 0; lane < warp_size; ++lane) {
    const std::uint64_t address =
        generic_address(how.space, now.get_any(operand, lane) + static_cast<std::uint64_t>(now.instruction->immediate));
    const bool fits = has_lane(candidates, lane) && allows(found.target, how, address, how.bytes - how.unused_bytes);
    offsets.of[lane] = fits ? static_cast<std::uint32_t>(address - found.target.address) : first;
    offsets.differing |= offsets.of[lane] ^ first;
    if (!fits) offsets.lanes &= ~lane_bit[lane];
  }
}

KTEST_DETAIL_INLINE void finish_batch(const step& now, access_batch& found) {
  if (const auto stride = static_cast<std::uint32_t>(found.target.lane_stride); stride != 0) {
    KTEST_DETAIL_EACH_LANE(lane) found.offsets.of[lane] += static_cast<std::uint32_t>(lane) * stride;
    found.offsets.differing = ~0U;
    found.offsets.is_consecutive = false;
  }
  write_log& writes = now.warp->grid->writes;
  const access_kind& how = now.instruction->memory;
  if (writes.is_open() && how.writes) {
    for (const int lane : lanes_of{found.offsets.lanes}) writes.note(found.bytes_of(lane), how.bytes);
  }
  const std::uint64_t bytes = how.bytes - how.unused_bytes;
  announce(*now.warp->grid, events::access{now, how, found, bytes, agents::thread, events::access_data::operands});
}

KTEST_DETAIL_INLINE void resolve_inline(const step& now, int operand, lane_mask lanes, access_batch& found) {
  const access_kind& how = now.instruction->memory;
  const std::uint64_t bytes = how.bytes - how.unused_bytes;
  const int lane = first_lane(lanes);
  const std::uint64_t address =
      generic_address(how.space, now.get_any(operand, lane) + static_cast<std::uint64_t>(now.instruction->immediate));
  const std::uint32_t first = resolve_first(now, lane, how, address, bytes, found.target);
  const auto last = static_cast<std::uint32_t>(found.target.size - bytes);
  found.offsets.lanes = lanes;
  const bool all_fit = now.instruction->operands[operand].size == width::wide
                           ? compute_offsets(now.cells<std::uint64_t>(operand), how, first, last, found.offsets)
                           : window_of(how.space) != 0 &&
                                 compute_offsets(now.cells<std::uint32_t>(operand), how, first, last, found.offsets);
  if (!all_fit) {
    found.offsets.of[lane] = first;
    keep_fitting_lanes(now, operand, found);
  }
  if (has_padding(found.target)) check_padding(now, how, found, bytes);
  finish_batch(now, found);
}

__attribute__((noinline)) inline void resolve_portably(const step& now, int operand, lane_mask lanes,
                                                       access_batch& found) {
  resolve_inline(now, operand, lanes, found);
}

#if defined(__x86_64__)
KTEST_DETAIL_WITH_AVX2 __attribute__((noinline)) inline void resolve_with_avx2(const step& now, int operand,
                                                                               lane_mask lanes, access_batch& found) {
  resolve_inline(now, operand, lanes, found);
}
#endif

/// Resolves the access that `now.instruction->memory` describes, at the address in `operand` plus the immediate. The
/// batch must be new. It gets the first of `lanes`, and all others with the same target. Throws `lane_fault`.
KTEST_DETAIL_INLINE void resolve_batch(const step& now, int operand, lane_mask lanes, access_batch& found) {
#if defined(__x86_64__)
  if (has_avx2()) return resolve_with_avx2(now, operand, lanes, found);
#endif
  resolve_portably(now, operand, lanes, found);
}

/// Calls `visit(batch)` until all active lanes have been in one. Operand 0 is the address.
template <class Visitor>
KTEST_DETAIL_INLINE void for_each_batch(const step& now, Visitor visit) {
  for (lane_mask rest = now.active; rest != 0;) {
    access_batch found;
    resolve_batch(now, 0, rest, found);
    visit(static_cast<const access_batch&>(found));
    rest &= ~found.offsets.lanes;
  }
}

/// For a parameter that the instruction names directly, so that the decoder has already checked its bounds.
__attribute__((noinline)) inline void resolve_in_frame(const step& now, access_batch& found) {
  resolve_local(found.target, *now.warp,
                now.warp->frame->local_base + static_cast<std::uint64_t>(now.instruction->immediate), 0);
  found.offsets = {{}, now.active, 0, false};
  finish_batch(now, found);
}

}  // namespace ktest::detail::sim::instructions::memory
