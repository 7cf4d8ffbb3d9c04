// Translates the instructions that compute a value or access memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <ktest/sim/amdgcn/device_library.hpp>

namespace ktest::detail::sim::amdgcn {

/// "llvm.amdgcn.readlane.i32" gives "amdgcn.readlane".
[[nodiscard]] inline std::string intrinsic_name(std::string_view name) {
  name.remove_prefix(std::string_view("llvm.").size());
  for (std::size_t dot = name.rfind('.'); dot != std::string_view::npos; dot = name.rfind('.')) {
    const std::string_view last = name.substr(dot + 1);
    const bool is_type =
        last == "bf16" || (last.size() > 1 && support::contains("ifpv", last.substr(0, 1)) && is_digit(last[1]));
    if (!is_type || support::ends_with(name, "mul.i24")) break;
    name = name.substr(0, dot);
  }
  return std::string(name);
}

inline void take_arguments(ir_call& call, ir_reader& text) {
  for (text.expect('('); !text.accept(')');) {
    const ir_type& type = call.out.types.take(text);
    const std::string_view attributes = text.rest().substr(0, text.rest().find_first_of("%@,"));
    call.alignments.push_back(support::parse_integer<std::uint64_t>(token_after(attributes, "align ")).value_or(1));
    call.arguments.push_back(call.out.take_value(text, type));
  }
}

[[nodiscard]] inline value translate_call(function_writer& out, std::string_view /*opcode*/, ir_reader& text) {
  ir_call call{out, out.types.take(text), ""};
  if (text.first() == '(') throw untranslatable("a call with a variable number of arguments");
  if (text.accept("asm")) {
    while (is_letter(text.first())) text.take();
    const std::string code = unquoted(text.take());
    text.expect(',');
    const std::string constraints = unquoted(text.take());
    take_arguments(call, text);
    return translate_assembly(call, code, constraints);
  }
  const std::string name = text.first() == '@' ? unquoted(text.peek().substr(1)) : "";
  const bool is_intrinsic = support::starts_with(name, "llvm.");
  call.name = is_intrinsic ? intrinsic_name(name) : name;
  if (support::starts_with(call.name, "dbg.")) return {};
  const std::string callee = out.take_value(text, out.types.pointer(address_space::generic)).only();
  take_arguments(call, text);

  const intrinsic* known =
      is_intrinsic ? find_intrinsic(llvm_intrinsics, call.name) : find_intrinsic(library_functions, name);
  if (is_intrinsic && known == nullptr) known = find_intrinsic(amd_intrinsics, call.name);
  if (known != nullptr) return known->translate(call);
  if (needs_the_hardware(name)) throw untranslatable("the library function " + name);
  if (!is_intrinsic) return call_function(call, literal_in(callee) ? out.compute(64, "mov.b64", {callee}) : callee);
  value made = translate_elementwise(call);
  if (made.type == nullptr) throw untranslatable("the intrinsic " + name);
  return made;
}

/// In an instruction, only the first of two operands has a type.
[[nodiscard]] inline value take_second(function_writer& out, ir_reader& text, const value& first) {
  const bool has_type = is_letter(text.first()) && type_table::starts_type(text.peek());
  return has_type ? out.take_typed(text) : out.take_value(text, *first.type);
}

[[nodiscard]] inline value translate_integers(function_writer& out, std::string_view opcode, ir_reader& text) {
  const value left = out.take_typed(text);
  return compute_integers(out, opcode, left, take_second(out, text, left));
}

[[nodiscard]] inline value translate_floats(function_writer& out, std::string_view opcode, ir_reader& text) {
  bool contracts = false;
  while (!type_table::starts_type(text.peek())) contracts |= is_among(text.take(), " contract fast ");
  const value left = out.take_typed(text);
  const ir_type& of = left.type->element();
  if (opcode == "fneg")
    return for_each_element(*left.type, [&](std::size_t index) { return negated(out, left.parts[index], of); });
  const value right = take_second(out, text, left);
  if (opcode == "fmul") return multiply_floats(out, left, right, contracts);
  if (opcode == "fadd" || opcode == "fsub") return add_floats(out, left, right, opcode == "fsub", contracts);
  return for_each_element(*left.type, [&](std::size_t index) {
    return compute_float(out, opcode == "fdiv" ? "div.rn.#" : "amdgcn.remainder.#", of,
                         {left.parts[index], right.parts[index]});
  });
}

[[nodiscard]] inline value translate_comparison(function_writer& out, std::string_view opcode, ir_reader& text) {
  std::string_view relation;  // the last word before the type
  while (!type_table::starts_type(text.peek())) relation = text.take();
  if (relation.empty()) text.fail();
  text.accept('(');
  const value left = out.take_typed(text);
  const value right = take_second(out, text, left);
  const ir_type& truth = out.types.integer(1);
  if (left.type->is_long_integer()) return {&truth, {compare_long_integers(out, relation, left, right)}};
  const bool is_vector = left.type->what == ir_type::kind::vector;
  return for_each_element(is_vector ? out.types.vector(truth, left.parts.size()) : truth, [&](std::size_t index) {
    return opcode == "icmp"
               ? compare_integers(out, relation, left.parts[index], right.parts[index], left.bits())
               : compare_floats(out, relation, left.parts[index], right.parts[index], left.type->element());
  });
}

[[nodiscard]] inline value translate_selection(function_writer& out, std::string_view /*opcode*/, ir_reader& text) {
  const value condition = out.take_typed(text);
  const value if_true = out.take_typed(text);
  const value if_false = out.take_typed(text);
  value made{if_true.type};
  for (const scalar& each : made.type->scalars()) {
    const std::size_t index = made.parts.size();
    made.parts.push_back(out.select(condition.parts[condition.parts.size() > 1 ? index : 0], if_true.parts[index],
                                    if_false.parts[index], each.bits));
  }
  return made;
}

[[nodiscard]] inline value translate_freeze(function_writer& out, std::string_view /*opcode*/, ir_reader& text) {
  const value given = out.take_typed(text);
  return {given.type, given.parts};
}

inline constexpr struct {
  std::string_view opcodes;
  value (*translate)(function_writer& out, std::string_view opcode, ir_reader& text);
} ir_instructions[] = {
    {" load store ", translate_access},
    {" getelementptr ", translate_address},
    {" add sub mul udiv urem sdiv srem and or xor shl lshr ashr ", translate_integers},
    {" icmp fcmp ", translate_comparison},
    {" call ", translate_call},
    {" select ", translate_selection},
    {" trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint inttoptr bitcast addrspacecast ",
     translate_cast},
    {" fadd fsub fmul fdiv frem fneg ", translate_floats},
    {" extractvalue insertvalue ", translate_member},
    {" extractelement insertelement ", translate_element},
    {" shufflevector ", translate_shuffle},
    {" freeze ", translate_freeze},
    {" alloca ", translate_alloca},
    {" atomicrmw ", translate_atomic},
    {" cmpxchg ", translate_compare_and_swap},
    {" fence ", translate_fence},
};

/// The result has no type if the instruction has none. Throws `untranslatable`.
[[nodiscard]] inline value translate_instruction(function_writer& out, std::string_view opcode, ir_reader& text) {
  for (const auto& each : ir_instructions) {
    if (is_among(opcode, each.opcodes)) return each.translate(out, opcode, text);
  }
  throw untranslatable("the LLVM instruction " + std::string(opcode));
}

inline value translate_expression(function_writer& out, std::string_view opcode, ir_reader& text) {
  if (opcode != "icmp") {  // whose relation comes before the parenthesis
    while (is_letter(text.first())) text.peek() == "inrange" ? text.skip_attribute() : void(text.take());
    text.expect('(');
  }
  value made = translate_instruction(out, opcode, text);
  text.expect(')');
  return made;
}

}  // namespace ktest::detail::sim::amdgcn
