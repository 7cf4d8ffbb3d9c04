// The usual cases of f16 and bf16 arithmetic, eight lanes at a time. Each function returns false, and writes nothing,
// where a result is a NaN. halves.hpp then computes the instruction.
#pragma once

#include <cstdint>
#include <type_traits>

#include <ktest/sim/model/processor.hpp>
#include <ktest/sim/numeric/narrow_floats.hpp>
#include <ktest/sim/numeric/native.hpp>

#if defined(__x86_64__)

namespace ktest::detail::sim::instructions::alu::halves::avx2 {

using namespace model;

// NOLINTBEGIN(modernize-use-using): an alias would lose the attributes
typedef float floats __attribute__((vector_size(32), aligned(4), may_alias));
typedef std::uint32_t words __attribute__((vector_size(32), aligned(4), may_alias));
typedef std::int16_t shorts __attribute__((vector_size(32), aligned(4), may_alias));
typedef std::int16_t eight_shorts __attribute__((vector_size(16), aligned(4), may_alias));
// NOLINTEND(modernize-use-using)

// The few instructions that have no operator are written as assembly, since <immintrin.h> is slow to compile.
#define KTEST_DETAIL_AVX2_INLINE KTEST_DETAIL_WITH_AVX2 KTEST_DETAIL_INLINE

/// Not `const`: GCC would build it from a scalar before each use, which costs more than a load.
template <int Value>
inline shorts all = shorts{} + static_cast<std::int16_t>(Value);

/// The 16 elements of eight lanes' pairs, in an order of the format's choice.
struct widened {
  floats first;
  floats second;
};

/// The lower halves of `even` and the upper halves of `odd`.
KTEST_DETAIL_AVX2_INLINE shorts interleave(words even, words odd) {
  shorts result;
  asm("vpblendw $0xAA, %2, %1, %0" : "=x"(result) : "x"(even), "x"(odd));
  return result;
}

KTEST_DETAIL_AVX2_INLINE shorts lower_halves(const widened& values) {
  return interleave(reinterpret_cast<words>(values.first), reinterpret_cast<words>(values.second) << 16);
}

KTEST_DETAIL_AVX2_INLINE shorts has_nan(const widened& values) {
  shorts result;
  asm("vcmpunordps %2, %1, %0" : "=x"(result) : "x"(values.first), "x"(values.second));
  return result;
}

/// With F16C, which every processor with AVX2 has.
struct f16 {
  KTEST_DETAIL_AVX2_INLINE static widened widen(const words& pairs) {
    widened result;
    asm("vcvtph2ps %1, %0" : "=x"(result.first) : "m"(reinterpret_cast<const eight_shorts*>(&pairs)[0]));
    asm("vcvtph2ps %1, %0" : "=x"(result.second) : "m"(reinterpret_cast<const eight_shorts*>(&pairs)[1]));
    return result;
  }

  KTEST_DETAIL_AVX2_INLINE static shorts narrow(const widened& values) {
    shorts result;
    eight_shorts upper;
    asm("vcvtps2ph $0, %1, %0" : "=x"(upper) : "x"(values.second));
    asm("vcvtps2ph $0, %1, %x0; vinserti128 $1, %2, %0, %0" : "=&x"(result) : "x"(values.first), "x"(upper));
    return result;
  }

  /// Whether the float of an fma may be an inexact tie. Any subnormal result counts, since its last place is another.
  KTEST_DETAIL_AVX2_INLINE static shorts may_round_twice(const widened& values, shorts narrowed, words /*c*/) {
    // This wraps around for all magnitudes but 0.
    const auto shifted = reinterpret_cast<shorts>(reinterpret_cast<words>(narrowed & all<0x7FFF>) +
                                                  reinterpret_cast<words>(all<0x7FFF>));
    return ((lower_halves(values) & all<0x1FFF>) == all<0x1000>) | (shifted < all<INT16_MIN + 0x400>);
  }

  KTEST_DETAIL_AVX2_INLINE static floats widen_lower(words cells) {
    floats result;
    asm("vpackusdw %1, %1, %0; vpermq $8, %0, %0; vcvtph2ps %x0, %0" : "=x"(result) : "x"(cells & 0xFFFF));
    return result;
  }

  KTEST_DETAIL_AVX2_INLINE static shorts pack(const widened& lower_and_upper) {
    words lower;
    words upper;
    asm("vcvtps2ph $0, %1, %x0; vpmovzxwd %x0, %0" : "=x"(lower) : "x"(lower_and_upper.first));
    asm("vcvtps2ph $0, %1, %x0; vpmovzxwd %x0, %0" : "=x"(upper) : "x"(lower_and_upper.second));
    return reinterpret_cast<shorts>(lower | upper << 16);
  }
};

struct bf16 {
  KTEST_DETAIL_AVX2_INLINE static floats widen_lower(words cells) { return reinterpret_cast<floats>(cells << 16); }

  KTEST_DETAIL_AVX2_INLINE static widened widen(const words& pairs) {
    return {widen_lower(pairs), reinterpret_cast<floats>(pairs & 0xFFFF0000)};
  }

  KTEST_DETAIL_AVX2_INLINE static shorts narrow(const widened& values) {
    const shorts kept = interleave(reinterpret_cast<words>(values.first) >> 16, reinterpret_cast<words>(values.second));
    return kept - (((lower_halves(values) | (kept & all<1>)) ^ all<INT16_MIN>) > 0);
  }

  /// A product has only 16 bits, so a tie is inexact only where the addend is not zero and lies far below it.
  KTEST_DETAIL_AVX2_INLINE static shorts may_round_twice(const widened& /*values*/, shorts narrowed, words c) {
    const shorts below_c = ((reinterpret_cast<shorts>(c) & all<0x7FFF>)-all<1>)&all<0x7FFF>;
    return (narrowed & all<0x7FFF>)-below_c > all<14 << 7>;
  }

  KTEST_DETAIL_AVX2_INLINE static shorts pack(const widened& lower_and_upper) { return narrow(lower_and_upper); }
};

template <const numeric::narrow_format& Format>
using format_for = std::conditional_t<Format.missing_exponent_bits == 0, bf16, f16>;

inline constexpr int vectors = warp_size / 8;

KTEST_DETAIL_AVX2_INLINE const words* source(const step& now, int operand) {
  return reinterpret_cast<const words*>(now.cells<std::uint32_t>(operand));
}

KTEST_DETAIL_AVX2_INLINE bool has_any(shorts mask) {
  bool is_zero = false;
  asm("vptest %1, %1" : "=@ccz"(is_zero) : "x"(mask));
  return !is_zero;
}

KTEST_DETAIL_AVX2_INLINE floats multiply_add(floats a, floats b, floats c) {
  asm("vfmadd231ps %2, %1, %0" : "+x"(c) : "x"(a), "x"(b));
  return c;
}

/// As `multiply_add_to_odd` does.
KTEST_DETAIL_AVX2_INLINE floats to_odd(floats a, floats b, floats c) {
  const floats product = a * b;
  const floats sum = multiply_add(a, b, c);
  const floats part_of_c = sum - product;
  const floats error = (product - (sum - part_of_c)) + (c - part_of_c);
  const words is_inexact = reinterpret_cast<words>((error < 0) | (error > 0)) & 1;
  const auto bits = reinterpret_cast<words>(sum);
  return reinterpret_cast<floats>((bits - ((bits ^ reinterpret_cast<words>(error)) >> 31 & is_inexact)) | is_inexact);
}

KTEST_DETAIL_AVX2_INLINE bool finish(const step& now, const shorts (&results)[vectors], shorts is_nan) {
  if (has_any(is_nan)) return false;
  std::uint32_t cells[warp_size];
  copy_lanes<std::uint32_t>(cells, results);
  now.set_all(0, cells);
  return true;
}

/// A single half is computed as a pair, since the upper half of its register is unspecified.
template <class Format, class Operation>
KTEST_DETAIL_AVX2_INLINE bool compute(const step& now) {
  const words *const first = source(now, 1), *const second = source(now, 2);
  shorts results[vectors];
  shorts is_nan{};
#pragma GCC unroll 4
  for (int index = 0; index < vectors; ++index) {
    const widened a = Format::widen(first[index]), b = Format::widen(second[index]);
    widened result{a.first * b.first, a.second * b.second};
    if (std::is_same_v<Operation, numeric::native::add>) result = {a.first + b.first, a.second + b.second};
    if (std::is_same_v<Operation, numeric::native::subtract>) result = {a.first - b.first, a.second - b.second};
    results[index] = Format::narrow(result);
    is_nan |= has_nan(result);
  }
  return finish(now, results, is_nan);
}

/// An fma costs enough to pay for joining the single halves of two vectors into pairs.
template <class Format, bool AreSingle>
KTEST_DETAIL_AVX2_INLINE bool fuse(const step& now) {
  constexpr int count = AreSingle ? vectors / 2 : vectors;
  const words* given[] = {source(now, 1), source(now, 2), source(now, 3)};
  words joined[3][count];
#pragma GCC unroll 3
  for (int operand = 0; operand < (AreSingle ? 3 : 0); ++operand) {
    joined[operand][0] = reinterpret_cast<words>(interleave(given[operand][0], given[operand][2] << 16));
    joined[operand][1] = reinterpret_cast<words>(interleave(given[operand][1], given[operand][3] << 16));
    given[operand] = joined[operand];
  }
  shorts results[vectors];
  shorts is_nan{};
  shorts is_doubtful{};
#pragma GCC unroll 4
  for (int at = 0; at < count; ++at) {
    const widened a = Format::widen(given[0][at]), b = Format::widen(given[1][at]), c = Format::widen(given[2][at]);
    const widened result{multiply_add(a.first, b.first, c.first), multiply_add(a.second, b.second, c.second)};
    results[at] = Format::narrow(result);
    is_nan |= has_nan(result);
    is_doubtful |= Format::may_round_twice(result, results[at], given[2][at]);
  }
  if (__builtin_expect(has_any(is_doubtful), 0)) {
    asm("" ::: "memory");  // converting the operands again is faster than keeping them
#pragma GCC unroll 4
    for (int at = 0; at < count; ++at) {
      const widened a = Format::widen(given[0][at]), b = Format::widen(given[1][at]), c = Format::widen(given[2][at]);
      results[at] = Format::narrow({to_odd(a.first, b.first, c.first), to_odd(a.second, b.second, c.second)});
    }
  }
  if (AreSingle) {
    results[2] = reinterpret_cast<shorts>(reinterpret_cast<words>(results[0]) >> 16);
    results[3] = reinterpret_cast<shorts>(reinterpret_cast<words>(results[1]) >> 16);
  }
  return finish(now, results, is_nan);
}

template <class Format>
KTEST_DETAIL_AVX2_INLINE bool to_float(const step& now) {
  shorts results[vectors];
  shorts is_nan{};
#pragma GCC unroll 4
  for (int index = 0; index < vectors; ++index) {
    const floats values = Format::widen_lower(source(now, 1)[index]);
    results[index] = reinterpret_cast<shorts>(values);
    is_nan |= has_nan({values, values});
  }
  return finish(now, results, is_nan);
}

template <class Format>
KTEST_DETAIL_AVX2_INLINE bool from_floats(const step& now) {
  const words *const upper = source(now, 1), *const lower = source(now, 2);
  shorts results[vectors];
  shorts is_nan{};
#pragma GCC unroll 4
  for (int index = 0; index < vectors; ++index) {
    const widened values{reinterpret_cast<floats>(lower[index]), reinterpret_cast<floats>(upper[index])};
    results[index] = Format::pack(values);
    is_nan |= has_nan(values);
  }
  return finish(now, results, is_nan);
}

/// The immediate is the handler for all cases.
template <bool (*Usual)(const step&)>
KTEST_DETAIL_WITH_AVX2 void try_first(step& now) {
  if (!Usual(now)) bits_as<handler>(now.instruction->immediate)(now);
}

}  // namespace ktest::detail::sim::instructions::alu::halves::avx2

/// The handler for one of these functions, or null if the host cannot run it.
#define KTEST_DETAIL_USUAL_CASES(...) (has_avx2() ? avx2::try_first<avx2::__VA_ARGS__> : handler{})
#else
#define KTEST_DETAIL_USUAL_CASES(...) nullptr
#endif
