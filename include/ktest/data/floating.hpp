// Floating-point numbers by their bits, so that no vendor's header is needed and -ftz flushes nothing.
#pragma once

#include <ktest/core/either_side.hpp>
#include <ktest/core/number.hpp>

namespace ktest::detail::data {

using word = unsigned long long;

template <class To, class From>
KTEST_DETAIL_EITHER_SIDE To same_bits(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  __builtin_memcpy(&to, &from, sizeof to);
  return to;
}

KTEST_DETAIL_EITHER_SIDE constexpr bool is_floating(core::number_type type) {
  return type.kind == core::value_kind::floating || type.kind == core::value_kind::bfloat16 ||
         type.kind == core::value_kind::float8_e4m3;
}

struct floating_format {
  int exponent_bits;
  int fraction_bits;
  bool has_infinity = true;  // fp8 E4M3 has none, and its only NaN has all bits set

  [[nodiscard]] KTEST_DETAIL_EITHER_SIDE constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  [[nodiscard]] KTEST_DETAIL_EITHER_SIDE constexpr word sign() const { return 1ULL << (exponent_bits + fraction_bits); }
  [[nodiscard]] KTEST_DETAIL_EITHER_SIDE constexpr word least_normal() const { return 1ULL << fraction_bits; }
  /// The least magnitude that is not finite.
  [[nodiscard]] KTEST_DETAIL_EITHER_SIDE constexpr word infinity() const {
    return sign() - (has_infinity ? least_normal() : 1);
  }
  [[nodiscard]] KTEST_DETAIL_EITHER_SIDE constexpr word least_nan() const {
    return infinity() + (has_infinity ? 1 : 0);
  }
  [[nodiscard]] KTEST_DETAIL_EITHER_SIDE constexpr word quiet_nan() const { return infinity() | least_normal() >> 1; }
  [[nodiscard]] KTEST_DETAIL_EITHER_SIDE constexpr word magnitude(word bits) const { return bits & (sign() - 1); }

  /// The value's index among the format's values in ascending order, with both zeros at 0.
  [[nodiscard]] KTEST_DETAIL_EITHER_SIDE constexpr long long place(word bits) const {
    const auto steps = static_cast<long long>(magnitude(bits));
    const long long negative = (bits & sign()) != 0;  // branch-free, since random signs would be mispredicted
    return (steps ^ -negative) + negative;
  }
  [[nodiscard]] KTEST_DETAIL_EITHER_SIDE constexpr word at_place(long long steps) const {
    const word negative = steps < 0;
    return negative * sign() | ((static_cast<word>(steps) ^ (0 - negative)) + negative);
  }
};

KTEST_DETAIL_EITHER_SIDE constexpr floating_format binary64() { return {11, 52}; }

KTEST_DETAIL_EITHER_SIDE constexpr floating_format format_of(core::number_type type) {
  if (type.kind == core::value_kind::bfloat16) return {8, 7};
  if (type.kind == core::value_kind::float8_e4m3) return {4, 3, false};
  if (type.bytes == 1) return {5, 2};
  return type.bytes == 2 ? floating_format{5, 10} : type.bytes == 4 ? floating_format{8, 23} : binary64();
}

KTEST_DETAIL_EITHER_SIDE inline double widen(floating_format from, word bits) {
  constexpr floating_format wide = binary64();
  const word sign = (bits & from.sign()) != 0 ? wide.sign() : 0;
  const word aligned = sign | from.magnitude(bits) << (wide.fraction_bits - from.fraction_bits);
  if (from.magnitude(bits) >= from.infinity()) return same_bits<double>(aligned | wide.infinity());
  // The product corrects the exponent's bias, and normalises a subnormal.
  const auto scale = static_cast<word>(2 * wide.bias() - from.bias()) << wide.fraction_bits;
  return same_bits<double>(aligned) * same_bits<double>(scale);
}

/// Rounds to nearest, ties to even. A format with no infinity saturates, as CUDA's conversions do.
KTEST_DETAIL_EITHER_SIDE inline word narrow(floating_format to, double value) {
  constexpr floating_format wide = binary64();
  const word bits = same_bits<word>(value);
  if (to.fraction_bits == wide.fraction_bits) return bits;
  if (wide.magnitude(bits) > wide.infinity()) return to.quiet_nan();

  const word sign = (bits & wide.sign()) != 0 ? to.sign() : 0;
  const int exponent = static_cast<int>(wide.magnitude(bits) >> wide.fraction_bits) - wide.bias() + to.bias();
  const int dropped = wide.fraction_bits - to.fraction_bits + (exponent < 1 ? 1 - exponent : 0);
  if (dropped > wide.fraction_bits + 1) return sign;
  const word significand = (bits & (wide.least_normal() - 1)) | wide.least_normal();
  const word rounded = (significand + (1ULL << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
  // The significand's leading bit, and any carry out of it, count towards the exponent.
  const word result = rounded + (exponent < 1 ? 0 : static_cast<word>(exponent - 1) << to.fraction_bits);
  const word most = to.least_nan() - 1;
  return sign | (result < most ? result : most);
}

}  // namespace ktest::detail::data
