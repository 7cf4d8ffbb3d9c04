// Which two numbers can bound the values of a type: for ktest::uniform in the runner, and for ktest::random anywhere.
#pragma once

#include <ktest/core/either_side.hpp>
#include <ktest/core/number.hpp>
#include <ktest/data/nearness.hpp>

namespace ktest::detail::data {

/// The type's highest finite value.
KTEST_DETAIL_EITHER_SIDE constexpr core::number highest_of(core::number_type type) {
  if (is_floating(type)) return {type, format_of(type).infinity() - 1};
  if (type.kind == core::value_kind::boolean) return {type, 1};
  return {type, ~0ULL >> (64 - 8 * type.bytes + (is_signed(type) ? 1 : 0))};
}

KTEST_DETAIL_EITHER_SIDE constexpr core::number lowest_of(core::number_type type) {
  if (is_floating(type)) return {type, highest_of(type).bits | format_of(type).sign()};
  return {type, is_signed(type) ? highest_of(type).bits + 1 : 0};
}

/// Both are finite, and of any types. Equal ones are in order.
KTEST_DETAIL_EITHER_SIDE inline bool are_in_order(core::number low, core::number high) {
  return difference(high, low) >= 0;
}

/// A floating-point type accepts any bound that rounds into its range: FLT_MAX in decimal is slightly above it.
KTEST_DETAIL_EITHER_SIDE inline bool lies_within(core::number_type type, core::number bound) {
  if (!is_finite(bound)) return false;
  if (is_floating(type)) return is_finite(round_to(type, bound));
  return are_in_order(lowest_of(type), bound) && are_in_order(bound, highest_of(type));
}

/// In two's complement, without its fraction. It lies within some integer type.
KTEST_DETAIL_EITHER_SIDE inline word whole_part(core::number bound) {
  const parts both = parts_of(bound);
  const word magnitude = static_cast<word>(magnitude_of(both.high)) + static_cast<word>(magnitude_of(both.low));
  return both.high < 0 ? 0 - magnitude : magnitude;
}

/// Whether the bound lies within the type and, for an integer type, has no fraction.
KTEST_DETAIL_EITHER_SIDE inline bool is_value_of(core::number_type type, core::number bound) {
  if (!lies_within(type, bound)) return false;
  const word mask = highest_of(type).bits | lowest_of(type).bits;
  return is_floating(type) || same_bits<word>(absolute_error({type, whole_part(bound) & mask}, bound)) == 0;
}

}  // namespace ktest::detail::data
