// The hot forms of f16 and bf16, alone and in pairs: arithmetic in float, and conversions from and to it.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include <ktest/sim/instructions/alu/halves_avx2.hpp>
#include <ktest/sim/instructions/alu/lanewise.hpp>
#include <ktest/sim/instructions/alu/operand_types.hpp>
#include <ktest/sim/numeric/narrow_floats.hpp>
#include <ktest/sim/numeric/native.hpp>

namespace ktest::detail::sim::instructions::alu {

namespace halves {

using ptx::type;
using std::uint32_t;

// A float has more than twice the bits of a half, so a sum or a product that is rounded twice is still right.

KTEST_DETAIL_INLINE float apply(native::add /*which*/, float a, float b) { return a + b; }
KTEST_DETAIL_INLINE float apply(native::subtract /*which*/, float a, float b) { return a - b; }
KTEST_DETAIL_INLINE float apply(native::multiply /*which*/, float a, float b) { return a * b; }
KTEST_DETAIL_INLINE float apply(native::multiply_add /*which*/, float a, float b, float c) {
  return multiply_add_to_odd(a, b, c);
}

template <const narrow_format& Format, class Operation, class... Pairs>
KTEST_DETAIL_INLINE uint32_t compute(Pairs... pairs) {
  return Format.narrow(apply(Operation{}, Format.widen_top(pairs << 16)...)) |
         Format.narrow(apply(Operation{}, Format.widen_top(pairs)...)) << 16;
}

template <const narrow_format& Format>
KTEST_DETAIL_INLINE float to_float(uint32_t half) {
  return native::with_ptx_nan<false>(Format.widen_top(half << 16));
}

template <const narrow_format& Format>
KTEST_DETAIL_INLINE uint32_t from_floats(float upper, float lower) {
  return Format.narrow(upper) << 16 | Format.narrow(lower);
}

/// A loop that is not unrolled, to save build time.
template <auto Function, class Result, class... Arguments, int... Index>
KTEST_DETAIL_INLINE void loop_over_lanes(step& now, Result (* /*types*/)(Arguments...),
                                         std::integer_sequence<int, Index...> /*operands*/) {
  const uint32_t* const sources[] = {now.cells<uint32_t>(Index + 1)...};
  uint32_t results[warp_size];
  for (int lane = 0; lane < warp_size; ++lane)
    results[lane] = to_cell(Function(from_cell<Arguments>(sources[Index][lane])...));
  now.set_all(0, results);
}

template <auto Function, int Arity>
KTEST_DETAIL_INLINE void all_cases(step& now) {
  loop_over_lanes<Function>(now, Function, std::make_integer_sequence<int, Arity>());
}

/// The handlers of one format.
template <const narrow_format& Format>
struct emitters {
  template <class Operation>
  static void arithmetic(decoder& form) {
    if constexpr (std::is_same_v<Operation, native::multiply_add>) {
      emit(form, fastest<all_cases<compute<Format, Operation, uint32_t, uint32_t, uint32_t>, 3>>(),
           element_count(form.mode.type) == 1 ? KTEST_DETAIL_USUAL_CASES(fuse<avx2::format_for<Format>, true>)
                                              : KTEST_DETAIL_USUAL_CASES(fuse<avx2::format_for<Format>, false>));
    } else {
      emit(form, portably<all_cases<compute<Format, Operation, uint32_t, uint32_t>, 2>>,
           KTEST_DETAIL_USUAL_CASES(compute<avx2::format_for<Format>, Operation>));
    }
  }

  static void widening(decoder& form) {
    emit(form, portably<all_cases<to_float<Format>, 1>>, KTEST_DETAIL_USUAL_CASES(to_float<avx2::format_for<Format>>));
  }

  /// A single half is converted as a pair of itself.
  static void narrowing(decoder& form) {
    if (element_count(form.mode.type) == 1) form.read(1, type::f32);
    emit(form, portably<all_cases<from_floats<Format>, 2>>,
         KTEST_DETAIL_USUAL_CASES(from_floats<avx2::format_for<Format>>));
  }

  static void emit(decoder& form, handler for_all, handler for_usual) {
    form.emit(for_usual != nullptr ? for_usual : for_all).immediate = bits_as<std::int64_t>(for_all);
  }
};

using f16 = emitters<narrow_formats::f16>;
using bf16 = emitters<narrow_formats::bf16>;

/// add, sub, mul and fma, with no modifier but .rn
template <class Operation>
void emit_arithmetic(decoder& form) {
  const bool is_f16 = form.mode.type == type::f16 || form.mode.type == type::f16x2;
  (is_f16 ? f16::arithmetic<Operation> : bf16::arithmetic<Operation>)(form);
}

// The rest works on the bits of both halves of a register, whether or not the type is a pair.

using half_bits __attribute__((may_alias)) = std::int16_t;

/// An integer that sorts like the number, with -0 below +0.
KTEST_DETAIL_INLINE std::int16_t key_of(std::int16_t bits) {
  return static_cast<std::int16_t>(bits ^ (bits >> 15 & 0x7FFF));
}

/// Gets the elements of the first and the last source, and for each whether it is a NaN.
using half_function = std::int16_t (*)(std::int16_t, std::int16_t, bool, bool);

template <half_function Choose>
KTEST_DETAIL_INLINE void on_both_halves(step& now) {
  const auto infinity = static_cast<std::int16_t>(now.instruction->immediate);
  const auto* const a = reinterpret_cast<const half_bits*>(now.cells<uint32_t>(1));
  const auto* const b = reinterpret_cast<const half_bits*>(now.cells<uint32_t>(now.instruction->operand_count - 1));
  std::int16_t chosen[2 * warp_size];
#pragma GCC unroll 4
  for (int index = 0; index < 2 * warp_size; ++index) {
    const bool a_is_nan = static_cast<std::int16_t>(a[index] & 0x7FFF) > infinity;
    const bool b_is_nan = static_cast<std::int16_t>(b[index] & 0x7FFF) > infinity;
    const std::int16_t result = Choose(a[index], b[index], a_is_nan, b_is_nan);
    chosen[index] = (a_is_nan & b_is_nan) ? std::int16_t{0x7FFF} : result;
  }
  uint32_t results[warp_size];
  copy_lanes<uint32_t>(results, chosen);
  now.set_all(0, results);
}

KTEST_DETAIL_INLINE std::int16_t absolute(std::int16_t a, std::int16_t /*b*/, bool /*a_is_nan*/, bool /*b_is_nan*/) {
  return static_cast<std::int16_t>(a & 0x7FFF);
}

KTEST_DETAIL_INLINE std::int16_t negate(std::int16_t a, std::int16_t /*b*/, bool /*a_is_nan*/, bool /*b_is_nan*/) {
  return static_cast<std::int16_t>(a ^ INT16_MIN);
}

template <bool IsMin>
KTEST_DETAIL_INLINE std::int16_t extremum(std::int16_t a, std::int16_t b, bool a_is_nan, bool b_is_nan) {
  const std::int16_t ordered = (IsMin ? key_of(a) < key_of(b) : key_of(a) > key_of(b)) ? a : b;
  const std::int16_t unless_b = b_is_nan ? a : ordered;
  return a_is_nan ? b : unless_b;
}

template <half_function Choose>
void emit_on_both_halves(decoder& form) {
  form.emit(fastest<on_both_halves<Choose>>()).immediate =
      static_cast<std::int64_t>(float_format_of(form.mode.type).infinity());
}

}  // namespace halves

}  // namespace ktest::detail::sim::instructions::alu
