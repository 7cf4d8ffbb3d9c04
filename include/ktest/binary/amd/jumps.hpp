// Where the branches and calls of one AMD function lead.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/binary/amd/instruction.hpp>
#include <ktest/support/tables.hpp>

namespace ktest::detail::binary::amd {

struct function_body {
  const amdgcn_instruction* first;
  std::size_t count;
  std::uint64_t bytes;

  const amdgcn_instruction& operator[](std::size_t index) const { return first[index]; }
  [[nodiscard]] bool contains(std::uint64_t address) const { return address - first->address < bytes; }
};

inline constexpr std::uint64_t no_target = ~std::uint64_t{0};

/// For each instruction, the address that its last operand stands for, or `no_target`. A branch counts from the next
/// instruction. A function or a variable is reached by adding a literal to the result of s_getpc.
[[nodiscard]] inline std::vector<std::size_t> targets_of(const function_body& body) {
  using role = amdgcn_instruction::role;
  std::vector<std::size_t> targets(body.count, no_target);
  std::uint64_t pc = 0;  // from s_getpc, until it is used
  for (std::size_t index = 0; index < body.count; ++index) {
    const amdgcn_instruction& each = body[index];
    const auto literal = static_cast<std::int32_t>(each.words[each.size > 4 ? 1 : 0]);
    if (each.does == role::branch || each.does == role::direct_call) {
      targets[index] = each.address + 4 + 4 * std::int64_t{static_cast<std::int16_t>(literal)};
    } else if (each.does == role::long_branch && each.size > 4) {
      targets[index] = each.address + each.size + literal;
    } else if (each.does == role::get_pc) {
      pc = each.address + 4;
    } else if (pc != 0 && (each.does == role::add_low || (each.does == role::add_pair && each.size > 4))) {
      // In an object that is not linked, as OpenCL's are not, the literal is still 0.
      if (literal != 0) targets[index] = pc + literal;
      pc = 0;
    }
  }
  return targets;
}

/// A bit for each pair of SGPRs that an operand such as s5 or s[4:7] overlaps. Other operands give 0.
[[nodiscard]] inline std::uint64_t register_pairs(std::string_view operand) {
  if (!support::starts_with(operand, "s")) return 0;
  operand.remove_prefix(1);
  if (operand.size() > 2 && operand[0] == '[') operand = operand.substr(1, operand.size() - 2);
  const std::vector<std::string_view> ends = support::split(operand, ':');
  const std::size_t last = std::min<std::size_t>(support::parse_integer<std::size_t>(ends.back()).value_or(0), 127);
  std::uint64_t pairs = 0;
  for (std::size_t next = support::parse_integer<std::size_t>(ends.front()).value_or(128); next <= last; ++next)
    pairs |= std::uint64_t{1} << next / 2;
  return pairs;
}

/// Whether the function calls or jumps to an address that it did not compute as that of known code. `is_code(address)`
/// tells which addresses those are.
template <class IsCode>
[[nodiscard]] bool has_unknown_callee(const function_body& body, const std::vector<std::size_t>& targets,
                                      const IsCode& is_code) {
  using role = amdgcn_instruction::role;
  // A forward data-flow analysis of the register pairs that hold known addresses, on every path to an instruction.
  support::number_index at_label;
  bool has_changed = true;
  bool found = false;
  const auto flow_to = [&](std::uint64_t label, std::uint64_t known) {
    const std::size_t before = support::position_of(at_label, label);
    has_changed |= (before & known) != before;
    if (!support::add_new(at_label, label, known)) at_label.find(label)->second &= known;
  };
  while (std::exchange(has_changed, false) && !found) {
    std::uint64_t known = 0;
    std::uint64_t computed = no_target;  // the address that was last added up, which a long branch jumps to
    for (std::size_t index = 0; index < body.count; ++index) {
      const amdgcn_instruction& each = body[index];
      const std::uint64_t target = targets[index];
      known &= support::position_of(at_label, each.address);
      if (each.does == role::call || each.does == role::jump) {
        const bool returns = each.does == role::jump && each.operand(0) == "s[30:31]";
        found |= !returns && (known & register_pairs(each.operand(std::string_view::npos))) == 0;
        if (each.does == role::jump && body.contains(computed)) flow_to(computed, known);
      } else if (each.does == role::branch || each.does == role::long_branch || each.does == role::direct_call) {
        found |= !is_code(target);
        flow_to(target, known);
      } else if (target != no_target) {
        computed = target;
        known = is_code(target) ? known | register_pairs(each.operand(0)) : known & ~register_pairs(each.operand(0));
      } else if (each.does == role::move_pair && (known & register_pairs(each.operand(1))) != 0) {
        known |= register_pairs(each.operand(0));
      } else if (each.does != role::add_high && each.does != role::extend && known != 0) {
        known &= ~register_pairs(each.operand(0));
      }
      found |= each.does == role::unknown_jump;
      const bool falls_through =
          each.does != role::jump && each.does != role::end && each.does != role::long_branch && !each.is("s_branch ");
      if (!falls_through) known = ~std::uint64_t{0};
    }
  }
  return found;
}

}  // namespace ktest::detail::binary::amd
