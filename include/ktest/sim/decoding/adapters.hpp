// Handlers that the decoder inserts by itself: around an instruction whose operands are not in the form that its
// handler wants, and to read special registers. adapters_impl.hpp and special_registers.hpp have the definitions.
#pragma once

#include <cstdint>
#include <string_view>

#include <ktest/sim/model/instruction.hpp>

namespace ktest::detail::sim::decoding {

using namespace model;

/// Converts operand 1 to the other width. A signed one is sign-extended.
[[nodiscard]] handler resize_adapter(width to, bool is_signed);

void invert_predicate(step& now);
void copy_predicate(step& now);
void add_immediate(step& now);

/// The local address of one of the current call's parameters or variables. The immediate is its offset.
void read_parameter_address(step& now);
void read_variable_address(step& now);

/// The address of the shared variable whose number is operand 1, plus the immediate.
void read_shared_address(step& now);

struct special_register {
  handler read = nullptr;
  std::int64_t which = 0;  // the immediate for `read`
};

/// `read` is null if the name is no special register.
[[nodiscard]] special_register find_special_register(std::string_view name);

}  // namespace ktest::detail::sim::decoding
