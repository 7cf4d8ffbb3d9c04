// AMD's own intrinsics, and its inline assembly. Those that PTX lacks become the instruction `amdgcn`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <ktest/sim/amdgcn/atomics.hpp>
#include <ktest/sim/amdgcn/hidden_arguments.hpp>
#include <ktest/sim/amdgcn/llvm_intrinsics.hpp>

namespace ktest::detail::sim::amdgcn {

[[nodiscard]] inline value read_special(const ir_call& call, const std::string& name, unsigned bits = 32) {
  return call.returning(call.out.apply("mov.u", bits, {name}), bits);
}

[[nodiscard]] inline value ballot(const ir_call& call, const std::string& vote, std::int64_t first_lane = 0) {
  return call.out.from_fields(call.result, {{call.out.compute(64, "amdgcn.ballot", {vote}), 0, 64}}, first_lane);
}

/// amdgcn.icmp and amdgcn.fcmp, which take LLVM's number of a relation.
[[nodiscard]] inline value compare_in_wave(const ir_call& call) {
  constexpr std::string_view of_floats[] = {"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
                                            "uno",   "ueq", "ugt", "uge", "ult", "ule", "une", "true"};
  constexpr std::string_view of_integers[] = {"eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"};
  const std::uint64_t relation = call[2].constant();
  if (relation < std::size(of_floats))
    return ballot(call, compare_floats(call.out, of_floats[relation], call.operand(0), call.operand(1), *call[0].type));
  if (relation - 32 >= std::size(of_integers))
    throw untranslatable("the relation " + literal(relation) + " of " + call.name);
  return ballot(
      call, compare_integers(call.out, of_integers[relation - 32], call.operand(0), call.operand(1), call[0].bits()));
}

[[nodiscard]] inline value read_register(const ir_call& call) {
  const std::string& name = call.operand(0);
  if (!support::contains(name, "\"exec")) throw untranslatable("the register " + unquoted(token_after(name, "{")));
  return ballot(call, "1", support::contains(name, "exec_hi") ? 32 : 0);
}

/// mbcnt: how many bits of a mask belong to lower lanes.
[[nodiscard]] inline std::string count_lower_lanes(ptx_writer& out, bool is_high, const std::string& mask,
                                                   const std::string& base) {
  std::string lower = out.compute(32, is_high ? "amdgcn.lower_lanes.hi" : "amdgcn.lower_lanes.lo", {});
  if (mask != literal(mask_of(32))) lower = out.compute(32, "and.b32", {lower, mask});
  return out.compute(32, "add.u32", {out.compute(32, "popc.b32", {lower}), base});
}

[[nodiscard]] inline std::string lane_in_wave(ptx_writer& out) {
  return count_lower_lanes(out, true, literal(mask_of(32)), count_lower_lanes(out, false, literal(mask_of(32)), "0"));
}

/// Moves a value between lanes, 32 bits at a time. `controls` are the arguments that say how.
[[nodiscard]] inline value permute(const ir_call& call, const char* kind, const value& moved,
                                   const std::string& selector, const value* old = nullptr,
                                   std::size_t first_control = SIZE_MAX) {
  function_writer& out = call.out;
  std::string controls;
  for (std::size_t index = first_control; index < call.arguments.size(); ++index)
    controls += ", " + out.resized(call.operand(index), call[index].bits(), 32);
  std::vector<bit_field> words;
  for (std::int64_t first = 0; first < static_cast<std::int64_t>(8 * moved.type->size); first += 32) {
    const std::string kept = old != nullptr ? out.extract(old->fields(), first, 32) : "0";
    words.push_back({out.compute(32, std::string("amdgcn.") + kind,
                                 {out.extract(moved.fields(), first, 32), selector, kept + controls}),
                     first, 32});
  }
  return out.from_fields(call.result, words);
}

/// The lanes that mov_dpp disables have no defined result.
[[nodiscard]] inline value move_by_dpp(const ir_call& call) {
  const value old = for_each_element(call.result, [&](std::size_t) { return call.out.undefined(call[0].bits()); });
  return permute(call, "dpp", call[0], "0", &old, 1);
}

[[nodiscard]] inline value write_lane(const ir_call& call) {
  const std::string lane = call.out.compute(32, "and.b32", {call.operand(1), literal(call.out.wave_size - 1)});
  const std::string is_chosen = compare_integers(call.out, "eq", lane_in_wave(call.out), lane, 32);
  return for_each_element(call.result, [&](std::size_t index) {
    return call.out.select(is_chosen, call[0].parts[index], call[2].parts[index], call[0].bits());
  });
}

[[nodiscard]] inline value extract_field(const ir_call& call) {
  const unsigned bits = call.result.bits;
  const auto count = [&](std::size_t index) {
    return call.out.compute(32, "and.b32", {call.operand(index), literal(bits - 1)});
  };
  return {
      &call.result,
      {call.out.apply(call.name == "amdgcn.ubfe" ? "bfe.u" : "bfe.s", bits, {call.operand(0), count(1), count(2)})}};
}

[[nodiscard]] inline value on_words(const ir_call& call, const char* opcode, std::size_t count) {
  operand_list words;
  for (std::size_t index = 0; index < count; ++index) words.push_back(call.out.extract(call[index].fields(), 0, 32));
  return call.returning(call.out.compute(32, opcode, {support::join(words, ", ")}), 32);
}

[[nodiscard]] inline value dot_product(const ir_call& call) {
  if (call[3].constant() != 0) throw untranslatable("llvm." + call.name + " with clamping");
  if (call.name != "amdgcn.fdot2")
    return on_words(call, call.name == "amdgcn.sdot4" ? "dp4a.s32.s32" : "dp4a.u32.u32", 3);
  std::string sum = call.operand(2);
  for (std::size_t index = 0; index < 2; ++index) {
    const auto factor = [&](std::size_t which) {
      return call.out.compute(32, "cvt.f32.f16", {call[which].parts.at(index)});
    };
    sum = fused(call.out, call.result, factor(0), factor(1), sum);
  }
  return {&call.result, {sum}};
}

[[nodiscard]] inline value pack_halves(const ir_call& call) {
  return for_each_element(call.result, [&](std::size_t index) {
    return call.out.wrapped(call.out.compute(32, "cvt.rz.f16.f32", {call.operand(index)}), 16);
  });
}

/// The atomics that had no form of atomicrmw when the code was compiled. They are relaxed, in the whole device.
[[nodiscard]] inline value update_by_intrinsic(const ir_call& call) {
  memory_operand place = memory_at(call.out, call[0], 1);
  place.order = ".relaxed.gpu";
  return update_atomically(call.out,
                           support::ends_with(call.name, "inc")   ? "uinc_wrap"
                           : support::ends_with(call.name, "dec") ? "udec_wrap"
                                                                  : call.name.substr(call.name.size() - 4),
                           place, call[1]);
}

/// What a launch tells its kernel. See `hidden_arguments`.
[[nodiscard]] inline value hidden_address(const ir_call& call, std::size_t offset) {
  return {&call.result, {call.out.compute(64, "amdgcn.hidden_arguments", {literal(offset)})}};
}

// clang-format off
inline constexpr intrinsic amd_intrinsics[] = {
    {" amdgcn.workitem.id.x amdgcn.workitem.id.y amdgcn.workitem.id.z ",
     [](const ir_call& call) { return read_special(call, std::string("%tid.") + call.name.back()); }},
    {" amdgcn.workgroup.id.x amdgcn.workgroup.id.y amdgcn.workgroup.id.z ",
     [](const ir_call& call) { return read_special(call, std::string("%ctaid.") + call.name.back()); }},
    {" amdgcn.dispatch.id ", [](const ir_call& call) { return read_special(call, "%gridid", 64); }},
    {" amdgcn.dispatch.ptr ", [](const ir_call& call) { return hidden_address(call, 0); }},
    {" amdgcn.implicitarg.ptr ",
     [](const ir_call& call) { return hidden_address(call, offsetof(hidden_arguments, implicit)); }},
    {" amdgcn.s.memtime amdgcn.s.memrealtime readcyclecounter readsteadycounter ",
     [](const ir_call& call) { return read_special(call, "%clock64", 64); }},
    {" amdgcn.wavefrontsize ", [](const ir_call& call) { return call.returning(literal(call.out.wave_size), 32); }},
    {" amdgcn.is.shared ", [](const ir_call& call) {
       return call.returning(call.out.compute(1, "isspacep.shared", {call.operand(0)}), 1); }},
    {" amdgcn.is.private ", [](const ir_call& call) {
       return call.returning(call.out.compute(1, "isspacep.local", {call.operand(0)}), 1); }},

    {" amdgcn.s.barrier ", [](const ir_call& call) { return call.out.emit("bar.sync 0"), value{}; }},
    {" amdgcn.wave.barrier amdgcn.s.waitcnt ",
     [](const ir_call& call) { return call.out.emit("amdgcn.wave_barrier"), value{}; }},
    {" amdgcn.s.sleep ", [](const ir_call& call) {
       return call.out.emit("nanosleep.u32", {literal(64 * call[0].constant())}), value{}; }},
    {" amdgcn.endpgm ", [](const ir_call& call) { return call.out.emit("amdgcn.endpgm"), value{}; }},
    {" amdgcn.sched.barrier amdgcn.sched.group.barrier amdgcn.iglp.opt amdgcn.s.setprio amdgcn.s.nop ", ignore},

    {" amdgcn.ballot ", [](const ir_call& call) { return ballot(call, call.operand(0)); }},
    {" amdgcn.icmp amdgcn.fcmp ", compare_in_wave},
    {" read_register ", read_register},
    {" amdgcn.mbcnt.lo amdgcn.mbcnt.hi ", [](const ir_call& call) {
       return call.returning(count_lower_lanes(call.out, call.name.back() == 'i', call.operand(0), call.operand(1)), 32); }},
    {" amdgcn.ds.bpermute ", [](const ir_call& call) { return permute(call, "bpermute", call[1], call.operand(0)); }},
    {" amdgcn.ds.permute ", [](const ir_call& call) { return permute(call, "permute", call[1], call.operand(0)); }},
    {" amdgcn.ds.swizzle ", [](const ir_call& call) { return permute(call, "swizzle", call[0], "0", nullptr, 1); }},
    {" amdgcn.readlane ", [](const ir_call& call) { return permute(call, "readlane", call[0], call.operand(1)); }},
    {" amdgcn.readfirstlane ", [](const ir_call& call) { return permute(call, "readfirstlane", call[0], "0"); }},
    {" amdgcn.writelane ", write_lane},
    {" amdgcn.update.dpp ", [](const ir_call& call) { return permute(call, "dpp", call[1], "0", &call[0], 2); }},
    {" amdgcn.mov.dpp ", move_by_dpp},
    {" amdgcn.mov.dpp8 ", [](const ir_call& call) { return permute(call, "dpp8", call[0], call.operand(1)); }},
    {" amdgcn.permlane16 ",
     [](const ir_call& call) { return permute(call, "permlane16", call[1], call.operand(2), &call[0], 3); }},
    {" amdgcn.permlanex16 ",
     [](const ir_call& call) { return permute(call, "permlanex16", call[1], call.operand(2), &call[0], 3); }},

    {" amdgcn.ubfe amdgcn.sbfe ", extract_field},
    {" amdgcn.perm ", [](const ir_call& call) { return on_words(call, "amdgcn.select_bytes", 3); }},
    {" amdgcn.alignbyte ", [](const ir_call& call) {
       const std::string count = call.out.compute(32, "shl.b32", {call.operand(2), "3"});
       return call.returning(funnel_shift(call.out, false, {call.operand(0), call.operand(1), count}, 32), 32); }},
    {" amdgcn.mul.u24 ", [](const ir_call& call) { return on_words(call, "mul24.lo.u32", 2); }},
    {" amdgcn.mul.i24 ", [](const ir_call& call) { return on_words(call, "mul24.lo.s32", 2); }},
    {" amdgcn.sdot4 amdgcn.udot4 amdgcn.fdot2 ", dot_product},
    {" amdgcn.cvt.pkrtz ", pack_halves},
    {" amdgcn.frexp.exp ", [](const ir_call& call) { return value{&call.result, {exponent_of(call, call.result.bits)}}; }},
    {" amdgcn.atomic.inc amdgcn.atomic.dec amdgcn.ds.fadd amdgcn.ds.fmin amdgcn.ds.fmax amdgcn.global.atomic.fadd "
     "amdgcn.global.atomic.fmin amdgcn.global.atomic.fmax amdgcn.flat.atomic.fadd amdgcn.flat.atomic.fmin "
     "amdgcn.flat.atomic.fmax ", update_by_intrinsic},
};
// clang-format on

/// Only assembly with no instruction is known, which libraries use to hide a value from the optimiser; and the end of a
/// wave, with which ktest stops after a failed requirement.
[[nodiscard]] inline value translate_assembly(const ir_call& call, const std::string& text,
                                              const std::string& constraints) {
  std::string code;
  for (const std::string_view line : support::lines(text)) {
    const std::string_view statement = support::trim(line.substr(0, line.find(';')));
    if (!statement.empty()) code.append(code.empty() ? "" : "; ").append(statement);
  }
  if (code == "s_endpgm") return call.out.emit("amdgcn.endpgm"), value{};
  if (code.empty() && call.result.size == 0) return {};
  if (code.empty() && call.arguments.size() == 1 && support::contains(constraints, ",0")) return pass_on(call);
  throw untranslatable("the inline assembly '" + code + "'");
}

}  // namespace ktest::detail::sim::amdgcn
