// PTX's types as the tests know them. Nothing here or in the references comes from the simulator's own code.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace instructions {

using word = std::uint64_t;
__extension__ using whole = __int128;

/// Holds every value of every type exactly.
using number = long double;
static_assert(std::numeric_limits<number>::digits >= 64);

inline constexpr number infinity = std::numeric_limits<number>::infinity();
inline constexpr number not_a_number = std::numeric_limits<number>::quiet_NaN();

constexpr whole power_of_two(int exponent) { return whole{1} << exponent; }

struct type {
  enum class kind { predicate, bits, natural, integer, floating };

  const char* name;
  kind is;
  int width;              // of an element
  int count = 1;          // of elements in a register
  int exponent_bits = 0;  // of a floating-point type
  int precision = 0;
  word limit = 0;  // if not 0, operands are whole numbers of less than this magnitude

  [[nodiscard]] constexpr bool is_signed() const { return is == kind::integer; }
  [[nodiscard]] constexpr bool is_floating() const { return is == kind::floating; }
  [[nodiscard]] constexpr int register_width() const { return width * count; }
  [[nodiscard]] constexpr word mask() const { return static_cast<word>(power_of_two(width) - 1); }
  [[nodiscard]] constexpr word element(word bits, int index) const { return bits >> (index * width) & mask(); }

  [[nodiscard]] constexpr whole lowest() const { return is_signed() ? -power_of_two(width - 1) : 0; }
  [[nodiscard]] constexpr whole highest() const { return lowest() + mask(); }
  [[nodiscard]] constexpr whole clamp(whole value) const { return std::clamp(value, lowest(), highest()); }

  [[nodiscard]] constexpr int fraction_bits() const { return width - 1 - exponent_bits; }
  [[nodiscard]] constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
  [[nodiscard]] constexpr bool is_e4m3() const { return exponent_bits == 4; }
  [[nodiscard]] number smallest_normal() const { return std::ldexp(1.0L, 1 - bias()); }
  [[nodiscard]] number largest() const {
    return is_e4m3() ? 448 : std::ldexp(2 - std::ldexp(1.0L, 1 - precision), bias());
  }
  [[nodiscard]] number ulp(number near) const {
    const number magnitude = std::fmin(std::fmax(std::fabs(near), smallest_normal()), largest());  // of a NaN too
    return std::ldexp(1.0L, std::ilogb(magnitude) + 1 - precision);
  }

  [[nodiscard]] constexpr type below(word bound) const {
    return {name, is, width, count, exponent_bits, precision, bound};
  }
  [[nodiscard]] constexpr type packed(const char* as, int elements) const {
    return {as, is, width, elements, exponent_bits, precision, limit};
  }
};

inline constexpr type pred{"pred", type::kind::predicate, 1};
inline constexpr type b16{"b16", type::kind::bits, 16};
inline constexpr type b32{"b32", type::kind::bits, 32};
inline constexpr type b64{"b64", type::kind::bits, 64};
inline constexpr type u8{"u8", type::kind::natural, 8};
inline constexpr type u16{"u16", type::kind::natural, 16};
inline constexpr type u32{"u32", type::kind::natural, 32};
inline constexpr type u64{"u64", type::kind::natural, 64};
inline constexpr type s8{"s8", type::kind::integer, 8};
inline constexpr type s16{"s16", type::kind::integer, 16};
inline constexpr type s32{"s32", type::kind::integer, 32};
inline constexpr type s64{"s64", type::kind::integer, 64};
inline constexpr type e4m3{"e4m3", type::kind::floating, 8, 1, 4, 4};
inline constexpr type e5m2{"e5m2", type::kind::floating, 8, 1, 5, 3};
inline constexpr type f16{"f16", type::kind::floating, 16, 1, 5, 11};
inline constexpr type bf16{"bf16", type::kind::floating, 16, 1, 8, 8};
inline constexpr type tf32{"tf32", type::kind::floating, 32, 1, 8, 11};
inline constexpr type f32{"f32", type::kind::floating, 32, 1, 8, 24};
inline constexpr type f64{"f64", type::kind::floating, 64, 1, 11, 53};
inline constexpr type u16x2 = u16.packed("u16x2", 2);
inline constexpr type s16x2 = s16.packed("s16x2", 2);
inline constexpr type f16x2 = f16.packed("f16x2", 2);
inline constexpr type bf16x2 = bf16.packed("bf16x2", 2);
inline constexpr type e4m3x2 = e4m3.packed("e4m3x2", 2);
inline constexpr type e5m2x2 = e5m2.packed("e5m2x2", 2);

/// The integer that the lowest bits stand for.
constexpr whole integer_of(const type& of, word bits) {
  const whole natural = bits & of.mask();
  return natural > of.highest() ? natural - power_of_two(of.width) : natural;
}

inline number number_of(const type& of, word bits) {
  if (!of.is_floating()) return static_cast<number>(integer_of(of, bits));
  const word hidden_bit = word{1} << of.fraction_bits();
  const word fraction = bits % hidden_bit;
  const int exponent = static_cast<int>(bits / hidden_bit % (1U << of.exponent_bits));
  const bool is_special = exponent == 2 * of.bias() + 1 && (!of.is_e4m3() || fraction == hidden_bit - 1);
  const number special = fraction == 0 ? infinity : not_a_number;
  const number ordinary = std::ldexp(static_cast<number>(exponent == 0 ? fraction : hidden_bit + fraction),
                                     std::max(exponent, 1) - of.bias() - of.fraction_bits());
  return std::copysign(is_special ? special : ordinary, (bits >> (of.width - 1) & 1) != 0 ? -1.0L : 1.0L);
}

/// Towards zero, and no further than the largest number.
inline word bits_of(const type& of, number value) {
  const number magnitude = std::min(std::fabs(value), of.largest());
  const int exponent = std::ilogb(std::max(magnitude, of.smallest_normal()));
  const auto significand = static_cast<word>(std::ldexp(magnitude, of.fraction_bits() - exponent));
  return (word{std::signbit(value)} << (of.width - 1)) +
         (static_cast<word>(exponent + of.bias() - 1) << of.fraction_bits()) + significand;
}

}  // namespace instructions
