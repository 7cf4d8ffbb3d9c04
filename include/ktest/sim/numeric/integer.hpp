// Integers whose width and signedness are known only at run time.
#pragma once

#include <algorithm>
#include <cstdint>

namespace ktest::detail::sim::numeric {

__extension__ using int128 = __int128;
__extension__ using uint128 = unsigned __int128;

/// A mask of the lowest `count` bits, or of all 64.
[[nodiscard]] constexpr std::uint64_t low_bits(std::uint64_t count) {
  return count < 64 ? (std::uint64_t{1} << count) - 1 : ~std::uint64_t{0};
}

/// The position of the highest set bit, counted from 1.
[[nodiscard]] constexpr int bit_length(uint128 value) {
  const auto high = static_cast<std::uint64_t>(value >> 64);
  if (high != 0) return 128 - __builtin_clzll(high);
  return value == 0 ? 0 : 64 - __builtin_clzll(static_cast<std::uint64_t>(value));
}

/// From 1 to 64 bits, in two's complement if signed.
struct integer_format {
  int width;
  bool is_signed;

  [[nodiscard]] constexpr int128 largest() const { return low_bits(is_signed ? width - 1 : width); }
  [[nodiscard]] constexpr int128 smallest() const { return is_signed ? -largest() - 1 : 0; }
  [[nodiscard]] constexpr int128 clamp(int128 value) const { return std::clamp(value, smallest(), largest()); }

  /// The number that the lowest bits stand for.
  [[nodiscard]] constexpr int128 value(std::uint64_t bits) const {
    const int spare = 64 - width;
    if (is_signed) return static_cast<std::int64_t>(bits << spare) >> spare;
    return bits << spare >> spare;
  }

  /// One element of a packed value. Element 0 is in the lowest bits.
  [[nodiscard]] constexpr int128 element(std::uint64_t bits, int index) const { return value(bits >> (index * width)); }

  /// The inverse of `element`: a packed value that has only this element.
  [[nodiscard]] constexpr std::uint64_t as_element(int128 number, int index) const {
    return (static_cast<std::uint64_t>(number) & low_bits(width)) << (index * width);
  }
};

}  // namespace ktest::detail::sim::numeric
