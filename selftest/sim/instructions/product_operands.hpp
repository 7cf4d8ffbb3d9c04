// Seeded operands for the tensor cores, on which their rounding shows.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <random>
#include <vector>

#include "form.hpp"

namespace instructions {

/// The elements of a matrix product.
enum class value_range { ordinary, spread, tiny, huge, special };

inline constexpr value_range value_ranges[] = {value_range::ordinary, value_range::spread, value_range::tiny,
                                               value_range::huge, value_range::special};

class product_source {
 public:
  /// One case of a floating-point product. It ignores the operands' limits.
  void append_product(const form& of, value_range range, std::vector<word>& words) {
    for (std::size_t index = 0; index < of.lanes * of.operands.size(); ++index) {
      const type& operand = of.operands[index % of.operands.size()];
      const bool is_factor = index % of.operands.size() < of.first_accumulator;
      words.push_back(filled(operand, is_factor ? of.results.data() : nullptr, range));
    }
  }

  /// All elements of a register.
  word filled(const type& of, const type* sum, value_range range) {
    word bits = 0;
    for (int element = 0; element < of.count; ++element) bits |= in_range(of, sum, range) << (element * of.width);
    return bits;
  }

  /// `sum` is the accumulator's type if this is a factor. Tiny and huge products lie at the ends of that type's range.
  word in_range(const type& of, const type* sum, value_range range) {
    const int reach = sum == nullptr ? of.bias() : std::min(of.bias(), sum->bias() / 2);
    const bool is_rare = below(sum == nullptr ? 8 : 48) == 0;
    if (range == value_range::special && is_rare) {
      const word top = of.mask() >> 1 >> of.fraction_bits() << of.fraction_bits();
      const word choices[] = {top, top, of.mask() >> 1, top + 1, top - 1, 1};
      return choices[below(6)] | (next() & word{1} << (of.width - 1));
    }
    const bool is_zero = range == value_range::special ? below(2) == 0 : range != value_range::ordinary && is_rare;
    int exponent = below(4) - 3;
    if (range == value_range::spread) exponent = below(2 * std::min(reach, 20) + 1) - std::min(reach, 20);
    if (range == value_range::tiny) exponent = 2 - reach - below(sum == nullptr ? of.precision + 2 : 12);
    if (range == value_range::huge) exponent = reach - below(3);
    const number significand = 1 + std::ldexp(static_cast<number>(next() >> 1), -63);
    return bits_of(of, (below(2) == 0 ? 1 : -1) * (is_zero ? 0 : std::ldexp(significand, exponent)));
  }

 private:
  word next() { return random_(); }
  int below(int bound) { return static_cast<int>(next() % bound); }

  std::mt19937_64 random_{1};
};

}  // namespace instructions
