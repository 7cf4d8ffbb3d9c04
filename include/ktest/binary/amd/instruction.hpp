// The instructions in llvm-objdump's output, and which of them jump, call or compute an address.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <ktest/support/text.hpp>

namespace ktest::detail::binary::amd {

struct amdgcn_instruction {
  enum class role {
    other,
    branch,       // by a 16-bit count of words
    long_branch,  // by a literal
    direct_call,  // by a 16-bit count of words
    get_pc,
    add_low,   // may add a literal to what get_pc gave: to the low half of a register pair,
    add_high,  // then to the high half;
    add_pair,  // or to both at once
    extend,    // sign-extends the high half of what get_pc gave
    move_pair,
    call,  // to the address in a register pair
    jump,  // likewise: a return, a tail call or a long branch
    end,
    unknown_jump,
  };

  std::string_view text;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::uint32_t words[2] = {};  // the start of its encoding; the second is its literal, or the low half of one
  role does = role::other;

  [[nodiscard]] bool is(std::string_view mnemonic) const { return support::starts_with(text, mnemonic); }

  /// Counts from 0, or is the last for `npos`.
  [[nodiscard]] std::string_view operand(std::size_t index) const {
    if (index == std::string_view::npos) return text.substr(text.rfind(' ') + 1);
    const std::vector<std::string_view> operands = support::split(text.substr(text.find(' ') + 1), ',');
    return index < operands.size() ? support::trim(operands[index]) : "";
  }
};

[[nodiscard]] inline amdgcn_instruction::role role_of(std::string_view text) {
  using role = amdgcn_instruction::role;
  // gfx12 and gfx1250 each renamed some of them.
  static constexpr struct {
    std::string_view start;
    role does;
  } known[] = {{"s_branch ", role::branch},
               {"s_cbranch_", role::branch},
               {"s_add_pc_i64 ", role::long_branch},
               {"s_call_b64 ", role::direct_call},
               {"s_call_i64 ", role::direct_call},
               {"s_getpc_b64 ", role::get_pc},
               {"s_get_pc_i64 ", role::get_pc},
               {"s_add_u32 ", role::add_low},
               {"s_add_co_u32 ", role::add_low},
               {"s_addc_u32 ", role::add_high},
               {"s_add_co_ci_u32 ", role::add_high},
               {"s_add_nc_u64 ", role::add_pair},
               {"s_sext_i32_i16 ", role::extend},
               {"s_mov_b64 ", role::move_pair},
               {"s_swappc_b64 ", role::call},
               {"s_swap_pc_i64 ", role::call},
               {"s_setpc_b64 ", role::jump},
               {"s_set_pc_i64 ", role::jump},
               {"s_endpgm", role::end}};
  if (text.size() < 2 || text[0] != 's' || text[1] != '_') return role::other;
  for (const auto& each : known) {
    if (support::starts_with(text, each.start)) return each.does;
  }
  // A later architecture may rename them again.
  const std::string_view mnemonic = text.substr(0, text.find(' '));
  const bool names_pc = support::contains(mnemonic, "pc_") || support::ends_with(mnemonic, "pc");
  return (names_pc && !support::contains(mnemonic, "prefetch")) || support::contains(mnemonic, "call")
             ? role::unknown_jump
             : role::other;
}

/// Reads lines such as "\ts_add_u32 s0, s0, 0x2348   // 000000002028: 8000FF00 00002348", and sorts them by address.
[[nodiscard]] inline std::vector<amdgcn_instruction> read_instructions(std::string_view disassembly) {
  const auto hexadecimal = [](std::string_view word) {
    std::uint64_t number = 0;
    std::from_chars(word.begin(), word.end(), number, 16);
    return number;
  };
  std::vector<amdgcn_instruction> all;
  for (const std::string_view line : support::lines(disassembly)) {
    const std::size_t comment = line.find("// ");
    if (!support::starts_with(line, "\t") || comment == std::string_view::npos) continue;
    const std::string_view encoding = line.substr(comment + 3, line.find('<', comment) - comment - 3);  // not <label>
    const std::vector<std::string_view> words = support::split(encoding, ' ');
    amdgcn_instruction next{support::trim(line.substr(0, comment)), hexadecimal(words[0])};
    next.does = role_of(next.text);
    for (std::size_t index = 1; index < words.size() && words[index].size() == 8; ++index, next.size += 4) {
      if (index <= 2) next.words[index - 1] = static_cast<std::uint32_t>(hexadecimal(words[index]));
    }
    all.push_back(next);
  }
  // Not stable_sort, whose libstdc++ 12 version makes clang 19 warn.
  std::sort(all.data(), all.data() + all.size(), [](const amdgcn_instruction& left, const amdgcn_instruction& right) {
    return left.address != right.address ? left.address < right.address : left.text.data() < right.text.data();
  });
  return all;
}

}  // namespace ktest::detail::binary::amd
