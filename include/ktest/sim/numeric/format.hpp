// The binary floating-point formats, and how to classify a value by its bits.
#pragma once

#include <algorithm>
#include <cstdint>

#include <ktest/sim/numeric/integer.hpp>

namespace ktest::detail::sim::numeric {

enum class rounding : std::uint8_t { nearest_even, zero, down, up, nearest_away };

/// The member functions expect all bits above the sign to be zero.
struct float_format {
  int exponent_bits;
  int fraction_bits;
  bool has_infinity = true;  // if not, as in e4m3, the highest exponent holds numbers and one NaN of each sign

  [[nodiscard]] constexpr int width() const { return 1 + exponent_bits + fraction_bits; }
  [[nodiscard]] constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }

  /// The exponent of the smallest subnormal number.
  [[nodiscard]] constexpr int least_exponent() const { return 1 - bias() - fraction_bits; }

  [[nodiscard]] constexpr std::uint64_t sign() const { return std::uint64_t{1} << (exponent_bits + fraction_bits); }
  [[nodiscard]] constexpr std::uint64_t smallest_normal() const { return std::uint64_t{1} << fraction_bits; }
  [[nodiscard]] constexpr std::uint64_t one() const { return smallest_normal() * bias(); }
  [[nodiscard]] constexpr std::uint64_t infinity() const { return sign() - (has_infinity ? smallest_normal() : 1); }
  [[nodiscard]] constexpr std::uint64_t largest() const { return infinity() - 1; }
  [[nodiscard]] constexpr std::uint64_t quiet_bit() const { return smallest_normal() >> 1; }

  /// Only f64 propagates a NaN's payload from an operand to the result.
  [[nodiscard]] constexpr bool keeps_payloads() const { return width() == 64; }

  /// What an invalid operation gives: the values of CUDART_NAN, CUDART_NAN_F and CUDART_NAN_FP16.
  [[nodiscard]] constexpr std::uint64_t canonical_nan() const {
    return keeps_payloads() ? sign() | infinity() | quiet_bit() : sign() - 1;
  }

  [[nodiscard]] constexpr std::uint64_t magnitude(std::uint64_t bits) const { return bits & (sign() - 1); }
  [[nodiscard]] constexpr bool is_negative(std::uint64_t bits) const { return (bits & sign()) != 0; }
  [[nodiscard]] constexpr bool is_finite(std::uint64_t bits) const { return magnitude(bits) <= largest(); }
  [[nodiscard]] constexpr bool is_infinite(std::uint64_t bits) const {
    return has_infinity && magnitude(bits) == infinity();
  }
  [[nodiscard]] constexpr bool is_nan(std::uint64_t bits) const { return !is_finite(bits) && !is_infinite(bits); }
  [[nodiscard]] constexpr bool is_subnormal(std::uint64_t bits) const {
    return magnitude(bits) != 0 && magnitude(bits) < smallest_normal();
  }

  /// An integer that sorts like the number. Both zeros give 0.
  [[nodiscard]] constexpr std::int64_t rank(std::uint64_t bits) const {
    const auto distance = static_cast<std::int64_t>(magnitude(bits));
    return is_negative(bits) ? -distance : distance;
  }

  /// One element of a packed value. Element 0 is in the lowest bits.
  [[nodiscard]] constexpr std::uint64_t element(std::uint64_t bits, int index) const {
    return bits >> (index * width()) & low_bits(width());
  }

  /// .ftz
  [[nodiscard]] constexpr std::uint64_t flushed(std::uint64_t bits) const {
    return is_subnormal(bits) ? bits & sign() : bits;
  }

  /// .sat
  [[nodiscard]] constexpr std::uint64_t within_unit_interval(std::uint64_t bits) const {
    return is_nan(bits) || is_negative(bits) ? 0 : std::min(bits, one());
  }

  /// .relu
  [[nodiscard]] constexpr std::uint64_t rectified(std::uint64_t bits) const {
    if (is_nan(bits)) return canonical_nan();
    return is_negative(bits) ? 0 : bits;
  }
};

namespace formats {

inline constexpr float_format e4m3{4, 3, false};
inline constexpr float_format e5m2{5, 2};
inline constexpr float_format f16{5, 10};
inline constexpr float_format bf16{8, 7};
inline constexpr float_format tf32{8, 10};  // held in the upper 19 bits of a register, like an f32
inline constexpr float_format f32{8, 23};
inline constexpr float_format f64{11, 52};
inline constexpr float_format upper_f64{11, 20};  // the upper word of an f64, as rcp.approx.ftz.f64 uses it

}  // namespace formats

}  // namespace ktest::detail::sim::numeric
