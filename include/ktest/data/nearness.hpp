// Whether one number is near another. Kernels and the runner decide it with these same functions.
#pragma once

#include <type_traits>

#include <ktest/core/either_side.hpp>
#include <ktest/core/number.hpp>
#include <ktest/data/floating.hpp>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wfloat-equal"

namespace ktest::detail::data {

KTEST_DETAIL_EITHER_SIDE constexpr bool is_signed(core::number_type type) {
  return type.kind == core::value_kind::signed_integer ||
         (type.kind == core::value_kind::character && std::is_signed_v<char>);
}

KTEST_DETAIL_EITHER_SIDE constexpr bool is_nan(core::number value) {
  return is_floating(value.type) && format_of(value.type).magnitude(value.bits) >= format_of(value.type).least_nan();
}

KTEST_DETAIL_EITHER_SIDE constexpr bool is_finite(core::number value) {
  return !is_floating(value.type) || format_of(value.type).magnitude(value.bits) < format_of(value.type).infinity();
}

/// A number as the exact sum of two doubles, since one cannot hold every 64-bit integer.
struct parts {
  double high;
  double low;

  [[nodiscard]] KTEST_DETAIL_EITHER_SIDE double rounded() const { return low == 0 ? high : high + low; }
};

KTEST_DETAIL_EITHER_SIDE inline parts parts_of(core::number value) {
  if (is_floating(value.type)) return {widen(format_of(value.type), value.bits), 0};
  const word top = 1ULL << (8 * value.type.bytes - 1);
  const bool negative = is_signed(value.type) && (value.bits & top) != 0;
  const word magnitude = negative ? 2 * top - value.bits : value.bits;
  const word low = magnitude > 1ULL << 53 ? magnitude & 0xFFFFFFFF : 0;
  const double sign = negative ? -1 : 1;
  return {sign * static_cast<double>(magnitude - low), sign * static_cast<double>(low)};
}

KTEST_DETAIL_EITHER_SIDE inline double magnitude_of(double value) {
  return same_bits<double>(binary64().magnitude(same_bits<word>(value)));
}

KTEST_DETAIL_EITHER_SIDE inline double difference(core::number left, core::number right) {
  const parts ours = parts_of(left);
  const parts theirs = parts_of(right);
  return (ours.high - theirs.high) + (ours.low - theirs.low);
}

KTEST_DETAIL_EITHER_SIDE inline double absolute_error(core::number actual, core::number expected) {
  return magnitude_of(difference(actual, expected));
}

KTEST_DETAIL_EITHER_SIDE inline double allowed_error(core::number expected, core::tolerance allowed) {
  return allowed.amount + allowed.relative * magnitude_of(parts_of(expected).rounded());
}

/// The nearest value of a floating-point type.
KTEST_DETAIL_EITHER_SIDE inline core::number round_to(core::number_type type, core::number value) {
  if (type.kind == value.type.kind && type.bytes == value.type.bytes) return value;
  const parts exact = parts_of(value);
  word wide = same_bits<word>(exact.rounded());
  // Round to odd, or the double rounding of a 64-bit integer could create a tie.
  const double lost = exact.low == 0 ? 0 : (exact.high - exact.rounded()) + exact.low;
  if (type.bytes < 8 && lost != 0) wide = ((lost < 0) != (exact.high < 0) ? wide - 1 : wide) | 1;
  return {type, narrow(format_of(type), same_bits<double>(wide))};
}

/// The value that the actual one is compared with. Ulps and bits are those of the actual value's type.
KTEST_DETAIL_EITHER_SIDE inline core::number as_expected(core::number_type actual, core::number expected,
                                                         core::tolerance allowed) {
  return allowed.what != core::tolerance::kind::error && is_floating(actual) ? round_to(actual, expected) : expected;
}

/// Both are finite, and `expected` comes from as_expected(). An integer's ulp is 1.
KTEST_DETAIL_EITHER_SIDE inline double ulps_between(core::number actual, core::number expected) {
  if (!is_floating(actual.type)) return absolute_error(actual, expected);
  const long long ours = format_of(actual.type).place(actual.bits);
  const long long theirs = format_of(actual.type).place(expected.bits);
  const word steps = static_cast<word>(ours) - static_cast<word>(theirs);
  return static_cast<double>(ours < theirs ? 0 - steps : steps);
}

/// False for a negative amount, and for NaN.
KTEST_DETAIL_EITHER_SIDE constexpr bool makes_sense(core::tolerance allowed) {
  return allowed.amount >= 0 && allowed.relative >= 0;
}

/// What ktest::approx() means for this type: the defaults of torch.testing.assert_close.
KTEST_DETAIL_EITHER_SIDE constexpr core::tolerance tolerance_for(core::number_type actual, core::tolerance allowed) {
  using kind = core::tolerance::kind;
  if (allowed.what != kind::usual) return allowed;
  if (!is_floating(actual)) return {kind::error, 0, 0, true};
  if (actual.bytes == 1) return {kind::ulps, 0, 0, true};
  if (actual.bytes == 8) return {kind::error, 1e-7, 1e-7, true};
  return {kind::error, 1e-5,
          actual.bytes == 4                           ? 1.3e-6
          : actual.kind == core::value_kind::bfloat16 ? 1.6e-2
                                                      : 1e-3,
          true};
}

/// A NaN matches any NaN, unless the tolerance rejects it, and nothing else. An infinity matches only itself.
KTEST_DETAIL_EITHER_SIDE inline bool is_near(core::number actual, core::number given, core::tolerance allowed) {
  const core::number expected = as_expected(actual.type, given, allowed);
  if (is_nan(actual) || is_nan(expected)) return is_nan(actual) && is_nan(expected) && !allowed.rejects_nan;
  if (!is_finite(actual) || !is_finite(expected)) return parts_of(actual).high == parts_of(expected).high;
  if (allowed.what == core::tolerance::kind::ulps) return ulps_between(actual, expected) <= allowed.amount;

  const bool alike = actual.type.bytes == expected.type.bytes && is_floating(actual.type) == is_floating(expected.type);
  if (allowed.what == core::tolerance::kind::bitwise && alike) return actual.bits == expected.bits;
  const double error = absolute_error(actual, expected);
  if (same_bits<word>(error) != binary64().infinity()) return error == 0 || error <= allowed_error(expected, allowed);
  // The difference of two huge doubles with opposite signs overflows, so compare halves.
  const double half = magnitude_of(parts_of(expected).high) / 2;
  return magnitude_of(parts_of(actual).high) / 2 + half <= allowed.amount / 2 + allowed.relative * half;
}

}  // namespace ktest::detail::data

#pragma GCC diagnostic pop
