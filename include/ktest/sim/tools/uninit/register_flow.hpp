// Propagates taint from register to register, bit by bit, and reports the uses of undefined values.
//
// This runs before each instruction of a call that has a tainted register.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <ktest/sim/tools/uninit/launch_taint.hpp>

namespace ktest::detail::sim::tools::uninit {

/// Reports the use and clears the taint, so that one bug gives one finding.
__attribute__((noinline)) inline void use_operand(launch_taint& state, const step& now, const operand& used,
                                                  lane_mask lanes, value_use how) {
  register_taint& taints = state.registers(now);
  for (const int lane : lanes_of{taints.lanes(used) & lanes}) {
    const taint found = taints.get(used, lane);
    if (found.bits == 0) continue;
    state.report_use(now, lane, found.from, how);
    taints.clear(used, lane_bit[lane]);
  }
}

/// The first taint among the sources from operand `first` on. A computed one takes precedence.
[[nodiscard]] __attribute__((noinline)) inline taint first_taint(launch_taint& state, const step& now, int first,
                                                                 int lane) {
  taint found{};
  for (int index = first; index < now.instruction->operand_count; ++index) {
    const taint next = now.instruction->operands[index].is_written ? taint{} : state.get(now, index, lane);
    if (next.bits != 0 && (found.bits == 0 || next.from.is_computed > found.from.is_computed)) found = next;
  }
  return found;
}

/// Moving, packing or masking whole bytes still counts as a plain copy.
[[nodiscard]] inline taint moved(std::uint64_t bits, origin from) {
  if ((bits & 0x0101010101010101) * 0xFF != bits) from.is_computed = 1;
  return {bits, from};
}

/// For a result that is neither a copy nor a sum. It is a new unknown, which its source does not cancel.
[[nodiscard]] inline origin reweighted(const launch_taint& state, origin from) {
  if (from.record != state.unset_record) return from;
  unset_value value = unset_value::of(from);
  value.weight = unset_value::weight_of(value.weight);
  from.place = value.place() & 0xFFFFFFFFFFFF;
  return from;
}

/// Runs the instruction's own handler on the taint bits, so that they move as the data bits do.
__attribute__((noinline)) inline void rearrange_taint(launch_taint& state, const step& now, lane_mask lanes) {
  constexpr int most_operands = 16;
  alignas(cache_line) std::uint64_t cells[most_operands][warp_size];
  operand operands[most_operands];
  instruction on_taint = *now.instruction;
  on_taint.operands = operands;
  step shadow{{reinterpret_cast<std::byte*>(cells), nullptr}, &on_taint, lanes, now.warp};
  for (int index = 0; index < on_taint.operand_count; ++index) {
    const operand& real = now.instruction->operands[index];
    operands[index] = {static_cast<std::uint32_t>(sizeof cells[0]) * static_cast<unsigned>(index), bank::registers,
                       real.size};
    std::memset(cells[index], 0, sizeof cells[0]);
    for (const int lane : lanes_of{real.is_written ? 0 : lanes}) {
      const bool is_selector = index >= on_taint.data.first_selector;
      shadow.set_any(index, lane, is_selector ? now.get_any(index, lane) : state.get(now, index, lane).bits);
    }
  }
  on_taint.run(shadow);
  for (const int lane : lanes_of{lanes}) {
    origin from = first_taint(state, now, 0, lane).from;
    if (on_taint.data.first_selector < on_taint.operand_count) from = reweighted(state, from);
    for (int index = 0; index < on_taint.operand_count; ++index) {
      const operand& real = now.instruction->operands[index];
      const std::uint64_t bits = real.is_written ? shadow.get_any(index, lane) : 0;
      if (real.is_written)
        state.set(now, index, lane, moved(bits & bits_of_bytes(real.bytes != 0 ? real.bytes : 8), from));
    }
  }
}

/// The taint of an integer sum or difference, in which unset variables may cancel.
[[nodiscard]] inline taint taint_of_sum(launch_taint& state, const step& now, int lane, origin from) {
  const taint terms[] = {state.get(now, 1, lane), state.get(now, 2, lane)};
  const std::uint64_t in_any = terms[0].bits | terms[1].bits;
  const std::uint64_t bits = in_any | (0 - in_any);
  unset_value sum = unset_value::of(from);
  sum.weight = 0;
  for (const taint& each : terms) {
    if (each.bits == 0) continue;
    if (each.from.record != state.unset_record) return {bits, computed_from(each.from).from};
    const bool is_negated = &each != terms && now.instruction->data.kind == dependence::subtracts;
    sum.weight += is_negated ? 0 - unset_value::of(each.from).weight : unset_value::of(each.from).weight;
  }
  if ((sum.weight & unset_value::weight_mask) == 0) return {};
  return {bits, computed_from(origin::of(state.unset_record, sum.place())).from};
}

/// The tainted bits of a result that holds two numbers. `in_any` has those of all sources.
[[nodiscard]] inline std::uint64_t taint_of_pair(launch_taint& state, const step& now, int lane, std::uint64_t in_any) {
  const auto half_bits = static_cast<unsigned>(4 * ptx::size_of(now.mode().type));
  const std::uint64_t lower = (std::uint64_t{1} << half_bits) - 1;
  const std::uint64_t upper = lower << half_bits;
  const bool packs = now.instruction->data.kind == dependence::packs_pair;
  const std::uint64_t in_upper = packs ? state.get(now, 1, lane).bits : in_any & upper;
  const std::uint64_t in_lower = packs ? state.get(now, 2, lane).bits : in_any & lower;
  return (in_upper != 0 ? upper : 0) | (in_lower != 0 ? lower : 0);
}

/// The taint of one lane's result. A defined 0 decides a bit of an `and`, and a defined 1 a bit of an `or`.
[[nodiscard]] inline taint taint_of_result(launch_taint& state, const step& now, int lane, origin from) {
  const dependence how = now.instruction->data.kind;
  if (how == dependence::selects) return state.get(now, now.get<bool>(3, lane) ? 1 : 2, lane);
  const bool is_sum = how == dependence::adds || how == dependence::subtracts;
  if (is_sum && from.record == state.unset_record) return taint_of_sum(state, now, lane, from);
  from = reweighted(state, from);
  std::uint64_t in_any = 0;
  for (int index = 1; index < now.instruction->operand_count; ++index) in_any |= state.get(now, index, lane).bits;
  if (how == dependence::pairwise || how == dependence::packs_pair)
    return {taint_of_pair(state, now, lane, in_any), computed_from(from).from};
  if (how != dependence::bitwise_and && how != dependence::bitwise_or) {
    const std::uint64_t bits = is_sum || how == dependence::carries ? in_any | (0 - in_any)
                               : how == dependence::bitwise_xor     ? in_any
                                                                    : ~0ULL;
    return {bits, computed_from(from).from};
  }
  const auto undecided = [&](int index) {
    const bool is_predicate = now.instruction->operands[index].size == width::predicate;
    const std::uint64_t value = is_predicate ? std::uint64_t{now.get<bool>(index, lane)} : now.get_any(index, lane);
    return state.get(now, index, lane).bits | (how == dependence::bitwise_and ? value : ~value);
  };
  return moved(in_any & undecided(1) & undecided(2), from);
}

/// Sets the taint of the results, for lanes that may have a tainted source from operand `first` on.
inline void compute_taint(launch_taint& state, const step& now, lane_mask lanes, int first) {
  const data_flow& rule = now.instruction->data;
  lane_mask rearranged = 0;
  for (const int lane : lanes_of{lanes}) {
    const taint source = first_taint(state, now, first, lane);
    const taint selector = source.bits != 0 ? first_taint(state, now, rule.first_selector, lane) : taint{};
    if (selector.bits != 0) {
      state.set_results(now, lane, computed_from(selector.from));
    } else if (source.bits != 0 && rule.kind == dependence::rearranges) {
      rearranged |= lane_bit[lane];
    } else {
      state.set_results(now, lane, source.bits != 0 ? taint_of_result(state, now, lane, source.from) : taint{});
    }
  }
  if (rearranged != 0) rearrange_taint(state, now, rearranged);
}

/// Saves the taint of the values that lanes pass to a warp-level sync or to bar.red, until that is complete.
inline void save_sync_values(launch_taint& state, const step& now) {
  const bool is_barrier = now.instruction->control == control_flow::barrier;
  const int value = is_barrier ? 2 : 1;
  if (value >= now.instruction->operand_count) return;
  for (const int lane : lanes_of{state.registers(now).lanes(now.instruction->operands[value]) & now.active}) {
    const taint given = state.get(now, value, lane);
    if (given.bits == 0) continue;
    if (is_barrier) {
      state.blocks[now.warp->block->slot].votes[barrier_id(now, lane) % 16] = given;
    } else {
      state.of(*now.warp).sync_values[lane] = given;
      state.of(*now.warp).tainted_arrivals |= lane_bit[lane];
    }
  }
}

/// How the instruction uses an operand, if that operand must be defined.
[[nodiscard]] inline value_use use_of(const instruction& at, int index) {
  if (index < 16 && (at.data.addresses >> index & 1) != 0) return value_use::address;
  if (at.data.kind >= dependence::consumes) return value_use::atomic_or_copy;
  switch (at.control) {
    case control_flow::indexed_branch: return value_use::condition;
    case control_flow::call: return value_use::address;
    case control_flow::warp_sync: return index == 0 ? value_use::mask : value_use::none;
    case control_flow::barrier: return index < 2 ? value_use::mask : value_use::none;
    default: return value_use::none;
  }
}

__attribute__((noinline)) inline void follow_operands(launch_taint& state, const step& now) {
  const instruction& at = *now.instruction;
  register_taint& taints = state.registers(now);
  const bool syncs = at.control == control_flow::warp_sync || at.control == control_flow::barrier;
  const int first_source = at.control == control_flow::barrier ? at.operand_count : syncs ? 2 : 0;
  lane_mask tainted = 0;
  for (int index = 0; index < at.operand_count; ++index) {
    const operand& each = at.operands[index];
    if (each.is_written || (taints.lanes(each) & now.active) == 0) continue;
    if (const value_use how = use_of(at, index); how != value_use::none) use_operand(state, now, each, now.active, how);
    if (index >= first_source) tainted |= taints.lanes(each) & now.active;
  }
  if (syncs) save_sync_values(state, now);
  if (at.data.kind == dependence::announced) return;
  if (at.data.kind == dependence::transfers) tainted = 0;
  compute_taint(state, now, tainted, first_source);
  state.clear_results(now, now.active & ~tainted);
}

/// `lanes` are those of the path, whatever their guard says. Guarded arithmetic counts as a selection, not as a branch.
__attribute__((noinline)) inline void follow_instruction(launch_taint& state, const step& now, lane_mask lanes) {
  const instruction& at = *now.instruction;
  const register_taint& taints = state.registers(now);
  const bool only_computes =
      at.control == control_flow::next && !at.memory.reads && !at.memory.writes && at.operand_count != 0;
  const lane_mask tainted_guards = taints.lanes(at.guard) & lanes;
  origin guard_origins[warp_size];
  for (const int lane : lanes_of{tainted_guards}) guard_origins[lane] = taints.get(at.guard, lane).from;
  if (tainted_guards != 0 && !only_computes) use_operand(state, now, at.guard, lanes, value_use::condition);

  lane_mask touched = 0;
  for (int index = 0; index < at.operand_count; ++index) touched |= taints.lanes(at.operands[index]);
  if ((touched & now.active) != 0) follow_operands(state, now);
  for (const int lane : lanes_of{only_computes ? tainted_guards : 0})
    state.set_results(now, lane, computed_from(guard_origins[lane]));
}

}  // namespace ktest::detail::sim::tools::uninit
