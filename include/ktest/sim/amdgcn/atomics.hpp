// The instructions that may have a memory order and a scope: loads, stores, atomics and fences.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <ktest/sim/amdgcn/memory.hpp>

namespace ktest::detail::sim::amdgcn {

/// PTX has no scope below the thread block.
[[nodiscard]] inline const char* take_scope(ir_reader& text) {
  if (!text.accept("syncscope")) return ".sys";
  text.expect('(');
  const std::string name = unquoted(text.take());
  text.expect(')');
  return name == "one-as" ? ".sys" : support::starts_with(name, "agent") ? ".gpu" : ".cta";
}

[[nodiscard]] inline std::string take_order(ir_reader& text) {
  const std::string scope = take_scope(text);
  const std::string_view order = text.take();
  if (order == "seq_cst") return ".sc" + scope;
  return (order == "monotonic" || order == "unordered" ? ".relaxed" : "." + std::string(order)) + scope;
}

/// load and store.
[[nodiscard]] inline value translate_access(function_writer& out, std::string_view opcode, ir_reader& text) {
  const bool is_atomic = text.accept("atomic");
  const bool is_volatile = text.accept("volatile");
  const std::uint64_t alignment = alignment_in(text.rest());
  const value given = opcode == "store" ? out.take_typed(text) : value{&out.types.take(text)};
  text.accept(',');
  memory_operand place = memory_at(out, out.take_typed(text), alignment);
  if (place.space != address_space::local) place.order = is_atomic ? take_order(text) : is_volatile ? ".volatile" : "";
  if (opcode == "load") return load(out, *given.type, place);
  store(out, given, place);
  return {};
}

/// `name` is one of atomicrmw's operations.
[[nodiscard]] inline value update_atomically(function_writer& out, std::string_view name, const memory_operand& place,
                                             const value& given) {
  static constexpr std::pair<std::string_view, const char*> operations[] = {
      {"xchg", ".exch.b"},     {"add", ".add.u"},       {"sub", ".add.u"}, {"and", ".and.b"},
      {"or", ".or.b"},         {"xor", ".xor.b"},       {"max", ".max.s"}, {"min", ".min.s"},
      {"umax", ".max.u"},      {"umin", ".min.u"},      {"fadd", ".add."}, {"fsub", ".add."},
      {"uinc_wrap", ".inc.u"}, {"udec_wrap", ".dec.u"}, {"fmax", ".max."}, {"fmin", ".min."}};
  const ir_type& of = given.type->element();
  const auto bits = static_cast<unsigned>(of.bits * given.parts.size());
  for (const auto& [known, opcode] : operations) {
    if (known != name || bits < 16 || bits > 64) continue;
    std::string operand = out.extract(given.fields(), 0, bits);
    if (name == "sub") operand = compute_integer(out, "sub", "0", operand, bits);
    if (name == "fsub") operand = negated(out, given.only(), of);
    const std::string type =
        name[0] != 'f' ? literal(bits) : std::string(of.floating) + (given.parts.size() > 1 ? "x2" : "");
    const std::string old = out.compute(bits, place.opcode("atom") + opcode + type, {place.at(0), operand});
    return out.from_fields(*given.type, {{old, 0, bits}});
  }
  throw untranslatable("atomicrmw " + std::string(name) + " on " + literal(bits) + " bits");
}

[[nodiscard]] inline value translate_atomic(function_writer& out, std::string_view /*opcode*/, ir_reader& text) {
  text.accept("volatile");
  const std::string_view name = text.take();
  memory_operand place = memory_at(out, out.take_typed(text), 1);
  const value given = out.take_typed(text);
  place.order = take_order(text);
  return update_atomically(out, name, place, given);
}

[[nodiscard]] inline value translate_compare_and_swap(function_writer& out, std::string_view /*opcode*/,
                                                      ir_reader& text) {
  memory_operand place = memory_at(out, out.take_typed(text), 1);
  const value expected = out.take_typed(text);
  const value given = out.take_typed(text);
  place.order = take_order(text);
  const unsigned bits = given.bits();
  const std::string old =
      out.compute(bits, place.opcode("atom") + ".cas.b" + literal(bits), {place.at(0), expected.only(), given.only()});
  return {&out.types.structure({given.type, &out.types.integer(1)}),
          {old, compare_integers(out, "eq", old, expected.only(), bits)}};
}

/// A fence of any scope orders the accesses of the whole wave.
[[nodiscard]] inline value translate_fence(function_writer& out, std::string_view /*opcode*/, ir_reader& text) {
  if (support::contains(text.rest(), "\"singlethread")) return {};
  out.emit("amdgcn.wave_barrier");
  if (support::contains(text.rest(), "\"wavefront")) return {};
  const std::string order = take_order(text);
  out.emit("fence" + order);
  if (!support::starts_with(order, ".release")) out.emit("amdgcn.wave_barrier");
  return {};
}

}  // namespace ktest::detail::sim::amdgcn
