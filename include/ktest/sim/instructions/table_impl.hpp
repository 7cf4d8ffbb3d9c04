// Joins the families into one table, and defines the functions that use it.
#pragma once

#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <ktest/sim/decoding/translate.hpp>
#include <ktest/sim/instructions/control/control.hpp>
#include <ktest/sim/instructions/family.hpp>
#include <ktest/sim/instructions/table.hpp>

namespace ktest::detail::sim::instructions {

void family_list::add(const instruction_family& family) { families.push_back(family); }

std::vector<instruction_family> all_families() {
  family_list all;
  add_alu_families(all);
  add_memory_families(all);
  add_tensor_families(all);
  all.add("Control", control::control_instructions);
  return all.families;
}

const decoding::instruction_entry* find_instruction(std::string_view name) {
  // Never destroyed, since a kernel may be launched while the program exits.
  static const auto& by_name = *[] {
    auto* const all = new std::unordered_map<std::string_view, const decoding::instruction_entry*>;
    for (const instruction_family& family : all_families()) {
      for (const decoding::instruction_entry& entry : family) (*all)[entry.name] = &entry;
    }
    return all;
  }();
  const auto found = by_name.find(name);
  if (found != by_name.end()) return found->second;
  return vendor_instruction != nullptr && vendor_instruction->name == name ? vendor_instruction : nullptr;
}

const model::code& decoded(model::function& source) {
  static constexpr decoding::instruction_set known{find_instruction, control::emit_copies<false>};
  if (!source.decoded) source.decoded = std::make_unique<model::code>(decoding::translator(source, known).translate());
  return *source.decoded;
}

}  // namespace ktest::detail::sim::instructions
