// The table of all instructions that the simulator knows. Each family's header has its own rows.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include <ktest/sim/decoding/decoder.hpp>

namespace ktest::detail::sim::instructions {

struct instruction_family {
  std::string_view title;
  const decoding::instruction_entry* first;
  std::size_t count;

  [[nodiscard]] const decoding::instruction_entry* begin() const { return first; }
  [[nodiscard]] const decoding::instruction_entry* end() const { return first + count; }
};

struct family_list {
  std::vector<instruction_family> families;

  template <std::size_t Count>
  void add(std::string_view title, const decoding::instruction_entry (&entries)[Count]) {
    add({title, entries, Count});
  }

  void add(const instruction_family& family);
};

// The families are compiled in separate parts.
void add_alu_families(family_list& all);
void add_memory_families(family_list& all);
void add_tensor_families(family_list& all);

[[nodiscard]] std::vector<instruction_family> all_families();

/// A front end that translates its vendor's code to PTX adds one opcode, for all that PTX lacks.
inline const decoding::instruction_entry* vendor_instruction = nullptr;

/// Null for an unknown name. No name is in two families.
[[nodiscard]] const decoding::instruction_entry* find_instruction(std::string_view name);

}  // namespace ktest::detail::sim::instructions
