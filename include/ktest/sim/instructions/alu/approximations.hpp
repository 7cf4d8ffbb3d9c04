// The approximate instructions. Each is computed in the host's double and then rounded, or moved as far as PTX allows.
// Neither is bit for bit what a GPU gives.
#pragma once

#include <cstdint>

#include <ktest/sim/instructions/alu/float_arithmetic.hpp>
#include <ktest/sim/model/grid.hpp>
#include <ktest/sim/numeric/approximations.hpp>

namespace ktest::detail::sim::instructions::alu {

namespace approximations {

using floats::elementwise;
using ptx::type;
using std::uint64_t;

/// The side to which a result errs. Equal operands give equal results, as on a GPU.
[[nodiscard]] inline bool errs_upwards(uint64_t seed, uint64_t a, uint64_t b) {
  uint64_t mixed = (a << 32 | b) + (seed + 1) * 0x9E3779B97F4A7C15;
  mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
  return (mixed ^ mixed >> 27) * 0x94D049BB133111EB >> 63 != 0;
}

/// `modes::operation` is the function. The last operand is the divisor, if there is one.
inline void approximate_any(step& now) {
  const modes& mode = now.mode();
  const auto function = static_cast<approximate>(mode.operation);
  const float_format& format = float_format_of(mode.type);
  const settings& asked = now.warp->grid->settings;
  const auto flushed = [&](uint64_t bits) { return mode.flush ? format.flushed(bits) : bits; };
  for (const int lane : lanes_of{now.active}) {
    uint64_t results = 0;
    for (int index = 0; index < element_count(mode.type); ++index) {
      const uint64_t a = flushed(format.element(now.get_any(1, lane), index));
      const uint64_t b = flushed(format.element(now.get_any(now.instruction->operand_count - 1, lane), index));
      const double operand = to_double(format, a);
      const double exact = exact_value(function, operand, to_double(format, b));
      const uint64_t result = asked.worst_approximations && mode.type != type::f64
                                  ? worst_result(function, format, operand, exact, errs_upwards(asked.seed, a, b))
                                  : from_double(format, exact);
      results |= flushed(result) << (index * format.width());
    }
    now.set_any(0, lane, results);
  }
}

inline void approximate_f32(step& now) {
  if (now.warp->grid->settings.worst_approximations) return approximate_any(now);
  const auto function = static_cast<approximate>(now.mode().operation);
  const bool flushes = now.mode().flush;
  const auto flushed = [&](float value) { return flushes ? native::flushed<true>(value) : value; };
  const lane_values<float> a(now, 1);
  const lane_values<float> b(now, now.instruction->operand_count - 1);
  std::uint32_t* const results = now.cells<float>(0);
  for (const int lane : lanes_of{now.active}) {
    const auto nearest = static_cast<float>(exact_value(function, flushed(a[lane]), flushed(b[lane])));
    results[lane] = to_cell(native::with_ptx_nan<false>(flushed(nearest)));
  }
}

/// The .ftz forms of f64 read and write only the upper word.
inline uint64_t on_upper_word(const modes& mode, const source_bits& sources) {
  constexpr float_format format = formats::upper_f64;
  const double operand = bits_as<double>(format.flushed(sources[0] >> 32) << 32);
  return format.flushed(from_double(format, exact_value(static_cast<approximate>(mode.operation), operand, 0))) << 32;
}

inline void decode(decoder& form, approximate function, type_set types = {type::f32},
                   type_set flushable = type_sets::long_floats) {
  form.require_one_of({function == approximate::full_div ? "full" : "approx"});
  form.mode.operation = static_cast<std::uint8_t>(function);
  form.mode.type = take_type_among(form, types);
  form.mode.flush = flushable.has(form.mode.type) && form.take("ftz");
  bind_alike(form, function <= approximate::full_div ? 2 : 1);
  if (form.mode.type == type::f64 && form.mode.flush) return emit_on_bits(form, on_upper_word);
  form.emit(form.mode.type == type::f32 ? approximate_f32 : approximate_any);
}

/// sin, cos and lg2
template <approximate Function>
void decode_for_f32(decoder& form) {
  decode(form, Function);
}

inline void decode_exponential(decoder& form) {
  decode(form, approximate::ex2, type_sets::halves | type_set{type::f32}, {type::f32, type::bf16, type::bf16x2});
}

inline void decode_hyperbolic_tangent(decoder& form) {
  decode(form, approximate::tanh, type_sets::halves | type_set{type::f32}, {});
}

inline void decode_reciprocal_root(decoder& form) { decode(form, approximate::rsqrt, type_sets::long_floats); }

inline void decode_reciprocal(decoder& form) {
  if (!form.has("approx")) return floats::decode_rounded(form, elementwise<floats::reciprocal>);
  decode(form, approximate::rcp, form.has("ftz") ? type_sets::long_floats : type_set{type::f32});
}

inline void decode_root(decoder& form) {
  form.has("approx") ? decode(form, approximate::sqrt) : floats::decode_rounded(form, elementwise<floats::root>);
}

inline void decode_quotient(decoder& form) {
  if (form.has("approx")) return decode(form, approximate::div);
  if (form.has("full")) return decode(form, approximate::full_div);
  floats::bind_rounded(form, 2);
  floats::emit_rounded<native::divide>(form, elementwise<floats::divide>);
}

}  // namespace approximations

}  // namespace ktest::detail::sim::instructions::alu
