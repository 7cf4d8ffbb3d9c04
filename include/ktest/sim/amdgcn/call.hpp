// A call whose operands have been read, and how its arguments are passed to a function.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/sim/amdgcn/memory.hpp>

namespace ktest::detail::sim::amdgcn {

struct ir_call {
  function_writer& out;
  const ir_type& result;
  std::string name;  // without "llvm." and the types at its end, if it is an intrinsic
  std::vector<value> arguments{};
  std::vector<std::uint64_t> alignments{};  // of what each argument points to

  [[nodiscard]] const value& operator[](std::size_t index) const { return arguments.at(index); }
  [[nodiscard]] const std::string& operand(std::size_t index) const { return arguments.at(index).only(); }

  /// The call's result, from an integer of so many bits.
  [[nodiscard]] value returning(const std::string& bits_of_result, unsigned bits) const {
    return out.from_fields(result, {{bits_of_result, 0, bits}});
  }
};

struct intrinsic {
  std::string_view names;  // with a space before and after each
  value (*translate)(const ir_call& call);
};

[[nodiscard]] inline std::string parameter_declaration(const std::string& name, const ir_type& type,
                                                       std::uint64_t alignment) {
  return ".param .align " + literal(alignment) + " .b8 " + name + "[" + literal(type.size) + "]";
}

[[nodiscard]] inline memory_operand parameter_place(const std::string& name, const ir_type& type) {
  return {address_space::parameter, name, 0, type.alignment};
}

/// `callee` is a name, or a register with the function's address.
[[nodiscard]] inline value call_function(const ir_call& call, const std::string& callee) {
  function_writer& out = call.out;
  operand_list names;
  const auto declare = [&](const ir_type& type) {
    names.push_back(out.new_name());
    out.emit(parameter_declaration(names.back(), type, type.alignment));
    return parameter_place(names.back(), type);
  };
  out.text += "{\n";
  for (const value& each : call.arguments) store(out, each, declare(*each.type));
  std::string operands = callee + ", (" + support::join(names, ", ") + ")";
  if (callee[0] == '%') {
    out.text += "$prototype: .callprototype _ ();\n";
    operands += ", $prototype";
  }
  const bool returns = call.result.size != 0;
  const memory_operand result = returns ? declare(call.result) : memory_operand{};
  out.emit("call", {returns ? "(" + result.base + "), " + operands : operands});
  value made = returns ? load(out, call.result, result) : value{&call.result};
  out.text += "}\n";
  return made;
}

}  // namespace ktest::detail::sim::amdgcn
