// cvt and cvt.pack. The result's type is `modes::type`, and the source's is `modes::source_type`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <ktest/sim/instructions/alu/halves.hpp>
#include <ktest/sim/instructions/alu/lanewise.hpp>
#include <ktest/sim/instructions/alu/microscaling.hpp>
#include <ktest/sim/instructions/alu/on_bits.hpp>
#include <ktest/sim/numeric/floating.hpp>

namespace ktest::detail::sim::instructions::alu {

namespace conversions {

using ptx::type;
using std::int32_t, std::int64_t, std::uint32_t, std::uint64_t;

/// In `modes::flags`.
enum flag : std::uint16_t { to_whole = 1, relu = 2, stays_finite = 4 };

inline constexpr type_set all_integers = type_sets::integers | type_sets::bytes;
inline constexpr type_set scalars = all_integers | type_sets::long_floats | type_set{type::f16, type::bf16};
inline constexpr type_set byte_pairs{type::e4m3x2, type::e5m2x2};
inline constexpr type_set narrowed = type_sets::halves | byte_pairs | type_set{type::tf32};

inline uint64_t between_integers(const modes& mode, const source_bits& sources) {
  const integer_format to = integer_format_of(mode.type);
  const int128 value = integer_format_of(mode.source_type).value(sources[0]);
  return static_cast<uint64_t>(mode.saturate ? to.clamp(value) : to.value(static_cast<uint64_t>(value)));
}

/// In a conversion .ftz applies only to f32.
[[nodiscard]] constexpr uint64_t flushed(const modes& mode, type of, uint64_t bits) {
  return mode.flush && of == type::f32 ? formats::f32.flushed(bits) : bits;
}

inline uint64_t to_integer(const modes& mode, const source_bits& sources) {
  const float_format& from = float_format_of(mode.source_type);
  const uint64_t source = flushed(mode, mode.source_type, from.element(sources[0], 0));
  return static_cast<uint64_t>(float_to_integer(integer_format_of(mode.type), from, source, mode.round));
}

[[nodiscard]] inline uint64_t round_element(const modes& mode, uint64_t bits, int index) {
  const float_format& to = float_format_of(mode.type);
  if (!ptx::is_floating(mode.source_type)) {
    return pack(to, real_of(integer_format_of(mode.source_type).value(bits)), mode.round);
  }
  const float_format& from = float_format_of(mode.source_type);
  const uint64_t source = flushed(mode, mode.source_type, from.element(bits, index));
  if (from.is_nan(source)) return convert_float(to, from, source, mode.round);
  const real exact = unpack(from, source);
  return pack(to, (mode.flags & to_whole) != 0 ? round_to_integer(exact, mode.round) : exact, mode.round,
              (mode.flags & stays_finite) != 0);
}

inline uint64_t to_float(const modes& mode, const source_bits& sources) {
  const float_format& to = float_format_of(mode.type);
  const int count = element_count(mode.type);
  const bool is_packed = element_count(mode.source_type) == 2;
  uint64_t results = 0;
  for (int index = 0; index < count; ++index) {
    // With two separate sources, the first becomes the upper element.
    uint64_t result =
        is_packed ? round_element(mode, sources[0], index) : round_element(mode, sources[count - 1 - index], 0);
    result = flushed(mode, mode.type, result);
    if (mode.saturate) result = to.within_unit_interval(result);
    if ((mode.flags & relu) != 0) result = to.rectified(result);
    results |= result << (index * to.width());
  }
  return mode.type == type::tf32 ? results << (32 - to.width()) : results;
}

template <class To, class From>
KTEST_DETAIL_INLINE To cast(From value) {
  return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse)
}

template <const narrow_format& Format>
KTEST_DETAIL_INLINE uint32_t to_byte_pair(float upper, float lower) {
  return Format.narrow(upper, true) << 8 | Format.narrow(lower, true);
}

template <const narrow_format& Format>
KTEST_DETAIL_INLINE uint32_t from_byte_pair(uint32_t pair) {
  return narrow_formats::f16.narrow(Format.widen_top(pair << 16)) << 16 |
         narrow_formats::f16.narrow(Format.widen_top(pair << 24));
}

/// cvt.rna.tf32.f32
KTEST_DETAIL_INLINE uint32_t to_tf32(float value) {
  return native::if_nan(value, f32_nan, to_cell(value) + 0x1000) & ~0x1FFFU;
}

struct hot_conversion {
  type_set to;
  type_set from;
  emitter emit;
  rounding round = rounding::nearest_even;
  std::uint16_t flags = 0;
};

/// The conversions that are vectorised when they have no other modifiers than these.
inline constexpr hot_conversion hot_conversions[] = {
    {{type::u64, type::s64}, {type::u32}, emit_vectorised<cast<uint64_t, uint32_t>>},
    {{type::u64, type::s64}, {type::s32}, emit_vectorised<cast<int64_t, int32_t>>},
    {type_sets::words, {type::u64, type::s64}, emit_vectorised<cast<uint32_t, uint64_t>>},
    {type_sets::words, {type::u16}, emit_vectorised<cast<uint32_t, std::uint16_t>>},
    {{type::u16}, type_sets::words, emit_vectorised<cast<uint32_t, std::uint16_t>>},
    {type_sets::words, {type::s16}, emit_vectorised<cast<int32_t, std::int16_t>>},
    {type_sets::words, {type::u8}, emit_vectorised<cast<uint32_t, std::uint8_t>>},
    {type_sets::words, {type::s8}, emit_vectorised<cast<int32_t, std::int8_t>>},
    {{type::f32}, {type::s32}, emit_vectorised<cast<float, int32_t>>},
    {{type::f32}, {type::u32}, emit_vectorised<cast<float, uint32_t>>},
    {{type::f32}, {type::f64}, emit_vectorised<cast<float, double>>},
    {{type::f64}, {type::f32}, emit_vectorised<cast<double, float>>},
    {{type::f64}, {type::s32}, emit_vectorised<cast<double, int32_t>>},
    {{type::f16, type::f16x2}, {type::f32}, halves::f16::narrowing},
    {{type::bf16, type::bf16x2}, {type::f32}, halves::bf16::narrowing},
    {{type::f32}, {type::f16}, halves::f16::widening},
    {{type::f32}, {type::bf16}, halves::bf16::widening},
    {{type::tf32}, {type::f32}, emit_vectorised<to_tf32>, rounding::nearest_away},
    {{type::e4m3x2}, {type::f32}, emit_vectorised<to_byte_pair<narrow_formats::e4m3>>, {}, stays_finite},
    {{type::e5m2x2}, {type::f32}, emit_vectorised<to_byte_pair<narrow_formats::e5m2>>, {}, stays_finite},
    {{type::f16x2}, {type::e4m3x2}, emit_vectorised<from_byte_pair<narrow_formats::e4m3>>},
    {{type::f16x2}, {type::e5m2x2}, emit_vectorised<from_byte_pair<narrow_formats::e5m2>>},
};

inline void emit_conversion(decoder& form) {
  const modes& mode = form.mode;
  if (!ptx::is_floating(mode.type) && !ptx::is_floating(mode.source_type) && !mode.saturate)
    form.data.kind = dependence::rearranges;
  for (const hot_conversion& hot : hot_conversions) {
    const bool has_its_modifiers = mode.round == hot.round && mode.flags == hot.flags && !mode.flush && !mode.saturate;
    if (has_its_modifiers && hot.to.has(mode.type) && hot.from.has(mode.source_type)) return hot.emit(form);
  }
  if (ptx::is_floating(mode.type)) return emit_on_bits(form, to_float);
  emit_on_bits(form, ptx::is_floating(mode.source_type) ? to_integer : between_integers);
}

[[nodiscard]] constexpr bool is_modelled(type to, type from) {
  if (byte_pairs.has(to)) return from == type::f32 || from == type::f16x2;
  if (byte_pairs.has(from)) return to == type::f16x2;
  return scalars.has(to) ? scalars.has(from) : from == type::f32;
}

inline void take_rounding(decoder& form) {
  modes& mode = form.mode;
  if (ptx::is_floating(mode.source_type) && (mode.type == mode.source_type || !ptx::is_floating(mode.type))) {
    const std::optional<std::size_t> whole = form.take_one_of({"rni", "rzi", "rmi", "rpi"});
    if (!whole && mode.type != mode.source_type) decoder::refuse("it lacks a rounding mode");
    if (whole) mode.flags |= to_whole;
    mode.round = static_cast<rounding>(whole.value_or(0));
  } else if (ptx::is_floating(mode.type) && (mode.type == type::tf32 || !form.has("rna"))) {
    mode.round = form.take_rounding().value_or(rounding::nearest_even);
  }
}

/// `modes::flags` is the width of each result, and `modes::operation` whether they are signed.
inline uint64_t clamp_and_pack(const modes& mode, const source_bits& sources) {
  const integer_format to{mode.flags, mode.operation != 0};
  const auto clamped = [&](int source) { return to.clamp(static_cast<int32_t>(sources[source])); };
  return sources[2] << (2 * to.width) | to.as_element(clamped(0), 1) | to.as_element(clamped(1), 0);
}

inline void decode_pack(decoder& form) {
  form.require_one_of({"sat"});
  const std::size_t to = form.require_one_of({"u2", "s2", "u4", "s4", "u8", "s8", "u16", "s16"});
  form.mode.flags = static_cast<std::uint16_t>(2 << to / 2);
  form.mode.operation = to % 2;
  form.mode.type = take_type_among(form, {type::s32});
  bind_alike(form, 2);
  if (form.mode.flags < 16) form.read(3, take_type_among(form, {type::b32}));
  emit_on_bits(form, clamp_and_pack);
}

inline void decode_convert(decoder& form) {
  if (form.take("pack")) return decode_pack(form);
  if (microscaling::decode_conversion(form)) return;
  modes& mode = form.mode;
  const type to = mode.type = take_type_among(form, scalars | narrowed);
  const type from = mode.source_type = form.take_type();
  if (!is_modelled(to, from)) decoder::refuse("it is not modelled between these types");
  take_rounding(form);
  mode.flush = (to == type::f32 || from == type::f32) && form.take("ftz");
  mode.saturate = scalars.has(to) && form.take("sat");
  if (narrowed.has(to) && ptx::is_floating(from)) {
    if (form.take("relu")) mode.flags |= relu;
    if (form.take("satfinite")) mode.flags |= stays_finite;
  }
  if (byte_pairs.has(to) && (mode.flags & stays_finite) == 0) decoder::refuse("it lacks .satfinite");
  bind_operands(form, to, {from});
  if (element_count(to) > element_count(from)) {
    form.read(2, from);
    form.data.kind = dependence::packs_pair;
  }
  emit_conversion(form);
}

}  // namespace conversions

inline constexpr instruction_entry conversion_instructions[] = {
    {"cvt", conversions::decode_convert,
     "between all integers, f16, bf16, f32 and f64; to f16x2, bf16x2 and tf32; to and from pairs of e4m3, e5m2, e2m1, "
     "e2m3, e3m2 and ue8m0; `.pack`; not `.rs`"},
};

}  // namespace ktest::detail::sim::instructions::alu
