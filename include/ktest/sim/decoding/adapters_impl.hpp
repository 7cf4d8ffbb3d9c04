// Defines the adapters that adapters.hpp declares.
#pragma once

#include <cstdint>

#include <ktest/sim/decoding/adapters.hpp>
#include <ktest/sim/model/grid.hpp>
#include <ktest/sim/model/processor.hpp>

namespace ktest::detail::sim::decoding {

template <class To, class From>
KTEST_DETAIL_INLINE void resize_lanes(step& now) {
  const cell<From>* const from = now.cells<From>(1);
  cell<To> results[warp_size];
  KTEST_DETAIL_EACH_LANE(lane) results[lane] = to_cell(static_cast<To>(from_cell<From>(from[lane])));
  now.set_all(0, results);
}

handler resize_adapter(width to, bool is_signed) {
  if (to == width::narrow) return fastest<resize_lanes<std::uint32_t, std::uint64_t>>();
  return is_signed ? fastest<resize_lanes<std::int64_t, std::int32_t>>()
                   : fastest<resize_lanes<std::uint64_t, std::uint32_t>>();
}

void invert_predicate(step& now) { now.set_predicate(0, ~now.predicate(1)); }

void add_immediate(step& now) {
  for (const int lane : lanes_of{now.active})
    now.set_any(0, lane, now.get_any(1, lane) + static_cast<std::uint64_t>(now.instruction->immediate));
}

void copy_predicate(step& now) { now.set_predicate(0, now.predicate(1)); }

inline void read_frame_address(step& now, std::uint64_t start) {
  broadcast(now, first_local_address + now.warp->frame->local_base + start +
                     static_cast<std::uint64_t>(now.instruction->immediate));
}

void read_parameter_address(step& now) { read_frame_address(now, 0); }
void read_variable_address(step& now) { read_frame_address(now, now.warp->frame->body->layout.first_variable); }

void read_shared_address(step& now) {
  const std::uint64_t offset = now.warp->grid->kernel.shared_address_of(now.get<std::uint64_t>(1, 0));
  broadcast(now, own_shared_address(*now.warp->block, offset) + static_cast<std::uint64_t>(now.instruction->immediate));
}

}  // namespace ktest::detail::sim::decoding
