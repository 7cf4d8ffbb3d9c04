// The table of arithmetic instructions. One opcode can have integer, carry and floating-point forms, so its row
// chooses.
#pragma once

#include <ktest/sim/instructions/alu/approximations.hpp>
#include <ktest/sim/instructions/alu/blackwell_arithmetic.hpp>
#include <ktest/sim/instructions/alu/carries.hpp>
#include <ktest/sim/instructions/alu/float_arithmetic.hpp>
#include <ktest/sim/instructions/alu/integer_arithmetic.hpp>

namespace ktest::detail::sim::instructions::alu {

template <void (*ForIntegers)(decoder&), void (*ForFloats)(decoder&)>
void decode_by_type(decoder& form) {
  (form.has_floating_type() ? ForFloats : ForIntegers)(form);
}

template <void (*ForIntegers)(decoder&), carries::operation WithCarry, void (*ForFloats)(decoder&)>
void decode_by_type_or_carry(decoder& form) {
  (form.has("cc") ? carries::decode<WithCarry> : decode_by_type<ForIntegers, ForFloats>)(form);
}

inline constexpr instruction_entry arithmetic_instructions[] = {
    {"add",
     decode_by_type_or_carry<integers::decode_add, carries::operation::add,
                             floats::decode_any_precision<floats::add, native::add>>,
     "integers, with `.sat` or `.cc`; u16x2, s16x2; floats, f32x2 and mixed precision"},
    {"sub",
     decode_by_type_or_carry<integers::decode_subtract, carries::operation::subtract,
                             floats::decode_any_precision<floats::subtract, native::subtract>>,
     "integers, with `.sat` or `.cc`; floats, f32x2 and mixed precision"},
    {"mul", decode_by_type<integers::decode_product, floats::decode_any_precision<floats::multiply, native::multiply>>,
     "integers, `.lo`, `.hi` or `.wide`; floats and f32x2"},
    {"mad",
     decode_by_type_or_carry<integers::decode_product, carries::operation::multiply_add,
                             floats::decode_basic<floats::multiply_add, native::multiply_add>>,
     "integers, `.lo`, `.hi` or `.wide`, with `.sat` or `.cc`; f32, f64"},
    {"fma", floats::decode_any_precision<floats::multiply_add, native::multiply_add>,
     "floats, with `.relu`; f32x2 and mixed precision; not `.oob`"},
    {"div", decode_by_type<integers::decode_division<false>, approximations::decode_quotient>,
     "integers; f32 and f64, rounded; f32 `.approx` and `.full`"},
    {"rem", integers::decode_division<true>, "all"},
    {"abs",
     decode_by_type<integers::decode_absolute,
                    floats::decode_sign_change<floats::absolute, native::absolute, halves::absolute>>,
     "all"},
    {"neg",
     decode_by_type<integers::decode_negate,
                    floats::decode_sign_change<floats::negate, native::negate, halves::negate>>,
     "all"},
    {"min", decode_by_type<integers::decode_extremum, floats::decode_extremum_of_any_count<true>>,
     "of two integers, with `.relu`; u16x2, s16x2; floats, with `.NaN` and `.xorsign.abs`; of three f32"},
    {"max", decode_by_type<integers::decode_extremum, floats::decode_extremum_of_any_count<false>>, "as `min`"},
    {"addc", carries::decode<carries::operation::add>, "all"},
    {"subc", carries::decode<carries::operation::subtract>, "all"},
    {"madc", carries::decode<carries::operation::multiply_add>, "all"},
    {"mul24", integers::decode_24_bit_product, "all"},
    {"mad24", integers::decode_24_bit_product, "all"},
    {"sad", integers::decode_sum_of_distance, "all"},
    {"dp2a", integers::decode_dot_product, "all"},
    {"dp4a", integers::decode_dot_product, "all"},
    {"copysign", floats::decode_copy_sign, "all"},
    {"testp", floats::decode_classification, "all"},
    {"rcp", approximations::decode_reciprocal, "rounded and `.approx`"},
    {"sqrt", approximations::decode_root, "rounded and `.approx`"},
    {"rsqrt", approximations::decode_reciprocal_root, "all"},
    {"sin", approximations::decode_for_f32<approximate::sin>, "all"},
    {"cos", approximations::decode_for_f32<approximate::cos>, "all"},
    {"lg2", approximations::decode_for_f32<approximate::lg2>, "all"},
    {"ex2", approximations::decode_exponential, "all"},
    {"tanh", approximations::decode_hyperbolic_tangent, "all"},
};

}  // namespace ktest::detail::sim::instructions::alu
