// A decoded function.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <ktest/sim/model/instruction.hpp>

namespace ktest::detail::sim::model {

struct function;

/// Storage for registers and constants, aligned for the host's vectors.
struct alignas(64) cache_line {
  std::byte bytes[64];
};

/// Where a parameter lies, among a kernel's parameters or in a call frame.
struct slot {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

struct call_site {
  function* callee = nullptr;  // null for an indirect call, whose operand 0 holds the address
  std::vector<slot> results{};
  std::vector<slot> arguments{};
};

/// One call's part of a thread's local memory: its parameters, results and outgoing arguments, and then its variables.
struct frame_layout {
  std::vector<slot> results{};
  std::vector<slot> parameters{};
  std::uint64_t first_variable = 0;
  std::uint64_t first_addressable = 0;  // `first_variable`, or 0 if a parameter's address is taken
  std::uint64_t bytes = 0;
  std::uint64_t alignment = 16;
};

/// A register that some path through the function reads before it writes it.
struct unset_register {
  operand which;
  std::uint32_t first_read;  // the index of an instruction
};

struct code {
  std::vector<instruction> instructions;  // ordered so that diverged lanes reconverge early
  std::vector<operand> operands;
  std::vector<cache_line> constants;
  std::size_t register_lines = 0;
  std::size_t first_predicate = 0;  // the offset of the predicates, which follow all other registers
  std::vector<unset_register> unset_registers;
  frame_layout layout;
  std::vector<call_site> calls;
  std::vector<std::vector<std::int64_t>> branch_tables;
  std::vector<std::string> unsupported_reasons;  // indexed by an unsupported instruction's immediate
};

}  // namespace ktest::detail::sim::model
