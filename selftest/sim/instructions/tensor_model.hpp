// The sums of the tensor cores, slowly and plainly, as docs/simulator-arithmetic.md states them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <vector>

#include "types.hpp"

namespace instructions {

struct product_types {
  type d, a, b, c;
};

/// `precision` is in bits, and may be less than the type's.
inline number round_to(const type& of, int precision, number value, bool truncates) {
  if (!std::isfinite(value)) return value;
  const number unit = std::ldexp(1.0L, std::ilogb(std::max(std::fabs(value), of.smallest_normal())) + 1 - precision);
  const number result = (truncates ? std::trunc(value / unit) : std::nearbyint(value / unit)) * unit;
  return std::fabs(result) > of.largest() ? std::copysign(infinity, value) : result;
}

inline number round_to(const type& of, number value) { return round_to(of, of.precision, value, false); }

/// One element of D.
struct dot_product {
  enum class instruction { mma, four_products, wmma, wgmma };

  int sm;
  instruction by;
  product_types types;
  std::vector<number> a{}, b{};
  number c = 0;

  [[nodiscard]] number result() const {
    const std::size_t k = a.size();
    if (by == instruction::four_products && sm >= 80) {
      number sum = is_half() ? -0.0L : 0.0L;
      for (std::size_t index = 0; index < k; ++index)
        sum = static_cast<float>(sum) + static_cast<float>(a[index] * b[index]);
      return round_to(types.d, static_cast<float>(sum) + static_cast<float>(c));
    }
    if (types.a.width == 8 && by == instruction::mma && sm < 120) {
      std::vector<std::size_t> blocks[2];
      for (std::size_t index = 0; index < k; ++index) blocks[index % 4 / 2].push_back(index);
      const number sum = add_block(blocks[1], f16, f16, add_block(blocks[0], f16, f16, 0));
      return round_to(types.d, static_cast<float>(sum) + static_cast<float>(c));
    }
    std::size_t length = (sm >= 90 ? 256 : 128) / types.a.width;
    if (types.a.width == 32 && by == instruction::wmma) length = 4;
    number sum = c;
    for (std::size_t first = 0; first < k; first += length) {
      std::vector<std::size_t> block;
      for (std::size_t index = first; index < std::min(first + length, k); ++index) block.push_back(index);
      sum = add_block(block, types.a, types.b, sum);
    }
    return round_to(types.d, sum);
  }

 private:
  [[nodiscard]] bool is_half() const { return types.c.width == 16 && types.d.width == 16; }

  static int exponent_in(const type& of, number value) {
    return std::ilogb(std::max(std::fabs(value), of.smallest_normal()));
  }

  [[nodiscard]] number add_block(const std::vector<std::size_t>& block, const type& of_a, const type& of_b,
                                 number start) const {
    std::vector<number> terms{start};
    for (const std::size_t index : block) terms.push_back(a[index] * b[index]);
    number special = 0;
    for (const number term : terms) special += std::isfinite(term) ? 0 : term;
    if (!std::isfinite(special)) return special;

    int largest = (is_half() ? -20 : -132) - (sm >= 90 ? 1 : 0);
    if (start != 0) largest = std::max(largest, exponent_in(is_half() ? f16 : f32, start));
    for (const std::size_t index : block) {
      if (a[index] * b[index] != 0)
        largest = std::max(largest, exponent_in(of_a, a[index]) + exponent_in(of_b, b[index]));
    }
    const bool is_narrow = by == instruction::wgmma && of_a.width == 8;
    const number unit = std::ldexp(1.0L, largest - (is_narrow ? 13 : sm >= 90 ? 25 : 24));
    number sum = 0;
    for (const number term : terms) sum += std::trunc(term / unit) * unit;
    return is_half() ? round_to(f16, sum) : round_to(f32, is_narrow ? 14 : 24, sum, true);
  }
};

/// The value of an element of A or B. A tf32 loses its low 13 bits.
inline number factor_of(const type& of, word bits) {
  return number_of(of, of.width == 32 && of.precision == tf32.precision ? bits & ~word{0x1fff} : bits);
}

}  // namespace instructions
