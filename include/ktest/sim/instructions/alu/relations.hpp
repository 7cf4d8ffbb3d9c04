// The comparison operators of setp, set and vset.
#pragma once

#include <cstdint>
#include <string_view>

#include <ktest/sim/instructions/alu/operand_types.hpp>

namespace ktest::detail::sim::instructions::alu {

namespace comparisons {

using ptx::type;

/// A relation is the set of outcomes for which it holds. It is stored in `modes::operation`.
enum outcome : std::uint8_t { less = 1, equal = 2, greater = 4, unordered = 8 };

struct relation {
  std::string_view name;
  std::uint8_t outcomes;
  type_set types;
};

inline constexpr type_set naturals{type::u16, type::u32, type::u64};
inline constexpr type_set numbers = type_sets::integers | type_sets::floats;
inline constexpr type_set comparable = numbers | type_sets::bits;

inline constexpr relation relations[] = {
    {"eq", equal, comparable},
    {"ne", less | greater, comparable},
    {"lt", less, numbers},
    {"le", less | equal, numbers},
    {"gt", greater, numbers},
    {"ge", greater | equal, numbers},
    {"lo", less, naturals},
    {"ls", less | equal, naturals},
    {"hi", greater, naturals},
    {"hs", greater | equal, naturals},
    {"equ", equal | unordered, type_sets::floats},
    {"neu", less | greater | unordered, type_sets::floats},
    {"ltu", less | unordered, type_sets::floats},
    {"leu", less | equal | unordered, type_sets::floats},
    {"gtu", greater | unordered, type_sets::floats},
    {"geu", greater | equal | unordered, type_sets::floats},
    {"num", less | equal | greater, type_sets::floats},
    {"nan", unordered, type_sets::floats},
};

[[nodiscard]] inline std::uint8_t take_relation(modifiers& form, type compared) {
  for (const relation& each : relations) {
    if (each.types.has(compared) && form.take(each.name)) return each.outcomes;
  }
  modifiers::refuse("it lacks a comparison that its type has");
}

[[nodiscard]] constexpr outcome outcome_of(int128 a, int128 b) {
  if (a == b) return equal;
  return a < b ? less : greater;
}

}  // namespace comparisons

}  // namespace ktest::detail::sim::instructions::alu
