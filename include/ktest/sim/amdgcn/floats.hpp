// Floating-point arithmetic and comparisons. Halves are computed as floats wherever that gives the same result.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <ktest/sim/amdgcn/values.hpp>

namespace ktest::detail::sim::amdgcn {

/// Emits an instruction on `sources`, which have the type `of`. For halves it runs on floats.
[[nodiscard]] inline std::string compute_float(ptx_writer& out, std::string_view opcode, const ir_type& of,
                                               operand_list sources, unsigned result_bits = 0) {
  const bool is_half = of.bits == 16;
  for (std::string& each : sources) {
    if (is_half) each = out.compute(32, "cvt.f32." + std::string(of.floating), {each});
  }
  const std::string typed = support::replace_all(opcode, "#", is_half ? "f32" : of.floating);
  std::string result = out.compute(result_bits != 0 ? result_bits : of.bits, typed, {support::join(sources, ", ")});
  if (!is_half || result_bits != 0) return result;
  return out.wrapped(out.compute(32, "cvt.rn." + std::string(of.floating) + ".f32", {result}), 16);
}

[[nodiscard]] inline std::string sign_bit(const ir_type& of) { return literal(mask_of(of.bits - 1) + 1); }

/// PTX's `neg` may change a NaN, and LLVM also uses fneg on bits that are no number.
[[nodiscard]] inline std::string negated(ptx_writer& out, const std::string& given, const ir_type& of) {
  return out.apply("xor.b", of.bits, {given, sign_bit(of)});
}

[[nodiscard]] inline std::string fused(ptx_writer& out, const ir_type& of, const std::string& left,
                                       const std::string& right, const std::string& addend) {
  return out.wrapped(out.compute(of.bits, "fma.rn." + std::string(of.floating), {left, right, addend}), of.bits);
}

/// As AMD's code generator does, this fuses a product that has one use with a sum in the same block.
[[nodiscard]] inline value add_floats(function_writer& out, const value& left, const value& right, bool subtracts,
                                      bool contracts) {
  const ir_type& of = left.type->element();
  const auto is_product = [&](const value& each) {
    return contracts && each.origin != nullptr && each.origin->uses == 1 && each.origin->block == out.block;
  };
  absorbable* const product = is_product(left) ? left.origin : is_product(right) ? right.origin : nullptr;
  if (product != nullptr) out.absorb(*product);
  return for_each_element(*left.type, [&](std::size_t index) {
    if (product == nullptr)
      return compute_float(out, subtracts ? "sub.rn.#" : "add.rn.#", of, {left.parts[index], right.parts[index]});
    const auto term = [&](const std::string& each) { return subtracts ? negated(out, each, of) : each; };
    return product == left.origin
               ? fused(out, of, product->left[index], product->right[index], term(right.parts[index]))
               : fused(out, of, term(product->left[index]), product->right[index], left.parts[index]);
  });
}

[[nodiscard]] inline value multiply_floats(function_writer& out, const value& left, const value& right,
                                           bool contracts) {
  absorbable& origin = out.origin_of_result();
  value made = for_each_element(*left.type, [&](std::size_t index) {
    if (left.bits() != 16) origin.positions.push_back(out.text.size());
    return compute_float(out, "mul.rn.#", left.type->element(), {left.parts[index], right.parts[index]});
  });
  origin.left = left.parts;
  origin.right = right.parts;
  origin.block = out.block;
  if (contracts) made.origin = &origin;
  return made;
}

/// `relation` is one of fcmp's, such as "olt".
[[nodiscard]] inline std::string compare_floats(ptx_writer& out, std::string_view relation, const std::string& left,
                                                const std::string& right, const ir_type& of) {
  if (relation == "true" || relation == "false") return relation == "true" ? "1" : "0";
  const std::string how = relation == "ord"   ? "num"
                          : relation == "uno" ? "nan"
                                              : std::string(relation.substr(1)) + (relation[0] == 'u' ? "u" : "");
  return compute_float(out, "setp." + how + ".#", of, {left, right}, 1);
}

/// The intrinsics that are one instruction. A # stands for the type.
inline constexpr struct {
  std::string_view name;
  const char* opcode;
} float_instructions[] = {{"sqrt", "sqrt.rn.#"},
                          {"floor", "cvt.rmi.#.#"},
                          {"ceil", "cvt.rpi.#.#"},
                          {"trunc", "cvt.rzi.#.#"},
                          {"rint", "cvt.rni.#.#"},
                          {"nearbyint", "cvt.rni.#.#"},
                          {"roundeven", "cvt.rni.#.#"},
                          {"minnum", "min.#"},
                          {"maxnum", "max.#"},
                          {"minimumnum", "min.#"},
                          {"maximumnum", "max.#"},
                          {"minimum", "amdgcn.minimum.#"},
                          {"maximum", "amdgcn.maximum.#"},
                          {"round", "amdgcn.round.#"},
                          {"exp2", "ex2.approx.#"},
                          {"log2", "lg2.approx.#"},
                          {"sin", "sin.approx.#"},
                          {"cos", "cos.approx.#"},
                          {"exp", "amdgcn.exp.#"},
                          {"exp10", "amdgcn.exp10.#"},
                          {"log", "amdgcn.log.#"},
                          {"log10", "amdgcn.log10.#"},
                          {"amdgcn.rcp", "rcp.rn.#"},
                          {"amdgcn.rsq", "rsqrt.approx.#"},
                          {"amdgcn.sqrt", "sqrt.rn.#"},
                          {"amdgcn.exp2", "ex2.approx.#"},
                          {"amdgcn.log", "lg2.approx.#"},
                          {"amdgcn.sin", "amdgcn.sin.#"},
                          {"amdgcn.cos", "amdgcn.cos.#"},
                          {"amdgcn.fract", "amdgcn.fract.#"},
                          {"amdgcn.fmed3", "amdgcn.median.#"},
                          {"amdgcn.frexp.mant", "amdgcn.mantissa.#"}};

/// One element of an intrinsic whose first operand has this type. Empty if it is none of those on floats.
[[nodiscard]] inline std::string float_intrinsic(ptx_writer& out, std::string_view name, const operand_list& given,
                                                 const ir_type& of, unsigned last_bits) {
  for (const auto& each : float_instructions) {
    if (each.name == name) return compute_float(out, each.opcode, of, given);
  }
  const auto magnitude = [&] { return out.apply("and.b", of.bits, {given[0], literal(mask_of(of.bits - 1))}); };
  const auto with_integer = [&](const char* opcode, unsigned result_bits, bool is_signed) {
    return out.compute(result_bits, opcode + std::string(of.floating),
                       {given[0], out.resized(given.at(1), last_bits, 32, is_signed)});
  };
  if (name == "fma" || name == "fmuladd") return fused(out, of, given[0], given.at(1), given.at(2));
  if (name == "canonicalize" || name == "arithmetic.fence") return given[0];
  if (name == "fabs") return magnitude();
  if (name == "copysign")
    return out.apply("or.b", of.bits, {magnitude(), out.apply("and.b", of.bits, {given.at(1), sign_bit(of)})});
  if (name == "ldexp" || name == "amdgcn.ldexp")
    return out.wrapped(with_integer("amdgcn.ldexp.", of.bits, true), of.bits);
  if (name == "is.fpclass" || name == "amdgcn.class") return with_integer("amdgcn.class.", 1, false);
  return name == "amdgcn.trig.preop" ? with_integer("amdgcn.trig_preop.", 64, false) : "";
}

}  // namespace ktest::detail::sim::amdgcn
