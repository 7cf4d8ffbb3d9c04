// A function while it is being decoded. Its instructions are still in the order of the text, and its registers are
// still virtual.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <ktest/ptx/instruction.hpp>
#include <ktest/sim/decoding/names.hpp>
#include <ktest/sim/memory/allocation.hpp>
#include <ktest/sim/model/code.hpp>

namespace ktest::detail::sim::decoding {

/// Thrown while a statement is decoded. The statement then becomes an instruction that gives an `unsupported` finding.
struct unsupported_form {
  std::string reason;
};

[[nodiscard]] constexpr std::size_t bytes_of(width size) {
  return size == width::predicate ? sizeof(lane_mask) : std::size_t{warp_size} * (size == width::narrow ? 4 : 8);
}

struct draft_instruction : instruction {
  std::size_t first_operand = 0;
};

struct function_draft {
  const function& source;
  name_scopes scope;
  code result{};
  std::vector<draft_instruction> instructions{};           // a branch's target is still the statement of its label
  std::unordered_map<std::int64_t, std::size_t> labels{};  // from a label's statement to the instruction after it
  std::uint32_t registers = 1;                             // the first is the carry flag
  std::vector<bool> is_temporary{false};                   // for each register
  std::vector<std::uint32_t> reserved{};                   // the registers that share their storage with no other
  unsigned used_bytes = 0;                                 // of the next load, if a pragma says that it was widened
  std::uint64_t slot_bytes = 0;                            // of parameters, in use in the current scope
  std::uint64_t most_slot_bytes = 0;
  std::vector<register_in_slot> result_registers{};

  explicit function_draft(const function& of) : source(of), scope(*of.self->home) {
    static_cast<void>(constant(width::predicate, 0));  // at offset 0, which an instruction without a guard reads
  }

  [[nodiscard]] std::uint32_t new_registers(std::uint64_t count) {
    constexpr std::uint64_t most = 1 << 22;
    if (count > most - registers) throw unsupported_form{"more than " + std::to_string(most) + " registers"};
    is_temporary.resize(registers + count);
    return std::exchange(registers, registers + static_cast<std::uint32_t>(count));
  }

  [[nodiscard]] slot new_slot(std::uint64_t bytes, std::uint64_t alignment) {
    slot_bytes = round_up(slot_bytes, alignment) + bytes;
    most_slot_bytes = std::max(most_slot_bytes, slot_bytes);
    return {slot_bytes - bytes, bytes};
  }

  [[nodiscard]] operand temporary(width size) {
    const operand made{new_registers(1), bank::registers, size};
    is_temporary.back() = true;
    return made;
  }

  [[nodiscard]] operand constant(width size, std::uint64_t bits) {
    if (size == width::narrow) bits = (bits & 0xFFFFFFFF) * 0x100000001;
    if (size == width::predicate) bits = bits != 0 ? ~std::uint64_t{0} : 0;
    const auto offset = static_cast<std::uint32_t>(result.constants.size() * sizeof(cache_line));
    const auto [known, is_new] = constants_[static_cast<int>(size)].emplace(bits, offset);
    if (is_new) {
      cache_line line;
      for (std::size_t at = 0; at < sizeof line; at += sizeof bits) std::memcpy(line.bytes + at, &bits, sizeof bits);
      result.constants.insert(result.constants.end(), round_up(bytes_of(size), sizeof line) / sizeof line, line);
    }
    return {known->second, bank::constants, size};
  }

  instruction& append(const instruction& next, const operand* operands, std::size_t count) {
    instructions.push_back({next, result.operands.size()});
    instructions.back().operand_count = static_cast<std::uint16_t>(count);
    result.operands.insert(result.operands.end(), operands, operands + count);
    return instructions.back();
  }

 private:
  std::unordered_map<std::uint64_t, std::uint32_t> constants_[3];
};

[[nodiscard]] inline operand written(operand target) {
  target.is_written = true;
  return target;
}

}  // namespace ktest::detail::sim::decoding
