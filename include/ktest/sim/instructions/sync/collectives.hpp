// Shuffles, votes and the other warp-level collectives. Operand 0 is the member mask, and operand 1 the lane's value.
// A handler runs once all members have arrived, and reads their values from the warp's `sync_values`.
#pragma once

#include <cstdint>

#include <ktest/sim/instructions/alu/lanewise.hpp>
#include <ktest/sim/instructions/memory/atomics.hpp>

namespace ktest::detail::sim::instructions::sync {

using alu::lane_values;
using namespace memory;

/// The lanes of a lane's member mask that have not exited.
[[nodiscard]] KTEST_DETAIL_INLINE lane_mask partners(const step& now, int lane) {
  return now.warp->member_masks[lane] & now.warp->synced_lanes;
}

template <class Test>
[[nodiscard]] KTEST_DETAIL_INLINE lane_mask lanes_whose_value(const step& now, Test passes) {
  lane_mask found = 0;
  for (int lane = 0; lane < warp_size; ++lane)
    found |= lane_bit[lane] & (0U - static_cast<lane_mask>(passes(now.warp->sync_values[lane])));
  return found;
}

enum class shuffle_mode : std::uint8_t { up, down, butterfly, index };

/// Further operands: the lane or distance, the segment and clamp, the result, whether the source was in range.
KTEST_DETAIL_INLINE void shuffle(step& now) {
  const warp_state& warp = *now.warp;
  const auto in_mode = [&](shuffle_mode which) { return now.mode().operation == static_cast<int>(which) ? -1 : 0; };
  const int up = in_mode(shuffle_mode::up);
  const int down = in_mode(shuffle_mode::down);
  const int butterfly = in_mode(shuffle_mode::butterfly);
  const int by_index = in_mode(shuffle_mode::index);
  const lane_values<int> distances(now, 2);
  const lane_values<int> limits(now, 3);
  int sources[warp_size];
  lane_mask in_range = 0;
  for (int lane = 0; lane < warp_size; ++lane) {
    const int given = distances[lane] & 31;
    const int segment = limits[lane] >> 8 & 31;
    const int bound = (lane & segment) | (limits[lane] & 31 & ~segment);
    const int source = ((lane - given) & up) | ((lane + given) & down) | ((lane ^ given) & butterfly) |
                       (((lane & segment) | (given & ~segment)) & by_index);
    const int is_beyond = (((source - bound) & up) | ((bound - source) & ~up)) >> 31;
    in_range |= lane_bit[lane] & ~static_cast<lane_mask>(is_beyond);
    sources[lane] = (lane & is_beyond) | (source & ~is_beyond);
  }
  std::uint32_t results[warp_size];
  for (int lane = 0; lane < warp_size; ++lane)
    results[lane] = static_cast<std::uint32_t>(warp.sync_values[sources[lane]]);
  now.set_all(4, results);
  now.set_predicate(5, in_range);
  announce(*warp.grid, events::warp_exchange{now, false, sources, in_range});
}

inline void require_sync(decoder& form) {
  if (!form.take("sync")) form.refuse("without .sync it does not exist from sm_70 on");
}

inline void decode_shuffle(decoder& form) {
  require_sync(form);
  form.mode.operation = static_cast<std::uint8_t>(form.require_one_of({"up", "down", "bfly", "idx"}));
  form.require_one_of({"b32"});
  for (const int index : {4, 1, 2, 3}) form.read(index, ptx::type::b32);
  form.write_pair(0, ptx::type::b32);
  form.emit(fastest<shuffle>(), control_flow::warp_sync);
}

enum class vote_mode : std::uint8_t { all, any, uniform, ballot };

KTEST_DETAIL_INLINE void vote(step& now) {
  const auto mode = static_cast<vote_mode>(now.mode().operation);
  const lane_mask in_favour = lanes_whose_value(now, [](std::uint64_t value) { return value != 0; });
  lane_mask ballots[warp_size];
  lane_mask none = 0;
  lane_mask all = 0;
  for (int lane = 0; lane < warp_size; ++lane) {
    ballots[lane] = in_favour & partners(now, lane);
    none |= lane_bit[lane] & (0U - static_cast<lane_mask>(ballots[lane] == 0));
    all |= lane_bit[lane] & (0U - static_cast<lane_mask>(ballots[lane] == partners(now, lane)));
  }
  if (mode == vote_mode::ballot) {
    now.set_all(2, ballots);
  } else {
    now.set_predicate(2, mode == vote_mode::all ? all : mode == vote_mode::any ? ~none : all | none);
  }
  announce(*now.warp->grid, events::warp_exchange{now, mode == vote_mode::ballot});
}

inline void decode_vote(decoder& form) {
  require_sync(form);
  form.mode.operation = static_cast<std::uint8_t>(form.require_one_of({"all", "any", "uni", "ballot"}));
  const bool is_ballot = static_cast<vote_mode>(form.mode.operation) == vote_mode::ballot;
  form.require_one_of({is_ballot ? "b32" : "pred"});
  form.read(2, ptx::type::b32);
  form.read(1, ptx::type::pred);
  form.write(0, is_ballot ? ptx::type::b32 : ptx::type::pred);
  form.emit(fastest<vote>(), control_flow::warp_sync);
}

template <bool All>
void match(step& now) {
  for (const int lane : lanes_of{now.active}) {
    const std::uint64_t own = now.warp->sync_values[lane];
    const lane_mask equal =
        partners(now, lane) & lanes_whose_value(now, [&](std::uint64_t value) { return value == own; });
    const bool all_equal = equal == partners(now, lane);
    now.set(2, lane, !All || all_equal ? equal : 0);
    now.set(3, lane, all_equal);
  }
  announce(*now.warp->grid, events::warp_exchange{now});
}

inline void decode_match(decoder& form) {
  require_sync(form);
  const bool all = form.require_one_of({"any", "all"}) == 1;
  form.read(2, ptx::type::b32);
  form.read(1, form.require_one_of({"b32", "b64"}) == 0 ? ptx::type::b32 : ptx::type::b64);
  form.write_pair(0, ptx::type::b32);
  form.emit(all ? match<true> : match<false>, control_flow::warp_sync);
}

inline void reduce_lanes(step& now) {
  lane_mask reduced = 0;
  std::uint64_t result = 0;
  for (const int lane : lanes_of{now.active}) {
    if (const lane_mask wanted = partners(now, lane) | lane_bit[lane]; wanted != reduced) {
      reduced = wanted;
      result = now.warp->sync_values[lane];
      for (const int other : lanes_of{wanted & ~lane_bit[lane]}) {
        result = static_cast<std::uint32_t>(combine(now.mode(), result, now.warp->sync_values[other], 0, false));
      }
    }
    now.set_any(2, lane, result);
  }
  announce(*now.warp->grid, events::warp_exchange{now});
}

/// `modes::operation` is 1 for the maximum. `modes::flags` has 1 for .abs, and 2 for .NaN.
inline void reduce_floats(step& now) {
  const numeric::float_arithmetic in{numeric::formats::f32};
  for (const int lane : lanes_of{now.active}) {
    std::uint64_t result = in.format.canonical_nan();
    bool has_nan = false;
    for (const int other : lanes_of{partners(now, lane) | lane_bit[lane]}) {
      const std::uint64_t given = in.format.element(now.warp->sync_values[other], 0);
      const std::uint64_t value = (now.mode().flags & 1) != 0 ? in.format.magnitude(given) : given;
      has_nan |= in.format.is_nan(value);
      result = now.mode().operation != 0 ? in.maximum(result, value) : in.minimum(result, value);
    }
    now.set_any(2, lane, has_nan && (now.mode().flags & 2) != 0 ? in.format.canonical_nan() : result);
  }
  announce(*now.warp->grid, events::warp_exchange{now});
}

inline void decode_reduce_lanes(decoder& form) {
  require_sync(form);
  form.read(2, ptx::type::b32);
  form.read(1, ptx::type::b32);
  form.write(0, ptx::type::b32);
  if (form.take("f32")) {
    form.mode.operation = static_cast<std::uint8_t>(form.require_one_of({"min", "max"}));
    form.mode.flags = (form.take("abs") ? 1 : 0) | (form.take("NaN") ? 2 : 0);
    form.emit(reduce_floats, control_flow::warp_sync);
    return;
  }
  take_atomic_operation(form);
  const bool is_word = ptx::size_of(form.mode.type) == 4 && !ptx::is_floating(form.mode.type);
  if (!is_word || static_cast<atomic_operation>(form.mode.operation) > atomic_operation::bit_xor) form.refuse();
  form.emit(reduce_lanes, control_flow::warp_sync);
}

inline void elect(step& now) {
  for (const int lane : lanes_of{now.active}) {
    const int leader = first_lane(partners(now, lane) | lane_bit[lane]);
    now.set(2, lane, leader);
    now.set(3, lane, lane == leader);
  }
}

inline void decode_elect(decoder& form) {
  require_sync(form);
  form.read(1, ptx::type::b32);
  form.read(form.constant(ptx::type::b32, 0));
  form.write_pair(0, ptx::type::b32);
  form.emit(elect, control_flow::warp_sync);
}

inline void decode_active_mask(decoder& form) {
  form.require_one_of({"b32"});
  form.write(0, ptx::type::b32);
  form.emit([](step& now) { broadcast(now, now.active); });
}

inline constexpr instruction_entry collective_instructions[] = {
    {"shfl", decode_shuffle, "`.sync`, in every mode"},
    {"vote", decode_vote, "`.sync`, in every mode"},
    {"match", decode_match, "`.any` and `.all`, of 32 and 64 bits"},
    {"redux", decode_reduce_lanes, "every operation, on integers and f32"},
    {"elect", decode_elect, "elects the lowest lane"},
    {"activemask", decode_active_mask, "the lanes that are converged"},
};

}  // namespace ktest::detail::sim::instructions::sync
