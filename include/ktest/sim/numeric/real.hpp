// Floating-point arithmetic before rounding, and the one function that rounds. It uses only integers, so the results
// depend neither on the host's processor nor on its rounding mode.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include <ktest/sim/numeric/format.hpp>
#include <ktest/sim/numeric/integer.hpp>

namespace ktest::detail::sim::numeric {

/// A finite value is ±significand · 2^exponent. An inexact value has more than 55 bits, and the lowest is a sticky bit
/// that stands for all lost bits. It therefore rounds to any format as the exact value would.
struct real {
  enum class kind : std::uint8_t { finite, infinite, nan };

  kind is = kind::finite;
  bool negative = false;
  int exponent = 0;
  uint128 significand = 0;

  [[nodiscard]] constexpr bool is_nan() const { return is == kind::nan; }
  [[nodiscard]] constexpr bool is_infinite() const { return is == kind::infinite; }
  [[nodiscard]] constexpr bool is_zero() const { return is == kind::finite && significand == 0; }

  /// The same number with a significand of `length` bits, which must be at least as many as it has.
  [[nodiscard]] constexpr real widened(int length) const {
    const int shift = length - bit_length(significand);
    return {is, negative, exponent - shift, significand << shift};
  }
};

inline constexpr real not_a_number{real::kind::nan};

[[nodiscard]] constexpr real real_of(int128 integer) {
  return {real::kind::finite, integer < 0, 0, static_cast<uint128>(integer < 0 ? -integer : integer)};
}

[[nodiscard]] constexpr real unpack(const float_format& format, std::uint64_t bits) {
  const bool negative = format.is_negative(bits);
  if (!format.is_finite(bits)) return {format.is_nan(bits) ? real::kind::nan : real::kind::infinite, negative};
  const std::uint64_t magnitude = format.magnitude(bits);
  const std::uint64_t scale = std::max<std::uint64_t>(magnitude >> format.fraction_bits, 1) - 1;
  return {real::kind::finite, negative, format.least_exponent() + static_cast<int>(scale),
          magnitude - (scale << format.fraction_bits)};
}

[[nodiscard]] constexpr uint128 shift_right_sticky(uint128 value, int count) {
  if (count >= 128) return value != 0 ? 1 : 0;
  return value >> count | (value >> count << count != value ? 1 : 0);
}

/// Whether the mode rounds numbers of this sign towards zero.
[[nodiscard]] constexpr bool truncates(rounding mode, bool negative) {
  return mode == rounding::zero || mode == (negative ? rounding::up : rounding::down);
}

/// A finite number's magnitude, rounded to a multiple of 2^exponent and given in those units. The result must fit.
[[nodiscard]] constexpr uint128 count_of_units(const real& number, int exponent, rounding mode) {
  const int excess = exponent - number.exponent;
  if (excess <= 0) return number.significand << -excess;
  const uint128 quarters = excess == 1 ? number.significand << 1 : shift_right_sticky(number.significand, excess - 2);
  if (mode == rounding::nearest_even) return (quarters + 1 + (quarters >> 2 & 1)) >> 2;
  if (mode == rounding::nearest_away) return (quarters + 2) >> 2;
  return (quarters + (truncates(mode, number.negative) ? 0 : 3)) >> 2;
}

/// Rounds to the format. With `stays_finite` (.satfinite), overflow gives the largest finite number.
[[nodiscard]] constexpr std::uint64_t pack(const float_format& format, const real& number, rounding mode,
                                           bool stays_finite = false) {
  if (number.is_nan()) return format.canonical_nan();
  const std::uint64_t sign = number.negative ? format.sign() : 0;
  const std::uint64_t limit = stays_finite ? format.largest() : format.infinity();
  if (number.is_infinite()) return sign | limit;
  if (number.is_zero()) return sign;

  const int last_place =
      std::max(number.exponent + bit_length(number.significand) - 1 - format.fraction_bits, format.least_exponent());
  // The leading bit, and any carry from rounding, add to the exponent field.
  const std::uint64_t magnitude = format.smallest_normal() * (last_place - format.least_exponent()) +
                                  static_cast<std::uint64_t>(count_of_units(number, last_place, mode));
  return sign | std::min(magnitude, truncates(mode, number.negative) ? format.largest() : limit);
}

[[nodiscard]] constexpr real round_to_integer(const real& number, rounding mode) {
  if (number.is != real::kind::finite || number.exponent >= 0) return number;
  return {real::kind::finite, number.negative, 0, count_of_units(number, 0, mode)};
}

/// The exact product of two numbers of up to 53 bits.
[[nodiscard]] constexpr real product(const real& a, const real& b) {
  const bool negative = a.negative != b.negative;
  if (a.is_nan() || b.is_nan()) return not_a_number;
  if (a.is_infinite() || b.is_infinite()) {
    return a.is_zero() || b.is_zero() ? not_a_number : real{real::kind::infinite, negative};
  }
  return {real::kind::finite, negative, a.exponent + b.exponent, a.significand * b.significand};
}

/// The operands must be exact, and may be products. The mode only decides the sign of a zero.
[[nodiscard]] constexpr real sum(const real& a, const real& b, rounding mode) {
  const bool cancels = a.negative != b.negative;
  const real cancelled{real::kind::finite, mode == rounding::down};
  if (a.is_nan() || b.is_nan() || (a.is_infinite() && b.is_infinite() && cancels)) return not_a_number;
  if (a.is_zero() && b.is_zero() && cancels) return cancelled;
  if (a.is_infinite() || b.is_zero()) return a;
  if (b.is_infinite() || a.is_zero()) return b;

  // At this length bits are lost only where the two are too far apart to cancel.
  const real first = a.widened(126);
  const real second = b.widened(126);
  const bool first_is_larger =
      std::pair(first.exponent, first.significand) > std::pair(second.exponent, second.significand);
  real total = first_is_larger ? first : second;
  const real& smaller = first_is_larger ? second : first;
  const uint128 aligned = shift_right_sticky(smaller.significand, total.exponent - smaller.exponent);
  total.significand = cancels ? total.significand - aligned : total.significand + aligned;
  return total.significand == 0 ? cancelled : total;
}

/// The operands have at most 53 bits.
[[nodiscard]] constexpr real quotient(const real& a, const real& b) {
  const bool negative = a.negative != b.negative;
  if (a.is_nan() || b.is_nan() || (a.is_zero() && b.is_zero()) || (a.is_infinite() && b.is_infinite())) {
    return not_a_number;
  }
  if (a.is_infinite() || b.is_zero()) return {real::kind::infinite, negative};
  if (a.is_zero() || b.is_infinite()) return {real::kind::finite, negative};

  const real dividend = a.widened(bit_length(b.significand) + 63);
  const uint128 whole = dividend.significand / b.significand;
  const bool inexact = whole * b.significand != dividend.significand;
  return {real::kind::finite, negative, dividend.exponent - b.exponent, whole | (inexact ? 1 : 0)};
}

/// The operand has at most 53 bits.
[[nodiscard]] constexpr real square_root(const real& number) {
  if (number.is_zero()) return number;
  if (number.is_nan() || number.negative) return not_a_number;
  if (number.is_infinite()) return number;

  real square = number.widened(120);
  if (square.exponent % 2 != 0) square = number.widened(119);
  // Newton's iteration, from above, ends at the whole part of the root.
  uint128 root = uint128{1} << 60;
  while (root * root > square.significand) root = (root + square.significand / root) / 2;
  return {real::kind::finite, false, square.exponent / 2, root | (root * root != square.significand ? 1 : 0)};
}

}  // namespace ktest::detail::sim::numeric
