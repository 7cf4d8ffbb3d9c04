// Arguments and results are passed through slots of the call frame. nvcc declares these as .param variables.
// Handwritten PTX may pass registers, which are then copied to and from slots of their own.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <ktest/sim/decoding/draft.hpp>
#include <ktest/sim/instructions/memory/modifiers.hpp>

namespace ktest::detail::sim::instructions::control {

using namespace memory;

template <bool Stores>
void emit_copies(decoder& form, const std::vector<register_in_slot>& all) {
  for (const register_in_slot& each : all) {
    if (each.element == ptx::type::pred) form.refuse("a predicate cannot be passed");
    const int count = static_cast<int>(each.place.size / ptx::size_of(each.element));
    form.memory.bytes = static_cast<std::uint8_t>(each.place.size);
    form.read(form.constant(ptx::type::u32, 0));
    Stores ? form.read(each.value, each.element, count) : form.write(each.value, each.element, count);
    emit_transfer(form, Stores, each.element, static_cast<std::int64_t>(each.place.offset), true);
    form.memory = {};
  }
}

/// A call's list of results or of arguments.
struct value_list {
  std::vector<slot> slots;
  std::vector<register_in_slot> copied;
};

/// Takes the operand at `index` and advances `index`, if that operand is a list.
[[nodiscard]] inline value_list take_values(decoder& form, int& index) {
  value_list list;
  if (index == form.operand_count() || form.syntax(index).what != ptx::operand::kind::list) return list;
  for (const ptx::operand& each : form.syntax(index++).parts) {
    // Only the callee knows a literal's size. An integer can be truncated to it, but a double cannot.
    if (each.base.what == ptx::value::kind::f64) form.refuse("a double must be passed in a register");
    binding found{binding::kind::reg, 0, 1, each.base.is_floating() ? ptx::type::b32 : ptx::type::b64};
    if (!each.base.name.empty()) found = form.find(each.base.name);
    if (found.what == binding::kind::frame_parameter) {
      list.slots.push_back({found.number, found.size});
      continue;
    }
    if (found.what != binding::kind::reg) form.refuse("only registers, literals and .param variables can be passed");
    const std::uint64_t bytes = found.size * std::min(ptx::size_of(found.element), 8U);
    list.slots.push_back(form.function().new_slot(bytes, 8));
    list.copied.push_back({each, found.element, list.slots.back()});
  }
  return list;
}

}  // namespace ktest::detail::sim::instructions::control
