// The approximate instructions. Each is computed in the host's double and then rounded. That is well within the error
// that PTX allows, but not bit for bit what a GPU gives.
#pragma once

#include <cmath>
#include <cstdint>

#include <ktest/sim/instructions/alu/float_arithmetic.hpp>

namespace ktest::detail::sim::instructions::alu {

namespace approximations {

using floats::elements;
using floats::elementwise;
using ptx::type;

inline double reciprocal(double a) { return 1 / a; }
inline double reciprocal_root(double a) { return 1 / std::sqrt(a); }
inline double sine(double a) { return std::sin(a); }
inline double cosine(double a) { return std::cos(a); }
inline double logarithm(double a) { return std::log2(a); }
inline double exponential(double a) { return std::exp2(a); }
inline double hyperbolic_tangent(double a) { return std::tanh(a); }

template <double (*Function)(double)>
std::uint64_t through_double(const elements& x) {
  return from_double(x.in.format, Function(to_double(x.in.format, x.a)));
}

/// The .ftz forms of f64 read and write only the upper word.
template <double (*Function)(double)>
std::uint64_t on_upper_word(const modes& /*mode*/, const source_bits& sources) {
  constexpr float_format format = formats::upper_f64;
  const double operand = bits_as<double>(format.flushed(sources[0] >> 32) << 32);
  return format.flushed(from_double(format, Function(operand))) << 32;
}

/// div.approx multiplies by a reciprocal, which is flushed to zero if the divisor is above 2^126.
inline std::uint64_t fast_quotient(const elements& x) {
  const std::uint64_t reciprocal_of_b = floats::reciprocal({x.in, x.b, 0, 0, 0});
  if (x.in.format.is_subnormal(reciprocal_of_b)) return x.in.multiply(x.a, x.in.format.flushed(reciprocal_of_b));
  return floats::divide(x);
}

inline void decode_unary(decoder& form, bits_function function, type_set types, type_set flushable) {
  form.require_one_of({"approx"});
  form.mode.type = take_type_among(form, types);
  form.mode.flush = flushable.has(form.mode.type) && form.take("ftz");
  bind_alike(form, 1);
  emit_on_bits(form, function);
}

/// sin, cos and lg2
template <double (*Function)(double)>
void decode_for_f32(decoder& form) {
  decode_unary(form, elementwise<through_double<Function>>, {type::f32}, {type::f32});
}

inline void decode_exponential(decoder& form) {
  decode_unary(form, elementwise<through_double<exponential>>, type_sets::halves | type_set{type::f32},
               {type::f32, type::bf16, type::bf16x2});
}

inline void decode_hyperbolic_tangent(decoder& form) {
  decode_unary(form, elementwise<through_double<hyperbolic_tangent>>, type_sets::halves | type_set{type::f32}, {});
}

inline void decode_reciprocal_root(decoder& form) {
  const bool is_gross = form.has("f64") && form.has("ftz");
  decode_unary(form, is_gross ? on_upper_word<reciprocal_root> : elementwise<through_double<reciprocal_root>>,
               type_sets::long_floats, type_sets::long_floats);
}

inline void decode_reciprocal(decoder& form) {
  if (!form.has("approx")) return floats::decode_rounded(form, elementwise<floats::reciprocal>);
  if (form.has("f64") && form.has("ftz"))
    return decode_unary(form, on_upper_word<reciprocal>, {type::f64}, {type::f64});
  decode_unary(form, elementwise<floats::reciprocal>, {type::f32}, {type::f32});
}

inline void decode_root(decoder& form) {
  if (!form.has("approx")) return floats::decode_rounded(form, elementwise<floats::root>);
  decode_unary(form, elementwise<floats::root>, {type::f32}, {type::f32});
}

inline void decode_quotient(decoder& form) {
  const bool is_fast = form.take("approx");
  if (is_fast || form.take("full")) {
    floats::take_type_and_flush(form, {type::f32});
    bind_alike(form, 2);
  } else {
    floats::bind_rounded(form, 2);
  }
  if (is_fast) return emit_on_bits(form, elementwise<fast_quotient>);
  floats::emit_rounded<native::divide>(form, elementwise<floats::divide>);
}

}  // namespace approximations

}  // namespace ktest::detail::sim::instructions::alu
