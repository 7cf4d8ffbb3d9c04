// LLVM's casts, and the instructions that take vectors and structures apart.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <ktest/sim/amdgcn/floats.hpp>
#include <ktest/sim/amdgcn/integers.hpp>

namespace ktest::detail::sim::amdgcn {

/// A null pointer into shared or local memory has all bits set.
[[nodiscard]] inline std::string cast_address(ptx_writer& out, const std::string& address, address_space from,
                                              address_space to) {
  if (is_short(from) == is_short(to)) return address;
  const std::string short_null = literal(mask_of(32));
  if (address == (is_short(from) ? short_null : "0")) return is_short(from) ? "0" : short_null;
  if (is_short(to))
    return out.select(compare_integers(out, "eq", address, "0", 64), short_null, out.resized(address, 64, 32), 32);
  const char* const opcode = from == address_space::shared ? "cvta.shared.u64" : "cvta.local.u64";
  if (address[0] != '%') return out.compute(64, opcode, {address});
  return out.select(compare_integers(out, "eq", address, short_null, 32), "0",
                    out.compute(64, opcode, {out.resized(address, 32, 64)}), 64);
}

[[nodiscard]] inline std::string convert_float(ptx_writer& out, const std::string& given, const ir_type& from,
                                               const ir_type& to) {
  const std::string types = std::string(to.floating) + "." + from.floating;
  return out.wrapped(out.compute(to.bits, (to.bits < from.bits ? "cvt.rn." : "cvt.") + types, {given}), to.bits);
}

[[nodiscard]] inline std::string convert(ptx_writer& out, std::string_view opcode, const std::string& given,
                                         const ir_type& from, const ir_type& to) {
  if (opcode == "addrspacecast") return cast_address(out, given, from.space, to.space);
  if (opcode == "fpext" || opcode == "fptrunc") return convert_float(out, given, from, to);
  const bool is_signed = is_among(opcode, " sext sitofp fptosi ");
  const char* const sign = is_signed ? ".s" : ".u";
  if (from.floating != nullptr) {
    const unsigned bits = std::max(register_bits(to.bits), 32U);
    return out.resized(compute_float(out, sized(std::string("cvt.rzi") + sign, bits) + ".#", from, {given}, bits), bits,
                       to.bits);
  }
  if (to.floating == nullptr) return out.resized(given, from.bits, to.bits, is_signed);
  const unsigned bits = std::max(register_bits(from.bits), 32U);
  const std::string whole = out.resized(given, from.bits, bits, is_signed);
  return out.wrapped(out.compute(to.bits, sized("cvt.rn." + std::string(to.floating) + sign, bits), {whole}), to.bits);
}

[[nodiscard]] inline value translate_cast(function_writer& out, std::string_view opcode, ir_reader& text) {
  const value given = out.take_typed(text);
  const ir_type& to = out.types.take(text);
  const bool is_long = given.type->is_long_integer() || to.is_long_integer();
  if (opcode == "bitcast" || (is_long && (opcode == "trunc" || opcode == "zext")))
    return out.from_fields(to, given.fields());
  if (is_long && opcode == "sext") return out.from_fields(to, fields_with_sign(out, given, to.bits));
  if (is_long || given.bits() > 64) throw untranslatable(std::string(opcode) + " with an integer of more than 64 bits");
  return for_each_element(to, [&](std::size_t index) {
    return convert(out, opcode, given.parts[index], given.type->element(), to.element());
  });
}

/// extractvalue and insertvalue.
[[nodiscard]] inline value translate_member(function_writer& out, std::string_view opcode, ir_reader& text) {
  value whole = out.take_typed(text);
  const value inserted = opcode == "insertvalue" ? out.take_typed(text) : value{};
  const ir_type* member = whole.type;
  auto first = whole.parts.begin();
  for (; is_digit(text.first()); text.accept(',')) {
    const std::uint64_t index = text.take_number();
    first += static_cast<std::ptrdiff_t>(member->first_scalar_of(index));
    member = &member->member(index);
  }
  if (inserted.type == nullptr) return {member, {first, first + static_cast<std::ptrdiff_t>(member->scalars().size())}};
  std::copy(inserted.parts.begin(), inserted.parts.end(), first);
  return {whole.type, whole.parts};
}

/// extractelement and insertelement.
[[nodiscard]] inline value translate_element(function_writer& out, std::string_view opcode, ir_reader& text) {
  const value whole = out.take_typed(text);
  const value inserted = opcode == "insertelement" ? out.take_typed(text) : value{};
  const value chosen = out.take_typed(text);
  const auto is_chosen = [&](std::size_t index) -> std::string {
    if (const auto known = literal_in(chosen.only())) return *known == index ? "1" : "0";
    return compare_integers(out, "eq", chosen.only(), literal(index), chosen.bits());
  };
  if (inserted.type != nullptr) {
    return for_each_element(*whole.type, [&](std::size_t index) {
      return out.select(is_chosen(index), inserted.only(), whole.parts[index], whole.bits());
    });
  }
  return for_each_element(whole.type->element(), [&](std::size_t /*only*/) {
    std::string result = whole.parts.front();
    for (std::size_t index = 1; index < whole.parts.size(); ++index)
      result = out.select(is_chosen(index), whole.parts[index], result, whole.bits());
    return result;
  });
}

[[nodiscard]] inline value translate_shuffle(function_writer& out, std::string_view /*opcode*/, ir_reader& text) {
  value both = out.take_typed(text);
  for (const std::string& each : out.take_typed(text).parts) both.parts.push_back(each);
  const value mask = out.take_typed(text);
  return for_each_element(out.types.vector(both.type->element(), mask.parts.size()),
                          [&](std::size_t index) { return both.parts.at(literal_in(mask.parts[index]).value_or(0)); });
}

}  // namespace ktest::detail::sim::amdgcn
