// The integer forms of add, sub, mul, mad, div, min, max, abs and neg, and the instructions that only integers have.
#pragma once

#include <cstdint>
#include <type_traits>

#include <ktest/sim/instructions/alu/lanewise.hpp>
#include <ktest/sim/instructions/alu/on_bits.hpp>

namespace ktest::detail::sim::instructions::alu {

namespace integers {

using ptx::type;
using std::int32_t, std::int64_t, std::uint32_t, std::uint64_t;

// clang-format off
template <class T> KTEST_DETAIL_INLINE T add(T a, T b) { return a + b; }
template <class T> KTEST_DETAIL_INLINE T subtract(T a, T b) { return a - b; }
template <class T> KTEST_DETAIL_INLINE T multiply(T a, T b) { return a * b; }
template <class T> KTEST_DETAIL_INLINE T multiply_add(T a, T b, T c) { return a * b + c; }
template <class T> KTEST_DETAIL_INLINE T minimum(T a, T b) { return b < a ? b : a; }
template <class T> KTEST_DETAIL_INLINE T maximum(T a, T b) { return a < b ? b : a; }
// clang-format on

template <class Word>
KTEST_DETAIL_INLINE uint64_t multiply_wide(Word a, Word b) {
  using doubled = std::conditional_t<std::is_signed_v<Word>, int64_t, uint64_t>;
  return static_cast<uint64_t>(doubled{a} * doubled{b});
}

template <class Word>
KTEST_DETAIL_INLINE uint64_t multiply_add_wide(Word a, Word b, uint64_t c) {
  return multiply_wide(a, b) + c;
}

template <class Word>
KTEST_DETAIL_INLINE uint32_t multiply_high(Word a, Word b) {
  return static_cast<uint32_t>(multiply_wide(a, b) >> 32);
}

/// In `modes::flags`.
inline constexpr std::uint16_t relu = 1;

/// Applies an operation to each element without overflow, and then .sat or .relu.
template <int128 (*Operation)(int128, int128)>
uint64_t elementwise(const modes& mode, const source_bits& sources) {
  const integer_format format = integer_format_of(mode.type);
  uint64_t bits = 0;
  for (int index = 0; index < element_count(mode.type); ++index) {
    int128 result = Operation(format.element(sources[0], index), format.element(sources[1], index));
    if (mode.saturate) result = format.clamp(result);
    if (mode.flags == relu && result < 0) result = 0;
    bits |= format.as_element(result, index);
  }
  return bits;
}

constexpr int128 distance(int128 a, int128 b) { return a < b ? b - a : a - b; }

// PTX leaves division by zero to the machine. GPUs set every bit.
template <bool GivesRemainder, class T>
constexpr T divide(T a, T b) {
  return b == 0 ? -1 : GivesRemainder ? a % b : a / b;
}

/// Divides in 64 bits, so that INT_MIN / -1 cannot trap on the host.
template <bool GivesRemainder, class Word>
Word divide_words(Word a, Word b) {
  return static_cast<Word>(divide<GivesRemainder, int64_t>(a, b));
}

inline void decode_sum(decoder& form, type_set types, bits_function rare, emitter narrow, emitter wide) {
  form.mode.type = take_type_among(form, types);
  form.mode.saturate = form.mode.type == type::s32 && form.take("sat");
  bind_alike(form, 2);
  if (form.mode.saturate || element_count(form.mode.type) == 2) return emit_on_bits(form, rare);
  form.data.kind = form.name() == "add" ? dependence::adds : dependence::subtracts;
  emit_by_width(form, narrow, wide);
}

inline void decode_add(decoder& form) {
  decode_sum(form, type_sets::integers | type_sets::integer_pairs, elementwise<add>, emit_vectorised<add<uint32_t>>,
             emit_vectorised<add<uint64_t>>);
}

inline void decode_subtract(decoder& form) {
  decode_sum(form, type_sets::integers, elementwise<subtract>, emit_vectorised<subtract<uint32_t>>,
             emit_vectorised<subtract<uint64_t>>);
}

inline void decode_negate(decoder& form) {
  form.mode.type = take_type_among(form, type_sets::signed_integers);
  form.write(0, form.mode.type);
  form.read(form.constant(form.mode.type, 0));
  form.read(1, form.mode.type);
  form.data.kind = dependence::subtracts;
  emit_by_width(form, emit_vectorised<subtract<uint32_t>>, emit_vectorised<subtract<uint64_t>>);
}

inline void decode_absolute(decoder& form) {
  form.mode.type = take_type_among(form, type_sets::signed_integers);
  bind_alike(form, 1);
  emit_on_bits(form, elementwise<distance>);
}

template <bool GivesRemainder>
void decode_division(decoder& form) {
  form.mode.type = take_type_among(form, type_sets::integers);
  bind_alike(form, 2);
  if (form.mode.type == type::u32) return emit_per_lane(form, divide_words<GivesRemainder, uint32_t>);
  if (form.mode.type == type::s32) return emit_per_lane(form, divide_words<GivesRemainder, int32_t>);
  emit_on_bits(form, elementwise<divide<GivesRemainder, int128>>);
}

inline void decode_extremum(decoder& form) {
  const bool is_min = form.name() == "min";
  const type of = form.mode.type = take_type_among(form, type_sets::integers | type_sets::integer_pairs);
  if ((of == type::s32 || of == type::s16x2) && form.take("relu")) form.mode.flags = relu;
  bind_alike(form, 2);
  if (of == type::u32) return (is_min ? emit_vectorised<minimum<uint32_t>> : emit_vectorised<maximum<uint32_t>>)(form);
  if (of == type::u64) return (is_min ? emit_vectorised<minimum<uint64_t>> : emit_vectorised<maximum<uint64_t>>)(form);
  if (of == type::s64) return (is_min ? emit_vectorised<minimum<int64_t>> : emit_vectorised<maximum<int64_t>>)(form);
  if (of == type::s32 && form.mode.flags != relu) {
    return (is_min ? emit_vectorised<minimum<int32_t>> : emit_vectorised<maximum<int32_t>>)(form);
  }
  emit_on_bits(form, is_min ? elementwise<minimum> : elementwise<maximum>);
}

inline uint64_t add_distance(const modes& mode, const source_bits& sources) {
  return elementwise<distance>(mode, sources) + sources[2];
}

inline void decode_sum_of_distance(decoder& form) {
  form.mode.type = take_type_among(form, type_sets::integers);
  bind_alike(form, 3);
  emit_on_bits(form, add_distance);
}

/// A product's bits from `modes::operation` upwards. The factors have `modes::flags` bits and the type's signedness.
inline uint64_t part_of_product(const modes& mode, uint64_t a, uint64_t b) {
  const integer_format factor{mode.flags, ptx::is_signed(mode.type)};
  return static_cast<uint64_t>(static_cast<uint128>(factor.value(a)) * static_cast<uint128>(factor.value(b)) >>
                               mode.operation);
}

inline uint64_t add_part_of_product(const modes& mode, const source_bits& sources) {
  const uint64_t part = part_of_product(mode, sources[0], sources[1]);
  if (!mode.saturate) return part + sources[2];
  const integer_format format = integer_format_of(mode.type);
  return static_cast<uint64_t>(format.clamp(format.value(part) + format.value(sources[2])));
}

/// Takes .lo or .hi and sets up the modes for `part_of_product`. True for .hi.
inline bool take_half(decoder& form, int factor_width, int first_high_bit) {
  const bool is_high = form.require_one_of({"lo", "hi"}) == 1;
  form.mode.flags = static_cast<std::uint16_t>(factor_width);
  form.mode.operation = static_cast<std::uint8_t>(is_high ? first_high_bit : 0);
  return is_high;
}

inline void decode_wide_product(decoder& form, bool adds) {
  const type of = form.mode.type = take_type_among(form, type_sets::words | type_set{type::u16, type::s16});
  const type doubled = type_sets::words.has(of) ? type::b64 : type::b32;
  bind_operands(form, doubled, {of, of});
  if (adds) form.read(3, doubled);
  if (of == type::u32) {
    return (adds ? emit_vectorised<multiply_add_wide<uint32_t>> : emit_vectorised<multiply_wide<uint32_t>>)(form);
  }
  if (of == type::s32) {
    return (adds ? emit_vectorised<multiply_add_wide<int32_t>> : emit_vectorised<multiply_wide<int32_t>>)(form);
  }
  form.mode.flags = 16;
  emit_on_bits(form, add_part_of_product);
}

/// mul and mad
inline void decode_product(decoder& form) {
  const bool adds = form.name() == "mad";
  if (form.take("wide")) return decode_wide_product(form, adds);
  const type of = form.mode.type = take_type_among(form, type_sets::integers);
  const int width = integer_format_of(of).width;
  const bool is_high = take_half(form, width, width);
  form.mode.saturate = adds && is_high && of == type::s32 && form.take("sat");
  bind_alike(form, adds ? 3 : 2);
  if (!is_high) form.data.kind = dependence::carries;
  if (!is_high && adds) {
    return emit_by_width(form, emit_vectorised<multiply_add<uint32_t>>, emit_vectorised<multiply_add<uint64_t>>);
  }
  if (!is_high) return emit_by_width(form, emit_vectorised<multiply<uint32_t>>, emit_vectorised<multiply<uint64_t>>);
  if (adds || width != 32) return emit_on_bits(form, add_part_of_product);
  (of == type::s32 ? emit_vectorised<multiply_high<int32_t>> : emit_vectorised<multiply_high<uint32_t>>)(form);
}

/// mul24 and mad24
inline void decode_24_bit_product(decoder& form) {
  const bool adds = form.name() == "mad24";
  form.mode.type = take_type_among(form, type_sets::words);
  form.mode.saturate = take_half(form, 24, 16) && adds && form.mode.type == type::s32 && form.take("sat");
  bind_alike(form, adds ? 3 : 2);
  emit_on_bits(form, add_part_of_product);
}

/// `modes::flags` is the count of terms, and `modes::operation` the first byte of b.
inline uint64_t add_dot_product(const modes& mode, const source_bits& sources) {
  const integer_format of_a{32 / mode.flags, ptx::is_signed(mode.type)};
  const integer_format of_b{8, ptx::is_signed(mode.source_type)};
  int128 total = sources[2];
  for (int index = 0; index < mode.flags; ++index) {
    total += of_a.element(sources[0], index) * of_b.element(sources[1], mode.operation + index);
  }
  return static_cast<uint64_t>(total);
}

/// dp2a and dp4a
inline void decode_dot_product(decoder& form) {
  form.mode.flags = form.name() == "dp4a" ? 4 : 2;
  if (form.mode.flags == 2 && form.require_one_of({"lo", "hi"}) == 1) form.mode.operation = 2;
  form.mode.type = take_type_among(form, type_sets::words);
  form.mode.source_type = take_type_among(form, type_sets::words);
  bind_alike(form, 3);
  emit_on_bits(form, add_dot_product);
}

}  // namespace integers

}  // namespace ktest::detail::sim::instructions::alu
