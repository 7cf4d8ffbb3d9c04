// Moves between registers, and conversions between generic addresses and those of a state space.
#pragma once

#include <cstdint>

#include <ktest/sim/decoding/adapters.hpp>
#include <ktest/sim/instructions/alu/lanewise.hpp>
#include <ktest/sim/model/grid.hpp>

namespace ktest::detail::sim::instructions::alu {

template <class Cell>
KTEST_DETAIL_INLINE void copy_register(step& now) {
  const Cell* const from = now.cells<Cell>(1);
  if (now.has_one_lane()) return now.set(0, now.only_lane(), from[now.only_lane()]);
  Cell values[warp_size];
  copy_lanes<Cell>(values, from);
  now.set_all(0, values);
}

KTEST_DETAIL_INLINE std::uint64_t join_words(std::uint32_t low, std::uint32_t high) {
  return low | std::uint64_t{high} << 32;
}

KTEST_DETAIL_INLINE std::uint32_t join_halves(std::uint32_t low, std::uint32_t high) {
  return (low & 0xFFFF) | high << 16;
}

/// `mov.b32 {a, b}, d`, with d bound first.
KTEST_DETAIL_INLINE void split_halves(step& now) {
  std::uint32_t parts[warp_size];
  copy_lanes<std::uint32_t>(parts, now.cells<std::uint32_t>(0));
  now.set_all(1, parts);
  KTEST_DETAIL_EACH_LANE(lane) parts[lane] >>= 16;
  now.set_all(2, parts);
}

KTEST_DETAIL_INLINE std::uint64_t displaced(std::uint64_t address, std::uint64_t by) { return address + by; }

/// `mov.b32 d, {a, b}`. `modes::flags` is the width of a part in bits.
inline void pack_parts(step& now) {
  const unsigned bits = now.mode().flags;
  for (const int lane : lanes_of{now.active}) {
    std::uint64_t whole = 0;
    for (int part = now.instruction->operand_count - 1; part > 0; --part) {
      whole = whole << bits | (now.get<std::uint32_t>(part, lane) & ((std::uint64_t{1} << bits) - 1));
    }
    now.set_any(0, lane, whole);
  }
}

/// `mov.b32 {a, b}, d`, with d bound first.
inline void unpack_parts(step& now) {
  for (const int lane : lanes_of{now.active}) {
    std::uint64_t rest = now.get_any(0, lane);
    for (int part = 1; part < now.instruction->operand_count; ++part, rest >>= now.mode().flags)
      now.set_any(part, lane, rest);
  }
}

/// Copies the second half of the operands to the first half.
inline void move_vector(step& now) {
  const int count = now.instruction->operand_count / 2;
  for (const int lane : lanes_of{now.active}) {
    std::uint64_t values[16];
    for (int index = 0; index < count; ++index) values[index] = now.get_any(count + index, lane);
    for (int index = 0; index < count; ++index) now.set_any(index, lane, values[index]);
  }
}

inline void decode_repacking(decoder& form, ptx::type type) {
  const bool packs = form.vector_size(1) > 1;
  const int count = form.vector_size(packs ? 1 : 0);
  const unsigned part_bytes = ptx::size_of(type) / static_cast<unsigned>(count);
  if ((count != 2 && count != 4) || part_bytes == 0 || (type == ptx::type::b128 && count != 2)) form.refuse();
  const ptx::type part = part_bytes == 8 ? ptx::type::b64 : ptx::type::b32;
  form.mode.flags = static_cast<std::uint16_t>(part_bytes * 8);
  if (!packs && type != ptx::type::b128) {
    form.read(1, type);
    form.write(0, part, count);
    form.emit(count == 2 && part_bytes == 2 ? fastest<split_halves>() : unpack_parts);
    return;
  }
  packs ? form.write(0, type) : form.write(0, part, count);
  packs ? form.read(1, part, count) : form.read(1, type);
  if (part_bytes == 4) return emit_vectorised<join_words>(form);
  if (count == 2 && part_bytes == 2) return emit_vectorised<join_halves>(form);
  form.emit(type == ptx::type::b128 ? move_vector : pack_parts);
}

inline void decode_move(decoder& form) {
  const int count = form.take_vector_size();
  const ptx::type type = form.take_type();
  if (type != ptx::type::pred) form.data.kind = dependence::rearranges;
  if (count == 1 && (form.vector_size(0) > 1 || form.vector_size(1) > 1)) return decode_repacking(form, type);
  if (count > 1 && type == ptx::type::pred) form.refuse();
  form.write(0, type, count);
  form.read(1, type, count);
  const bool is_vector = count > 1 || type == ptx::type::b128;
  if (!is_vector && form.elide_copy()) return;
  if (is_vector || type == ptx::type::pred) {
    form.emit(is_vector ? move_vector : copy_predicate);
  } else if (width_of(type) == width::wide) {
    form.emit(fastest<copy_register<std::uint64_t>>());
  } else {
    form.emit(fastest<copy_register<std::uint32_t>>());
  }
}

inline void decode_convert_address(decoder& form) {
  const bool from_generic = form.take("to");
  ptx::space space = form.take_space();
  if (space == ptx::space::generic || !form.take("u64")) form.refuse();
  if (space == ptx::space::param && !form.is_in_kernel()) space = ptx::space::local;
  form.write(0, ptx::type::u64);
  form.read(1, ptx::type::u64);
  form.read(form.constant(ptx::type::u64, from_generic ? 0 - window_of(space) : window_of(space)));
  emit_vectorised<displaced>(form);
}

inline void test_space(step& now) {
  for (const int lane : lanes_of{now.active}) {
    const auto address = now.get<std::uint64_t>(1, lane);
    ptx::space space = space_of(address);
    if (space == ptx::space::global) {
      const allocation* const found = now.warp->grid->device.memory.find(address);
      if (found != nullptr && found->kind == memory_kind::constant) space = ptx::space::constant;
    }
    // In PTX the window of a kernel's parameters lies inside the global one.
    const ptx::space asked = now.instruction->memory.space;
    const bool is_remote = space == ptx::space::shared && now.instruction->memory.stays_in_block &&
                           cluster_rank_in(address) != cluster_rank_in(now.warp->block->shared_base);
    now.set(0, lane, (space == asked && !is_remote) || (space == ptx::space::param && asked == ptx::space::global));
  }
}

inline void decode_test_space(decoder& form) {
  form.memory.stays_in_block = !form.has("shared::cluster");
  form.memory.space = form.take_space();
  form.write(0, ptx::type::pred);
  form.read(1, ptx::type::u64);
  form.emit(test_space);
}

inline constexpr instruction_entry move_instructions[] = {
    {"mov", decode_move, "every type; packing and unpacking; addresses; special registers"},
    {"cvta", decode_convert_address, "to and from every state space, with 64-bit addresses"},
    {"isspacep", decode_test_space, "every state space"},
};

}  // namespace ktest::detail::sim::instructions::alu
