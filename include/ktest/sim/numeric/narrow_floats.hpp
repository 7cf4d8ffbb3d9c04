// Conversions between float and the narrower formats, written without branches so that loops over them vectorise.
#pragma once

#include <cstdint>

#include <ktest/sim/numeric/bits.hpp>
#include <ktest/sim/numeric/format.hpp>

namespace ktest::detail::sim::numeric {

inline constexpr std::uint32_t f32_sign = formats::f32.sign();
inline constexpr std::uint32_t f32_infinity = formats::f32.infinity();
inline constexpr std::uint32_t f32_nan = formats::f32.canonical_nan();

[[nodiscard]] KTEST_DETAIL_INLINE std::uint32_t mask_if(bool condition) {
  return 0U - static_cast<std::uint32_t>(condition);
}

[[nodiscard]] KTEST_DETAIL_INLINE std::uint32_t choose(bool condition, std::uint32_t then, std::uint32_t otherwise) {
  return (then & mask_if(condition)) | (otherwise & ~mask_if(condition));
}

/// AVX2 compares only signed integers, and a magnitude fits one.
[[nodiscard]] KTEST_DETAIL_INLINE std::int32_t magnitude_of(std::uint32_t bits) {
  return static_cast<std::int32_t>(bits & ~f32_sign);
}

/// 2^exponent, which must be a normal number.
[[nodiscard]] KTEST_DETAIL_INLINE float power_of_two(int exponent) {
  return bits_as<float>(static_cast<std::uint32_t>(exponent + 127) << 23);
}

/// A format of less than 32 bits, with the constants that its conversions need.
struct narrow_format {
  int width;
  int missing_exponent_bits;
  int missing_fraction_bits;
  int bias;
  std::uint32_t largest;
  std::uint32_t nan;

  constexpr explicit narrow_format(const float_format& of)
      : width(of.width()),
        missing_exponent_bits(8 - of.exponent_bits),
        missing_fraction_bits(23 - of.fraction_bits),
        bias(of.bias()),
        largest(static_cast<std::uint32_t>(of.largest())),
        nan(static_cast<std::uint32_t>(of.canonical_nan())) {}

  /// The exact value of the element in the highest bits of the word. The lower bits are ignored.
  [[nodiscard]] KTEST_DETAIL_INLINE float widen_top(std::uint32_t word) const {
    const std::uint32_t fields = (word & nan << (32 - width)) >> missing_exponent_bits;
    const auto scaled = bits_as<std::uint32_t>(bits_as<float>(fields) * power_of_two(127 - bias));
    const bool is_special = static_cast<std::int32_t>(fields) > magnitude_of(largest << missing_fraction_bits);
    return bits_as<float>(scaled | (mask_if(is_special) & f32_infinity) | (word & f32_sign));
  }

  /// Rounds to nearest even. With `stays_finite` (.satfinite), overflow gives the largest finite number.
  [[nodiscard]] KTEST_DETAIL_INLINE std::uint32_t narrow(float value, bool stays_finite = false) const {
    const auto bits = bits_as<std::uint32_t>(value);
    const std::uint32_t magnitude = bits & ~f32_sign;
    const std::uint32_t below_half = (1U << (missing_fraction_bits - 1)) - 1 + (bits >> missing_fraction_bits & 1);
    const bool is_nan = magnitude_of(bits) > magnitude_of(f32_infinity);
    if (missing_exponent_bits == 0 && !stays_finite)
      return choose(is_nan, nan, (bits + below_half) >> missing_fraction_bits);
    const auto rebiased = static_cast<std::uint32_t>(127 - bias) << 23;
    std::uint32_t result = (magnitude - rebiased + below_half) >> missing_fraction_bits;
    if (missing_exponent_bits != 0) {
      // A sum with this number has the last place of a subnormal, so the addition rounds.
      const float shifter = power_of_two(1 - bias + missing_fraction_bits);
      const auto subnormal =
          bits_as<std::uint32_t>(bits_as<float>(magnitude) + shifter) - bits_as<std::uint32_t>(shifter);
      result = choose(magnitude_of(bits) < bits_as<std::int32_t>(power_of_two(1 - bias)), subnormal, result);
    }
    const std::uint32_t limit = stays_finite ? largest : largest + 1;
    result = result < limit ? result : limit;
    return choose(is_nan, nan, result | (bits >> 31) << (width - 1));
  }
};

namespace narrow_formats {

inline constexpr narrow_format e4m3{formats::e4m3};
inline constexpr narrow_format e5m2{formats::e5m2};
inline constexpr narrow_format f16{formats::f16};
inline constexpr narrow_format bf16{formats::bf16};

}  // namespace narrow_formats

/// a · b + c, for factors of at most 12 bits, rounded to odd: an inexact result has its lowest bit set. Rounding that
/// again to a narrower format gives what rounding the exact value would.
[[nodiscard]] KTEST_DETAIL_INLINE float multiply_add_to_odd(float a, float b, float c) {
  const float product = a * b;
  const float sum = __builtin_fmaf(a, b, c);
  // Knuth's two-sum. Where the product overflows or underflows, the sum is exact or far from a tie.
  const float part_of_c = sum - product;
  const float error = (product - (sum - part_of_c)) + (c - part_of_c);
  const std::uint32_t is_inexact = mask_if(__builtin_fabsf(error) > 0) & 1;
  const auto bits = bits_as<std::uint32_t>(sum);
  return bits_as<float>((bits - ((bits ^ bits_as<std::uint32_t>(error)) >> 31 & is_inexact)) | is_inexact);
}

}  // namespace ktest::detail::sim::numeric
