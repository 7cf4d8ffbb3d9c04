// The sums of a tensor core, bit for bit, after Khattak and Mikaitis, "Accurate Models of NVIDIA Tensor Cores".
//
// A block of exact products and the accumulator are aligned to the largest exponent among them, truncated, and added
// exactly. A product's exponent is the sum of its factors' exponents. docs/simulator-arithmetic.md has the whole rule.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

#include <ktest/sim/numeric/floating.hpp>
#include <ktest/sim/numeric/narrow_floats.hpp>

namespace ktest::detail::sim::numeric {

/// How one instruction of one architecture adds.
struct tensor_unit {
  int block;               // how many products are added at once; even
  int kept_bits;           // below the largest exponent
  int least_exponent;      // to which terms are aligned
  bool rounds_to_half;     // to nearest even; otherwise the sum is truncated to an f32
  int fraction_bits = 23;  // of that f32
};

/// A tile has 8 by 8 sums, row by row.
inline constexpr int tile_side = 8;
inline constexpr int tile_size = tile_side * tile_side;

/// Eight rows of A or eight columns of B, with up to 32 values of k. Those are held in pairs, so that two exponents
/// share a word. Within a block their order does not matter.
struct alignas(32) factor_strip {
  static constexpr int most_pairs = 16;

  // The exponents have f32's bias. These two stand out in any sum of two.
  static constexpr int exponent_of_zero = -4000;
  static constexpr int exponent_of_special = 16000;

  float values[2][most_pairs * tile_side];
  std::uint32_t exponents[most_pairs * tile_side];

  /// A subnormal keeps its format's `least` exponent.
  [[nodiscard]] KTEST_DETAIL_INLINE static int exponent_of(float value, int least) {
    const std::int32_t magnitude = magnitude_of(bits_as<std::uint32_t>(value));
    const int field = magnitude >> 23;
    const int ordinary = field > least + 127 ? field : least + 127;
    return (magnitude == 0 ? exponent_of_zero : ordinary) | (field == 255 ? exponent_of_special : 0);
  }

  /// `index` is 8 times the pair's number, plus the row.
  KTEST_DETAIL_INLINE void set(int index, float first, float second, int least) {
    values[0][index] = first;
    values[1][index] = second;
    exponents[index] = (static_cast<std::uint32_t>(exponent_of(first, least)) & 0xFFFF) |
                       static_cast<std::uint32_t>(exponent_of(second, least)) << 16;
  }
};

/// One block of products for each sum of a tile.
class tile_block {
 public:
  KTEST_DETAIL_INLINE tile_block(const tensor_unit& unit, const factor_strip& rows, const factor_strip& columns,
                                 int first_pair)
      : unit_(unit),
        rows_(rows),
        columns_(columns),
        first_(first_pair * tile_side),
        end_(first_ + unit.block / 2 * tile_side) {}

  /// Terms are scaled in float and added in 32 bits. The few sums for which that is not exact are done again.
  KTEST_DETAIL_INLINE void add_to(float (&__restrict sums)[tile_size]) const {
    const tensor_unit unit = unit_;
    const int least_of_sum = unit.rounds_to_half ? -14 : -126;
    const int lowest = unit.least_exponent > -safe_exponent ? unit.least_exponent : -safe_exponent;
    alignas(32) std::int32_t exponents[tile_size];
    alignas(32) float scales[tile_size];
    alignas(32) std::uint32_t is_hard[tile_size];
    find_largest_exponents(exponents);
    for (int index = 0; index < tile_size; ++index) {
      const int of_products = exponents[index] >> 16;
      const int of_sum = factor_strip::exponent_of(sums[index], least_of_sum) + 127;
      const int largest = (of_products > of_sum ? of_products : of_sum) - 2 * 127;
      const bool is_tiny = (largest < -safe_exponent) & (largest > factor_strip::exponent_of_zero / 2);
      is_hard[index] = mask_if(is_tiny | (largest > safe_exponent));
      const int raised = largest > lowest ? largest : lowest;
      scales[index] = power_of_two(unit.kept_bits - (raised < safe_exponent ? raised : safe_exponent));
    }

    alignas(32) std::int32_t products[tile_size];
    alignas(32) float results[tile_size];
    add_products(scales, first_, std::min(end_, first_ + 8 * tile_side), products);
    if (unit.block > 16) {
      alignas(32) std::int32_t more[tile_size];
      add_products(scales, first_ + 8 * tile_side, end_, more);
      for (int index = 0; index < tile_size; ++index) {
        const std::int32_t half_of_total = products[index] / 2 + more[index] / 2;
        is_hard[index] |= mask_if((half_of_total > largest_products / 2) | (half_of_total < -largest_products / 2));
        products[index] += more[index] & static_cast<std::int32_t>(~is_hard[index]);
      }
    }
    const std::uint32_t kept = ~0U << (23 - unit.fraction_bits);
    const std::uint32_t sticky = unit.rounds_to_half ? 1 : 0;
    std::uint32_t has_hard = 0;
    for (int index = 0; index < tile_size; ++index) {
      const bool may_overflow = (products[index] > largest_products) | (products[index] < -largest_products);
      has_hard |= is_hard[index] |= mask_if(may_overflow);
      const std::uint32_t is_easy = ~is_hard[index];
      const auto addend = bits_as<float>(bits_as<std::uint32_t>(sums[index] * scales[index]) & is_easy);
      const std::int32_t total = (products[index] & static_cast<std::int32_t>(is_easy)) + static_cast<int>(addend);
      const auto nearest = static_cast<float>(total);
      const std::int32_t excess = static_cast<std::int32_t>(nearest) - total;
      const std::uint32_t is_inexact = mask_if(excess != 0);
      const std::uint32_t truncated = bits_as<std::uint32_t>(nearest) + (is_inexact & mask_if((excess ^ total) >= 0));
      const auto unscale = bits_as<float>((2U * 127 << 23) - bits_as<std::uint32_t>(scales[index]));
      results[index] = bits_as<float>((truncated & kept) | (is_inexact & sticky)) * unscale;
    }
    if (unit.rounds_to_half) {
      for (float& each : results) each = narrow_formats::f16.widen_top(narrow_formats::f16.narrow(each) << 16);
    }
    if (has_hard != 0) add_hard_ones(is_hard, sums, results);
    std::memcpy(sums, results, sizeof results);
  }

  /// For any values. A double holds each product exactly, and the sum of the truncated terms too.
  [[nodiscard]] float add_one(int row, int column, float sum) const {
    double terms[2 * factor_strip::most_pairs + 1] = {sum};
    int count = 1;
    int largest = factor_strip::exponent_of(sum, unit_.rounds_to_half ? -14 : -126) - 127;
    for (int pair = first_; pair != end_; pair += tile_side) {
      for (int half = 0; half < 2; ++half) {
        terms[count++] = double{rows_.values[half][pair + row]} * columns_.values[half][pair + column];
        largest =
            std::max(largest, static_cast<std::int16_t>(rows_.exponents[pair + row] >> 16 * half) +
                                  static_cast<std::int16_t>(columns_.exponents[pair + column] >> 16 * half) - 2 * 127);
      }
    }
    const int last_place = std::clamp(largest, unit_.least_exponent, 256) - unit_.kept_bits;
    const double scale = std::ldexp(1.0, -last_place);
    double total = 0;
    for (int index = 0; index < count; ++index) total += std::trunc(terms[index] * scale);
    const real exact = unpack(formats::f64, bits_as<std::uint64_t>(total / scale));
    if (exact.is_nan()) return bits_as<float>(f32_nan);
    if (unit_.rounds_to_half)
      return static_cast<float>(to_double(formats::f16, from_double(formats::f16, total / scale)));
    if (std::fabs(total / scale) >= 0x1p128) return bits_as<float>(f32_infinity | (exact.negative ? f32_sign : 0));
    const std::uint64_t bits = pack({8, unit_.fraction_bits}, exact, rounding::zero);
    return bits_as<float>(static_cast<std::uint32_t>(bits) << (23 - unit_.fraction_bits));
  }

 private:
  static constexpr int safe_exponent = 100;

  /// Sixteen terms below 2^27 fit 32 bits. Up to this, so does the accumulator's, which is below 2^26.
  static constexpr std::int32_t largest_products = INT32_MAX - (1 << 26) - 128;

  // NOLINTBEGIN(modernize-use-using): an alias would lose the attributes
  typedef float float_row __attribute__((vector_size(32), may_alias));
  typedef std::int32_t integer_row __attribute__((vector_size(32), may_alias));
  typedef std::uint32_t word_row __attribute__((vector_size(32), may_alias));
  typedef std::int16_t exponent_row __attribute__((vector_size(32), may_alias));
  // NOLINTEND(modernize-use-using)

  /// Each comes in the upper half of its word.
  KTEST_DETAIL_INLINE void find_largest_exponents(std::int32_t (&result)[tile_size]) const {
    exponent_row largest[tile_side];
#pragma GCC unroll 8
    for (int row = 0; row < tile_side; ++row) largest[row] = exponent_row{} + INT16_MIN;  // NOLINT(*-loop-convert)
    for (int pair = first_; pair != end_; pair += tile_side) {
      const exponent_row of_columns = *reinterpret_cast<const exponent_row*>(columns_.exponents + pair);
#pragma GCC unroll 8
      for (int row = 0; row < tile_side; ++row) {
        const exponent_row next = of_columns + reinterpret_cast<exponent_row>(word_row{} + rows_.exponents[pair + row]);
        const exponent_row before = largest[row];
        largest[row] = next > before ? next : before;
      }
    }
#pragma GCC unroll 8
    for (int row = 0; row < tile_side; ++row) {
      const exponent_row second = largest[row];
      const auto first = reinterpret_cast<exponent_row>(reinterpret_cast<word_row>(second) << 16);
      reinterpret_cast<exponent_row*>(result)[row] = first > second ? first : second;
    }
  }

  /// The conversion to an integer is what truncates a term.
  KTEST_DETAIL_INLINE void add_products(const float (&scales)[tile_size], int first, int end,
                                        std::int32_t (&result)[tile_size]) const {
    word_row totals[tile_side];
#pragma GCC unroll 8
    for (int row = 0; row < tile_side; ++row) totals[row] = word_row{};  // NOLINT(*-loop-convert)
    for (int pair = first; pair != end; pair += tile_side) {
#pragma GCC unroll 2
      for (int half = 0; half < 2; ++half) {
        const float_row of_columns = *reinterpret_cast<const float_row*>(columns_.values[half] + pair);
#pragma GCC unroll 8
        for (int row = 0; row < tile_side; ++row) {
          const float_row terms =
              of_columns * rows_.values[half][pair + row] * reinterpret_cast<const float_row*>(scales)[row];
          totals[row] += reinterpret_cast<word_row>(__builtin_convertvector(terms, integer_row));
        }
      }
    }
#pragma GCC unroll 8
    for (int row = 0; row < tile_side; ++row) reinterpret_cast<word_row*>(result)[row] = totals[row];
  }

  __attribute__((noinline)) void add_hard_ones(const std::uint32_t* is_hard, const float* sums, float* results) const {
    for (int index = 0; index < tile_size; ++index) {
      if (is_hard[index] != 0) results[index] = add_one(index / tile_side, index % tile_side, sums[index]);
    }
  }

  const tensor_unit& unit_;
  const factor_strip& rows_;
  const factor_strip& columns_;
  int first_;
  int end_;
};

}  // namespace ktest::detail::sim::numeric
