// The intrinsics that LLVM has for every target.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include <ktest/sim/amdgcn/call.hpp>

namespace ktest::detail::sim::amdgcn {

/// Applies an intrinsic that takes scalars to each element. It has no type if the name is not known.
[[nodiscard]] inline value translate_elementwise(const ir_call& call) {
  if (call.arguments.empty() || call[0].parts.empty() || call[0].parts.size() != call.result.scalars().size())
    return {};
  const ir_type& of = call[0].type->element();
  const value made = for_each_element(call.result, [&](std::size_t index) {
    operand_list given;
    for (const value& each : call.arguments) given.push_back(each.parts.at(each.parts.size() > 1 ? index : 0));
    return of.floating != nullptr ? float_intrinsic(call.out, call.name, given, of, call.arguments.back().bits())
                                  : integer_intrinsic(call.out, call.name, given, of.bits);
  });
  return made.parts.front().empty() ? value{} : made;
}

[[nodiscard]] inline value copy_memory(const ir_call& call) {
  function_writer& out = call.out;
  const auto place = [&](std::size_t index) {
    memory_operand made = memory_at(out, call[index], call.alignments[index]);
    if (call[3].constant() != 0) made.order = ".volatile";
    return made;
  };
  const std::string bytes = out.resized(call.operand(2), call[2].bits(), 64);
  const memory_operand to = place(0);
  if (support::starts_with(call.name, "memset")) {
    block_copy(out, to, nullptr, call.operand(1)).run(bytes, false);
    return {};
  }
  const memory_operand from = place(1);
  block_copy(out, to, &from).run(bytes, call.name == "memmove");
  return {};
}

[[nodiscard]] inline value check_overflow(const ir_call& call) {
  return {&call.result,
          compute_with_overflow(call.out, call.name.substr(0, 4), call.operand(0), call.operand(1), call[0].bits())};
}

[[nodiscard]] inline value compare_three_ways(const ir_call& call) {
  const auto is = [&](const char* relation) {
    return compare_integers(call.out, call.name[0] + std::string(relation), call.operand(0), call.operand(1),
                            call[0].bits());
  };
  const unsigned bits = call.result.bits;
  return {&call.result, {call.out.select(is("lt"), literal(mask_of(bits)), call.out.resized(is("gt"), 1, bits), bits)}};
}

[[nodiscard]] inline value reduce_vector(const ir_call& call) {
  std::string result = call[0].parts.front();
  for (std::size_t index = 1; index < call[0].parts.size(); ++index)
    result = compute_integer(call.out, call.name.substr(call.name.rfind('.') + 1), result, call[0].parts[index],
                             call[0].bits());
  return {&call.result, {result}};
}

[[nodiscard]] inline std::string exponent_of(const ir_call& call, unsigned bits) {
  return call.out.resized(compute_float(call.out, "amdgcn.exponent.#", *call[0].type, {call.operand(0)}, 32), 32, bits);
}

[[nodiscard]] inline value split_float(const ir_call& call) {
  return {&call.result,
          {compute_float(call.out, "amdgcn.mantissa.#", *call[0].type, {call.operand(0)}),
           exponent_of(call, call.result.member(1).bits)}};
}

[[nodiscard]] inline value ignore(const ir_call& call) { return call.returning("0", 32); }
[[nodiscard]] inline value pass_on(const ir_call& call) { return {&call.result, call[0].parts}; }

inline constexpr intrinsic llvm_intrinsics[] = {
    {" lifetime.start lifetime.end assume experimental.noalias.scope.decl dbg.value dbg.declare dbg.label dbg.assign "
     "invariant.start invariant.end sideeffect donothing prefetch ",
     ignore},
    {" expect expect.with.probability launder.invariant.group strip.invariant.group ", pass_on},
    {" memcpy memcpy.inline memmove memset memset.inline ", copy_memory},
    {" sadd.with.overflow uadd.with.overflow ssub.with.overflow usub.with.overflow smul.with.overflow "
     "umul.with.overflow ",
     check_overflow},
    {" scmp ucmp ", compare_three_ways},
    {" vector.reduce.add vector.reduce.mul vector.reduce.and vector.reduce.or vector.reduce.xor vector.reduce.smin "
     "vector.reduce.smax vector.reduce.umin vector.reduce.umax ",
     reduce_vector},
    {" frexp ", split_float},
    {" ptrmask ", [](const ir_call& call) { return compute_integers(call.out, "and", call[0], call[1]); }},
    {" trap debugtrap ", [](const ir_call& call) { return call.out.emit("trap"), value{}; }},
};

}  // namespace ktest::detail::sim::amdgcn
