// Instructions that count, find, extract and permute bits.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>

#include <ktest/sim/instructions/alu/logic.hpp>
#include <ktest/sim/instructions/alu/on_bits.hpp>

namespace ktest::detail::sim::instructions::alu {

namespace bit_fields {

using ptx::type;
using std::uint64_t;

inline constexpr uint64_t not_found = 0xffffffff;

[[nodiscard]] constexpr int width_in(const modes& mode) { return integer_format_of(mode.type).width; }

inline uint64_t count_ones(const modes& /*mode*/, const source_bits& sources) {
  return __builtin_popcountll(sources[0]);
}

inline uint64_t count_leading_zeros(const modes& mode, const source_bits& sources) {
  return width_in(mode) - bit_length(sources[0]);
}

template <bits_function Count>
void decode_count(decoder& form) {
  form.mode.type = take_type_among(form, type_sets::long_bits);
  on_bits(form, Count, type::u32, {form.mode.type});
}

inline uint64_t reverse(const modes& mode, const source_bits& sources) {
  uint64_t bits = __builtin_bswap64(sources[0]);
  for (const int distance : {4, 2, 1}) {
    const uint64_t lower = ~uint64_t{0} / ((1U << distance) + 1);  // 0x0f0f..., 0x3333..., 0x5555...
    bits = (bits >> distance & lower) | (bits & lower) << distance;
  }
  return bits >> (64 - width_in(mode));
}

inline void decode_reverse(decoder& form) {
  form.mode.type = take_type_among(form, type_sets::long_bits);
  on_bits(form, reverse, form.mode.type, {form.mode.type});
}

template <bool AsShift>
uint64_t find_highest(const modes& mode, const source_bits& sources) {
  const int128 value = integer_format_of(mode.type).value(sources[0]);
  const int length = bit_length(value < 0 ? ~value : value);
  if (length == 0) return not_found;
  return AsShift ? width_in(mode) - length : length - 1;
}

inline void decode_find_highest(decoder& form) {
  form.mode.type = take_type_among(form, type_sets::long_integers);
  on_bits(form, form.take("shiftamt") ? find_highest<true> : find_highest<false>, type::u32, {form.mode.type});
}

inline uint64_t find_nth(const modes& /*mode*/, const source_bits& sources) {
  const auto [mask, base, signed_count, unused] = sources;
  const auto offset = static_cast<std::int32_t>(signed_count);
  if (offset == 0) return base < 32 && (mask >> base & 1) != 0 ? base : not_found;
  const int direction = offset > 0 ? 1 : -1;
  int passed = 0;
  for (uint64_t position = base; position < 32; position += direction) {
    if ((mask >> position & 1) != 0) passed += direction;
    if (passed == offset) return position;
  }
  return not_found;
}

inline void decode_find_nth(decoder& form) {
  form.mode.type = take_type_among(form, {type::b32});
  bind_alike(form, 3);
  emit_on_bits(form, find_nth);
}

/// Sign-extends or zero-extends the lowest `length` bits. The length may be 0.
[[nodiscard]] constexpr uint64_t extend(const modes& mode, uint64_t bits, uint64_t length) {
  if (length == 0) return 0;
  const integer_format field{static_cast<int>(std::min<uint64_t>(length, 64)), ptx::is_signed(mode.type)};
  return static_cast<uint64_t>(field.value(bits));
}

inline uint64_t extract(const modes& mode, const source_bits& sources) {
  const int128 shifted = integer_format_of(mode.type).value(sources[0]) >> std::min<uint64_t>(sources[1] % 256, 64);
  return extend(mode, static_cast<uint64_t>(shifted), sources[2] % 256);
}

inline void decode_extract(decoder& form) {
  const type of = form.mode.type = take_type_among(form, type_sets::long_integers);
  form.data = {dependence::rearranges, 2};
  on_bits(form, extract, of, {of, type::u32, type::u32});
}

inline uint64_t insert(const modes& /*mode*/, const source_bits& sources) {
  const auto [field, into, position, length] = sources;
  if (position % 256 >= 64) return into;
  const uint64_t mask = low_bits(length % 256) << position % 256;
  return (into & ~mask) | (field << position % 256 & mask);
}

inline void decode_insert(decoder& form) {
  const type of = form.mode.type = take_type_among(form, type_sets::long_bits);
  form.data = {dependence::rearranges, 3};
  on_bits(form, insert, of, {of, of, type::u32, type::u32});
}

inline uint64_t extend_lowest(const modes& mode, const source_bits& sources) {
  return extend(mode, sources[0], logic::limited_count(mode, sources[1]));
}

inline uint64_t make_mask(const modes& mode, const source_bits& sources) {
  return low_bits(logic::limited_count(mode, sources[1])) << logic::limited_count(mode, sources[0]);
}

inline void decode_with_count_limit(decoder& form, bits_function function, type_set types) {
  logic::take_count_limit(form);
  form.mode.type = take_type_among(form, types);
  bind_alike(form, 2);
  emit_on_bits(form, function);
}

inline void decode_extend(decoder& form) {
  form.data = {dependence::rearranges, 2};
  decode_with_count_limit(form, extend_lowest, type_sets::words);
}

inline void decode_mask(decoder& form) { decode_with_count_limit(form, make_mask, {type::b32}); }

inline uint64_t permute(const modes& /*mode*/, const source_bits& sources) {
  const uint64_t bytes = sources[1] << 32 | sources[0];
  uint64_t result = 0;
  for (int index = 0; index < 4; ++index) {
    const uint64_t choice = sources[2] >> (4 * index);
    const uint64_t byte = bytes >> (choice % 8 * 8) & 0xff;
    result |= ((choice & 8) != 0 ? (byte >> 7) * 0xff : byte) << (8 * index);
  }
  return result;
}

/// Each named mode of prmt is a choice of four selectors for the plain form. `modes::operation` is its index in
/// `decode_permute`.
inline uint64_t permute_by_mode(const modes& mode, const source_bits& sources) {
  static constexpr std::uint16_t selectors[][4] = {
      {0x3210, 0x4321, 0x5432, 0x6543}, {0x5670, 0x6701, 0x7012, 0x0123}, {0x0000, 0x1111, 0x2222, 0x3333},
      {0x3210, 0x3211, 0x3222, 0x3333}, {0x0000, 0x1110, 0x2210, 0x3210}, {0x1010, 0x3232, 0x1010, 0x3232},
  };
  return permute(mode, {sources[0], sources[1], selectors[mode.operation][sources[2] % 4]});
}

inline void decode_permute(decoder& form) {
  const std::optional<std::size_t> named = form.take_one_of({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  form.mode.operation = static_cast<std::uint8_t>(named.value_or(0));
  form.mode.type = take_type_among(form, {type::b32});
  bind_alike(form, 3);
  form.data = {dependence::rearranges, 3};
  emit_on_bits(form, named ? permute_by_mode : permute);
}

}  // namespace bit_fields

inline constexpr instruction_entry bit_field_instructions[] = {
    {"popc", bit_fields::decode_count<bit_fields::count_ones>, "all"},
    {"clz", bit_fields::decode_count<bit_fields::count_leading_zeros>, "all"},
    {"brev", bit_fields::decode_reverse, "all"},
    {"bfind", bit_fields::decode_find_highest, "all"},
    {"fns", bit_fields::decode_find_nth, "all"},
    {"bfe", bit_fields::decode_extract, "all"},
    {"bfi", bit_fields::decode_insert, "all"},
    {"szext", bit_fields::decode_extend, "all"},
    {"bmsk", bit_fields::decode_mask, "all"},
    {"prmt", bit_fields::decode_permute, "all"},
};

}  // namespace ktest::detail::sim::instructions::alu
