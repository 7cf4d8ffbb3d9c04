// Bitwise logic and shifts.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include <ktest/sim/instructions/alu/comparisons.hpp>
#include <ktest/sim/instructions/alu/lanewise.hpp>
#include <ktest/sim/instructions/alu/on_bits.hpp>

namespace ktest::detail::sim::instructions::alu {

namespace logic {

using comparisons::logic_operation;
using ptx::type;
using std::int32_t, std::int64_t, std::uint32_t, std::uint64_t;

template <logic_operation How, class Bits>
KTEST_DETAIL_INLINE Bits join(Bits a, Bits b) {
  if constexpr (How == logic_operation::bit_and) return a & b;
  return How == logic_operation::bit_or ? a | b : a ^ b;
}

template <logic_operation How>
void join_predicates(step& now) {
  now.set_predicate(0, join<How>(now.predicate(1), now.predicate(2)));
}

/// `and`, `or` and `xor`. `not` is an `xor` with all ones.
template <logic_operation How>
void decode_bitwise(decoder& form) {
  form.mode.type = take_type_among(form, type_sets::bits | type_set{type::pred});
  bind_alike(form, 1);
  form.name() == "not" ? form.read(form.constant(form.mode.type, ~uint64_t{0})) : form.read(2, form.mode.type);
  form.data.kind = How == logic_operation::bit_and  ? dependence::bitwise_and
                   : How == logic_operation::bit_or ? dependence::bitwise_or
                                                    : dependence::bitwise_xor;
  if (form.mode.type == type::pred) {
    form.emit(join_predicates<How>);
  } else {
    emit_by_width(form, emit_vectorised<join<How, uint32_t>>, emit_vectorised<join<How, uint64_t>>);
  }
}

inline uint64_t is_zero(const modes& mode, const source_bits& sources) {
  return integer_format_of(mode.type).value(sources[0]) == 0 ? 1 : 0;
}

inline void decode_logical_not(decoder& form) {
  form.mode.type = take_type_among(form, type_sets::bits);
  bind_alike(form, 1);
  emit_on_bits(form, is_zero);
}

/// `modes::operation` is the truth table.
inline uint64_t look_up(const modes& mode, const source_bits& sources) {
  uint64_t result = 0;
  for (int row = 0; row < 8; ++row) {
    const auto term = [&](int source) { return (row & 4 >> source) != 0 ? sources[source] : ~sources[source]; };
    if ((mode.operation >> row & 1) != 0) result |= term(0) & term(1) & term(2);
  }
  return static_cast<uint32_t>(result);
}

inline void decode_look_up(decoder& form) {
  form.mode.type = take_type_among(form, {type::b32});
  form.mode.operation = static_cast<std::uint8_t>(form.literal(4));
  const auto look_up_sources = [&] {
    for (int index = 1; index <= 3; ++index) form.read(index, type::b32);
    emit_on_bits(form, look_up);
  };
  if (!form.is_pair(0)) {
    form.write(0, type::b32);
    return look_up_sources();
  }
  const operand any = form.temporary(type::pred);
  form.write(any);
  look_up_sources();
  form.write(form.syntax(0).parts[0], type::b32);
  look_up_sources();
  form.write(form.syntax(0).parts[1], type::pred);
  form.write(form.temporary(type::pred));
  comparisons::emit_combination(form, {any, any}, 5);
}

// A count beyond the width shifts everything out. These have no branches, so that loops over them are vectorised.

template <class Bits>
KTEST_DETAIL_INLINE Bits unless_too_far(Bits shifted, uint32_t count) {
  return shifted & (Bits{0} - static_cast<Bits>(count < 8 * sizeof(Bits)));
}

template <class Bits>
KTEST_DETAIL_INLINE Bits shift_left(Bits a, uint32_t count) {
  return unless_too_far(a << count % (8 * uint32_t{sizeof(Bits)}), count);
}

template <class Integer>
KTEST_DETAIL_INLINE cell<Integer> shift_right(Integer a, uint32_t count) {
  using bits = cell<Integer>;
  const bits sign = std::is_signed_v<Integer> ? bits{0} - (to_cell(a) >> (8 * sizeof(bits) - 1)) : 0;
  return unless_too_far((to_cell(a) ^ sign) >> count % (8 * uint32_t{sizeof(bits)}), count) ^ sign;
}

inline void decode_shift_left(decoder& form) {
  const type of = form.mode.type = take_type_among(form, type_sets::bits);
  bind_operands(form, of, {of, type::u32});
  form.data = {dependence::rearranges, 2};
  emit_by_width(form, emit_vectorised<shift_left<uint32_t>>, emit_vectorised<shift_left<uint64_t>>);
}

inline void decode_shift_right(decoder& form) {
  const type of = form.mode.type = take_type_among(form, type_sets::bits | type_sets::integers);
  bind_operands(form, of, {of, type::u32});
  form.data = {dependence::rearranges, 2};
  if (of == type::s16) return emit_vectorised<shift_right<std::int16_t>>(form);
  if (ptx::size_of(of) == 2) return emit_vectorised<shift_right<std::uint16_t>>(form);
  if (ptx::is_signed(of)) {
    return emit_by_width(form, emit_vectorised<shift_right<int32_t>>, emit_vectorised<shift_right<int64_t>>);
  }
  emit_by_width(form, emit_vectorised<shift_right<uint32_t>>, emit_vectorised<shift_right<uint64_t>>);
}

/// Takes .wrap or .clamp into `modes::saturate`.
inline void take_count_limit(decoder& form) { form.mode.saturate = form.require_one_of({"wrap", "clamp"}) == 1; }

[[nodiscard]] constexpr uint64_t limited_count(const modes& mode, uint64_t count) {
  return mode.saturate ? std::min<uint64_t>(count, 32) : count % 32;
}

inline uint64_t funnel_left(const modes& mode, const source_bits& sources) {
  return (sources[1] << 32 | sources[0]) << limited_count(mode, sources[2]) >> 32;
}

inline uint64_t funnel_right(const modes& mode, const source_bits& sources) {
  return (sources[1] << 32 | sources[0]) >> limited_count(mode, sources[2]);
}

inline void decode_funnel_shift(decoder& form) {
  const bool is_left = form.require_one_of({"l", "r"}) == 0;
  take_count_limit(form);
  form.mode.type = take_type_among(form, {type::b32});
  bind_alike(form, 3);
  form.data = {dependence::rearranges, 3};
  emit_on_bits(form, is_left ? funnel_left : funnel_right);
}

}  // namespace logic

inline constexpr instruction_entry logic_instructions[] = {
    {"and", logic::decode_bitwise<logic::logic_operation::bit_and>, "all"},
    {"or", logic::decode_bitwise<logic::logic_operation::bit_or>, "all"},
    {"xor", logic::decode_bitwise<logic::logic_operation::bit_xor>, "all"},
    {"not", logic::decode_bitwise<logic::logic_operation::bit_xor>, "all"},
    {"cnot", logic::decode_logical_not, "all"},
    {"lop3", logic::decode_look_up, "all"},
    {"shl", logic::decode_shift_left, "all"},
    {"shr", logic::decode_shift_right, "all"},
    {"shf", logic::decode_funnel_shift, "all"},
};

}  // namespace ktest::detail::sim::instructions::alu
