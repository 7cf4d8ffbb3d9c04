// f32 and f64 operations in the host's own arithmetic, written without branches so that loops over them vectorise.
// They give the same bits as float_arithmetic does when it rounds to nearest.
#pragma once

#include <cstdint>
#include <type_traits>

#include <ktest/sim/numeric/bits.hpp>
#include <ktest/sim/numeric/format.hpp>

namespace ktest::detail::sim::numeric {

namespace native {

template <bool Flushes, class Float>
KTEST_DETAIL_INLINE Float flushed(Float value) {
  if constexpr (Flushes) {
    constexpr std::uint32_t exponent_field = formats::f32.infinity();
    constexpr std::uint32_t sign = formats::f32.sign();
    const auto bits = bits_as<std::uint32_t>(value);
    return bits_as<float>(bits & (sign | (0U - static_cast<std::uint32_t>((bits & exponent_field) != 0))));
  } else {
    return value;
  }
}

template <class Float>
KTEST_DETAIL_INLINE cell<Float> if_nan(Float tested, cell<Float> then, cell<Float> otherwise) {
  const cell<Float> mask = cell<Float>{0} - static_cast<cell<Float>>(__builtin_isnan(tested) != 0);
  return (then & mask) | (otherwise & ~mask);
}

/// Replaces the host's NaN with PTX's. Pass the operands in reverse order: the first NaN among them is propagated.
template <bool Flushes, class Float, class... Operands>
KTEST_DETAIL_INLINE Float with_ptx_nan(Float result, [[maybe_unused]] Operands... reversed) {
  constexpr float_format format = std::is_same_v<Float, double> ? formats::f64 : formats::f32;
  constexpr cell<Float> canonical = format.canonical_nan();
  cell<Float> nan = canonical;
  if constexpr (format.keeps_payloads()) {
    constexpr cell<Float> quiet = format.quiet_bit();
    ((nan = if_nan(reversed, bits_as<cell<Float>>(reversed) | quiet, nan)), ...);
  }
  return bits_as<Float>(if_nan(result, nan, bits_as<cell<Float>>(flushed<Flushes>(result))));
}

struct add {
  template <class Float, bool Flushes>
  KTEST_DETAIL_INLINE static Float apply(Float a, Float b) {
    return with_ptx_nan<Flushes>(flushed<Flushes>(a) + flushed<Flushes>(b), b, a);
  }
};

struct subtract {
  template <class Float, bool Flushes>
  KTEST_DETAIL_INLINE static Float apply(Float a, Float b) {
    return with_ptx_nan<Flushes>(flushed<Flushes>(a) - flushed<Flushes>(b), b, a);
  }
};

struct multiply {
  template <class Float, bool Flushes>
  KTEST_DETAIL_INLINE static Float apply(Float a, Float b) {
    return with_ptx_nan<Flushes>(flushed<Flushes>(a) * flushed<Flushes>(b), b, a);
  }
};

struct divide {
  template <class Float, bool Flushes>
  KTEST_DETAIL_INLINE static Float apply(Float a, Float b) {
    return with_ptx_nan<Flushes>(flushed<Flushes>(a) / flushed<Flushes>(b), b, a);
  }
};

struct multiply_add {
  template <class Float, bool Flushes>
  KTEST_DETAIL_INLINE static Float apply(Float a, Float b, Float c) {
    if constexpr (std::is_same_v<Float, double>) {
      return with_ptx_nan<Flushes>(__builtin_fma(a, b, c), c, b, a);
    } else {
      return with_ptx_nan<Flushes>(__builtin_fmaf(flushed<Flushes>(a), flushed<Flushes>(b), flushed<Flushes>(c)));
    }
  }
};

KTEST_DETAIL_INLINE float absolute(float a) { return with_ptx_nan<false>(__builtin_fabsf(a)); }
KTEST_DETAIL_INLINE float negate(float a) { return with_ptx_nan<false>(-a); }

/// Ignores a NaN if the other operand is a number, and takes -0 to be less than +0.
template <bool IsMin>
KTEST_DETAIL_INLINE float extremum(float a, float b) {
  const std::uint32_t takes_a = 0U - static_cast<std::uint32_t>(IsMin ? a <= b : a >= b);
  const std::uint32_t takes_b = 0U - static_cast<std::uint32_t>(IsMin ? b <= a : b >= a);
  const auto of_a = bits_as<std::uint32_t>(a);
  const auto of_b = bits_as<std::uint32_t>(b);
  const std::uint32_t ordered = IsMin ? (of_a & takes_a) | (of_b & takes_b) : (of_a | ~takes_a) & (of_b | ~takes_b);
  return with_ptx_nan<false>(bits_as<float>(if_nan(a, of_b, if_nan(b, of_a, ordered))));
}

}  // namespace native

}  // namespace ktest::detail::sim::numeric
