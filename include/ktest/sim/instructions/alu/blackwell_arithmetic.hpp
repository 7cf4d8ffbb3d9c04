// The forms of floating-point arithmetic that came with sm_100: packed f32, sources of 16 bits with a result of 32, and
// the least or greatest of three.
#pragma once

#include <cstdint>
#include <type_traits>

#include <ktest/sim/instructions/alu/float_arithmetic.hpp>

namespace ktest::detail::sim::instructions::alu::floats {

/// The first `Count` sources have `modes::source_type`, and widen exactly.
template <uint64_t (*Operation)(const elements&), int Count>
uint64_t in_mixed_precision(const modes& mode, const source_bits& sources) {
  const float_format& from = float_format_of(mode.source_type);
  source_bits widened = sources;
  for (int index = 0; index < Count; ++index) {
    widened[index] = convert_float(formats::f32, from, from.element(sources[index], 0), rounding::zero);
  }
  return elementwise<Operation>(mode, widened);
}

/// add, sub, mul and fma, in all their forms.
template <uint64_t (*Operation)(const elements&), class Native>
void decode_any_precision(decoder& form) {
  constexpr bool is_fused = std::is_same_v<Native, native::multiply_add>;
  constexpr int count = is_fused ? 3 : 2;
  const bool is_mixed = form.has("f32") && (form.has("f16") || form.has("bf16"));
  if (!is_mixed && !form.has("f32x2")) return decode_basic<Operation, Native>(form);
  form.mode.type = take_type_among(form, {type::f32, type::f32x2});
  take_rounding(form, !is_fused);
  if (!is_mixed) {
    form.mode.flush = form.take("ftz");
    bind_alike(form, count);
    return emit_on_bits(form, elementwise<Operation>);
  }
  form.mode.source_type = take_type_among(form, {type::f16, type::bf16});
  form.mode.saturate = form.take("sat");
  form.write(0, type::f32);
  for (int index = 1; index <= count; ++index) form.read(index, index < count ? form.mode.source_type : type::f32);
  emit_on_bits(form, in_mixed_precision<Operation, count - 1>);
}

/// `modes::operation` is 1 for .abs.
template <bool IsMin>
uint64_t extremum_of_three(const modes& mode, const source_bits& sources) {
  const uint64_t kept = mode.operation != 0 ? ~formats::f32.sign() : ~uint64_t{0};
  const uint64_t of_two = elementwise<extremum<IsMin>>(mode, {sources[0] & kept, sources[1] & kept});
  return elementwise<extremum<IsMin>>(mode, {of_two, sources[2] & kept});
}

template <bool IsMin>
void decode_extremum_of_any_count(decoder& form) {
  if (form.operand_count() != 4) return decode_extremum<IsMin>(form);
  take_type_and_flush(form, {type::f32});
  if (form.take("NaN")) form.mode.flags = prefers_nan;
  form.mode.operation = form.take("abs") ? 1 : 0;
  bind_alike(form, 3);
  emit_on_bits(form, extremum_of_three<IsMin>);
}

}  // namespace ktest::detail::sim::instructions::alu::floats
