// What a name in a function's body stands for.
#pragma once

#include <cstdint>

#include <ktest/sim/model/symbols.hpp>

namespace ktest::detail::sim::decoding {

using namespace model;

struct binding {
  enum class kind { reg, kernel_parameter, frame_parameter, local_variable, label, symbol };

  kind what = kind::reg;
  std::uint64_t number = 0;  // a register's number, a variable's offset, or a label's statement
  std::uint64_t size = 0;    // in registers for a register, and otherwise in bytes
  ptx::type element = ptx::type::b8;
  const symbol* linked = nullptr;
};

/// A register or a literal that is passed to or from a function.
struct register_in_slot {
  ptx::operand value;
  ptx::type element;
  slot place;
};

}  // namespace ktest::detail::sim::decoding
