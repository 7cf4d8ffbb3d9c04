// The floating-point instructions whose results are correctly rounded, in every format.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include <ktest/sim/instructions/alu/halves.hpp>
#include <ktest/sim/instructions/alu/lanewise.hpp>
#include <ktest/sim/instructions/alu/on_bits.hpp>
#include <ktest/sim/numeric/floating.hpp>
#include <ktest/sim/numeric/native.hpp>

namespace ktest::detail::sim::instructions::alu {

namespace floats {

using ptx::type;
using std::uint64_t;

/// In `modes::flags`.
enum flag : std::uint16_t { relu = 1, prefers_nan = 2, xors_signs = 4 };

/// One element of each source, after .ftz.
struct elements {
  float_arithmetic in;
  uint64_t a, b, c;
  std::uint16_t flags;
};

/// Applies an operation to each element, with .ftz, .sat and .relu.
template <uint64_t (*Operation)(const elements&)>
uint64_t elementwise(const modes& mode, const source_bits& sources) {
  const float_format& format = float_format_of(mode.type);
  const auto flushed = [&](uint64_t bits) { return mode.flush ? format.flushed(bits) : bits; };
  uint64_t results = 0;
  for (int index = 0; index < element_count(mode.type); ++index) {
    const auto source = [&](int which) { return flushed(format.element(sources[which], index)); };
    uint64_t result = flushed(Operation({{format, mode.round}, source(0), source(1), source(2), mode.flags}));
    if (mode.saturate) result = format.within_unit_interval(result);
    if ((mode.flags & relu) != 0) result = format.rectified(result);
    results |= result << (index * format.width());
  }
  return results;
}

inline uint64_t add(const elements& x) { return x.in.add(x.a, x.b); }
inline uint64_t subtract(const elements& x) { return x.in.subtract(x.a, x.b); }
inline uint64_t multiply(const elements& x) { return x.in.multiply(x.a, x.b); }
inline uint64_t multiply_add(const elements& x) { return x.in.multiply_add(x.a, x.b, x.c); }
inline uint64_t divide(const elements& x) { return x.in.divide(x.a, x.b); }
inline uint64_t reciprocal(const elements& x) { return x.in.divide(x.in.format.one(), x.a); }
inline uint64_t root(const elements& x) { return x.in.root(x.a); }

inline uint64_t absolute(const elements& x) {
  return x.in.format.is_nan(x.a) ? x.in.nan_from({x.a}) : x.in.format.magnitude(x.a);
}

inline uint64_t negate(const elements& x) {
  return x.in.format.is_nan(x.a) ? x.in.nan_from({x.a}) : x.a ^ x.in.format.sign();
}

inline uint64_t copy_sign(const elements& x) { return (x.a & x.in.format.sign()) | x.in.format.magnitude(x.b); }

template <bool IsMin>
uint64_t extremum(const elements& x) {
  const float_format& format = x.in.format;
  if ((x.flags & prefers_nan) != 0 && (format.is_nan(x.a) || format.is_nan(x.b))) return format.canonical_nan();
  const uint64_t set_aside = (x.flags & xors_signs) != 0 ? format.sign() : 0;
  const uint64_t a = x.a & ~set_aside;
  const uint64_t b = x.b & ~set_aside;
  const uint64_t chosen = IsMin ? x.in.minimum(a, b) : x.in.maximum(a, b);
  return format.is_nan(chosen) ? chosen : chosen | ((x.a ^ x.b) & set_aside);
}

inline void take_type_and_flush(decoder& form, type_set types) {
  form.mode.type = take_type_among(form, types);
  form.mode.flush = type_sets::flushable.has(form.mode.type) && form.take("ftz");
}

inline void take_rounding(decoder& form, bool is_optional) {
  if (type_sets::halves.has(form.mode.type)) {
    if (!form.take("rn") && !is_optional) decoder::refuse("it lacks .rn");
  } else if (const std::optional<std::size_t> found = form.take_one_of({"rn", "rz", "rm", "rp"})) {
    form.mode.round = static_cast<rounding>(*found);
  } else if (!is_optional) {
    decoder::refuse("it lacks a rounding mode");
  }
}

[[nodiscard]] inline bool is_plain_half(const modes& mode) {
  return type_sets::halves.has(mode.type) && !mode.flush && !mode.saturate && mode.flags == 0;
}

/// Rounding to nearest without .sat is the hot form, in f32 and f64. All other forms use `rare`.
template <class Native>
void emit_rounded(decoder& form, bits_function rare) {
  const modes& mode = form.mode;
  if (mode.round != rounding::nearest_even || mode.saturate || type_sets::halves.has(mode.type)) {
    return emit_on_bits(form, rare);
  }
  if (mode.type == type::f64) return emit_vectorised<Native::template apply<double, false>>(form);
  (mode.flush ? emit_vectorised<Native::template apply<float, true>>
              : emit_vectorised<Native::template apply<float, false>>)(form);
}

/// add, sub and mul; fma and mad
template <uint64_t (*Operation)(const elements&), class Native>
void decode_basic(decoder& form) {
  const bool is_fused = std::is_same_v<Native, native::multiply_add>;
  take_type_and_flush(form, form.name() == "mad" ? type_sets::long_floats : type_sets::floats);
  take_rounding(form, !is_fused || form.name() == "mad");  // in PTX for sm_1x, mad has none
  form.mode.saturate = type_sets::flushable.has(form.mode.type) && form.take("sat");
  if (is_fused && type_sets::halves.has(form.mode.type) && form.take("relu")) form.mode.flags = relu;
  bind_alike(form, is_fused ? 3 : 2);
  if (is_plain_half(form.mode)) return halves::emit_arithmetic<Native>(form);
  emit_rounded<Native>(form, elementwise<Operation>);
}

/// div, rcp and sqrt
inline void bind_rounded(decoder& form, int source_count) {
  take_type_and_flush(form, type_sets::long_floats);
  take_rounding(form, false);
  bind_alike(form, source_count);
}

inline void decode_rounded(decoder& form, bits_function function) {
  bind_rounded(form, 1);
  emit_on_bits(form, function);
}

[[nodiscard]] inline bool is_plain_f32(const modes& mode) {
  return mode.type == type::f32 && !mode.flush && mode.flags == 0;
}

/// abs and neg
template <uint64_t (*Operation)(const elements&), float (*Native)(float), halves::half_function OnHalf>
void decode_sign_change(decoder& form) {
  take_type_and_flush(form, type_sets::floats);
  bind_alike(form, 1);
  if (is_plain_half(form.mode)) return halves::emit_on_both_halves<OnHalf>(form);
  is_plain_f32(form.mode) ? emit_vectorised<Native>(form) : emit_on_bits(form, elementwise<Operation>);
}

inline void decode_copy_sign(decoder& form) {
  form.mode.type = take_type_among(form, type_sets::long_floats);
  bind_alike(form, 2);
  emit_on_bits(form, elementwise<copy_sign>);
}

template <bool IsMin>
void decode_extremum(decoder& form) {
  take_type_and_flush(form, type_sets::floats);
  if (form.mode.type != type::f64) {
    if (form.take("NaN")) form.mode.flags |= prefers_nan;
    if (form.has("abs") && form.take("xorsign") && form.take("abs")) form.mode.flags |= xors_signs;
  }
  bind_alike(form, 2);
  if (is_plain_half(form.mode)) return halves::emit_on_both_halves<halves::extremum<IsMin>>(form);
  if (is_plain_f32(form.mode)) return emit_vectorised<native::extremum<IsMin>>(form);
  emit_on_bits(form, elementwise<extremum<IsMin>>);
}

/// testp. `modes::operation` is the test's index in `decode_classification`. PTX counts zero as normal.
inline uint64_t classify(const modes& mode, const source_bits& sources) {
  const float_format& format = float_format_of(mode.type);
  const uint64_t a = sources[0];
  const bool is_normal = format.is_finite(a) && !format.is_subnormal(a);
  const bool answers[] = {format.is_finite(a), format.is_infinite(a), !format.is_nan(a), format.is_nan(a),
                          is_normal,           format.is_subnormal(a)};
  return answers[mode.operation] ? 1 : 0;
}

inline void decode_classification(decoder& form) {
  form.mode.operation = static_cast<std::uint8_t>(
      form.require_one_of({"finite", "infinite", "number", "notanumber", "normal", "subnormal"}));
  form.mode.type = take_type_among(form, type_sets::long_floats);
  on_bits(form, classify, type::pred, {form.mode.type});
}

}  // namespace floats

}  // namespace ktest::detail::sim::instructions::alu
