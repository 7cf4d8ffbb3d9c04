// Extended-precision integer arithmetic, which reads or writes the carry flag.
#pragma once

#include <cstdint>

#include <ktest/sim/instructions/alu/integer_arithmetic.hpp>
#include <ktest/sim/instructions/alu/on_bits.hpp>

namespace ktest::detail::sim::instructions::alu {

namespace carries {

enum class operation { add, subtract, multiply_add };

/// The operands are the result, the flag to write, the flag to read, and the sources.
///
/// A GPU subtracts by adding the complement, so after a subtraction its flag is the opposite of a borrow. PTX does not
/// say so, but code that mixes the two kinds relies on it.
template <operation Operation>
void run(step& now) {
  const std::uint64_t mask = low_bits(integer_format_of(now.mode().type).width);
  for (const int lane : lanes_of{now.active}) {
    std::uint64_t first = now.get_any(3, lane);
    std::uint64_t second = now.get_any(4, lane);
    if constexpr (Operation == operation::subtract) second = ~second;
    if constexpr (Operation == operation::multiply_add) {
      first = integers::part_of_product(now.mode(), first, second);
      second = now.get_any(5, lane);
    }
    const uint128 total = uint128{first & mask} + (second & mask) + (now.get<bool>(2, lane) ? 1 : 0);
    now.set_any(0, lane, static_cast<std::uint64_t>(total));
    now.set(1, lane, total > mask);
  }
}

/// add.cc, sub.cc and mad.cc; addc, subc and madc
template <operation Operation>
void decode(decoder& form) {
  const ptx::type type = form.mode.type = take_type_among(form, type_sets::long_integers);
  const int width = integer_format_of(type).width;
  if (Operation == operation::multiply_add) integers::take_half(form, width, width);
  form.write(0, type);
  form.write(form.take("cc") ? decoder::carry() : form.temporary(ptx::type::pred));
  const bool reads_flag = form.name().back() == 'c';
  form.read(reads_flag ? decoder::carry() : form.constant(ptx::type::pred, Operation == operation::subtract ? 1 : 0));
  form.read(1, type);
  form.read(2, type);
  if (Operation == operation::multiply_add) form.read(3, type);
  form.emit(run<Operation>);
}

}  // namespace carries

}  // namespace ktest::detail::sim::instructions::alu
