// What the approximate instructions compute, and the errors that PTX allows them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include <ktest/sim/numeric/bits.hpp>
#include <ktest/sim/numeric/floating.hpp>

namespace ktest::detail::sim::numeric {

enum class approximate : std::uint8_t { div, full_div, rcp, sqrt, rsqrt, sin, cos, lg2, ex2, tanh };

/// As exact as the host's double. Only a division has `b`.
[[nodiscard]] KTEST_DETAIL_INLINE double exact_value(approximate function, double a, double b) {
  switch (function) {
    // div.approx multiplies by a reciprocal, which is flushed to zero if the divisor is above 2^126.
    case approximate::div: return std::fabs(b) > 0x1p126 ? a * std::copysign(0.0, b) : a / b;
    case approximate::full_div: return a / b;
    case approximate::rcp: return 1 / a;
    case approximate::sqrt: return std::sqrt(a);
    case approximate::rsqrt: return 1 / std::sqrt(a);
    case approximate::sin: return std::sin(a);
    case approximate::cos: return std::cos(a);
    case approximate::lg2: return std::log2(a);
    case approximate::ex2: return std::exp2(a);
    default: return std::tanh(a);
  }
}

/// The results that PTX allows lie within `error` of `centre`.
struct allowed_results {
  double centre;
  double error;
};

/// For f32, f16 and bf16. PTX states no error for f64.
[[nodiscard]] inline allowed_results allowed_for(approximate function, const float_format& format, double operand,
                                                 double exact) {
  const auto ulps = [&](int count) -> allowed_results {
    const int last_place = std::max(std::ilogb(exact) - format.fraction_bits, format.least_exponent());
    return {to_double(format, from_double(format, exact)), std::ldexp(count, last_place)};
  };
  // A little less, to allow for the error of `exact` itself.
  const auto within = [&](double exponent, double unit) -> allowed_results {
    return {exact, std::exp2(exponent) * std::fabs(unit) * (1 - 0x1p-20)};
  };
  const bool is_f32 = format.width() == 32;
  const bool is_f16 = format.exponent_bits == formats::f16.exponent_bits;
  const double half_turns = std::fabs(operand) / M_PI;
  switch (function) {
    case approximate::div:
    case approximate::full_div: return ulps(2);
    case approximate::rcp: return ulps(1);
    case approximate::sqrt: return within(-23, exact);
    case approximate::rsqrt: return within(-22.9, exact);
    case approximate::lg2: return within(-22, operand > 0.5 && operand < 2 ? 1 : exact);
    case approximate::ex2: return is_f32 ? ulps(2) : within(is_f16 ? -9.9 : -7, exact);
    case approximate::tanh: return is_f32 ? within(-11, exact) : within(is_f16 ? -10.987 : -8, 1);
    default:
      // Beyond 100π PTX promises nothing. Here the error goes on growing with the angle, until it is 1.
      if (half_turns > 100) return {exact, std::min(std::exp2(-14.7) * half_turns / 100, 1.0)};
      return within(half_turns > 2 ? -14.7 : -20.5, 1);
  }
}

/// The allowed result that is furthest from `exact`, on one side. A result that needs no rounding stays as it is, and
/// so does an overflow or an underflow. A sine, a cosine or a tanh that would leave [-1, 1] goes to the other side.
[[nodiscard]] inline std::uint64_t worst_result(approximate function, const float_format& format, double operand,
                                                double exact, bool goes_up) {
  const std::uint64_t nearest = from_double(format, exact);
  if (!format.is_finite(nearest) || format.magnitude(nearest) == 0 || to_double(format, nearest) == exact)
    return nearest;
  const auto [centre, error] = allowed_for(function, format, operand, exact);
  const bool is_bounded = function == approximate::sin || function == approximate::cos || function == approximate::tanh;
  if (is_bounded && std::fabs(centre) + error > 1) goes_up = centre < 0;
  const double limit = goes_up ? centre + error : centre - error;
  if (!is_bounded && function != approximate::lg2 && std::signbit(limit) != std::signbit(exact)) return nearest;
  const std::uint64_t furthest =
      pack(format, unpack(formats::f64, bits_as<std::uint64_t>(limit)), goes_up ? rounding::down : rounding::up, true);
  return std::fabs(to_double(format, furthest) - centre) <= error ? furthest : nearest;
}

}  // namespace ktest::detail::sim::numeric
