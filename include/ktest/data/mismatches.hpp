// Where two ranges of numbers differ.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include <ktest/core/number.hpp>
#include <ktest/data/mismatch_map.hpp>
#include <ktest/data/nearness.hpp>
#include <ktest/data/poison.hpp>
#include <ktest/data/unwritten.hpp>

namespace ktest::detail::data {

/// The highest of some positive amounts.
struct peak {
  double amount = 0;
  std::size_t index = 0;

  void add(std::size_t at, double found) {
    if (found > amount) *this = {found, at};
  }
};

struct mismatches {
  mismatch_map* map = nullptr;  // to fill in, for a tensor
  unsigned components = 1;      // of one of its elements

  std::size_t count = 0;
  std::size_t unwritten = 0;  // how many of those
  std::size_t first = 0;
  std::size_t last = 0;
  peak error{};  // between finite values, in the tolerance's own measure
  peak absolute_error{};
  peak relative_error{};

  void add(std::size_t index, bool is_unwritten) {
    if (count++ == 0) first = index;
    if (is_unwritten) ++unwritten;
    last = index;
    if (map != nullptr) map->add(index / components);
  }
};

[[nodiscard]] inline core::number element_of(const core::number_range& range, std::size_t index) {
  const auto load = [&](auto bits) -> core::number {
    std::memcpy(&bits, static_cast<const char*>(range.first) + index * sizeof bits, sizeof bits);
    return {range.type, range.type.kind == core::value_kind::boolean ? word{bits != 0} : word{bits}};
  };
  switch (range.type.bytes) {
    case 1: return load(std::uint8_t{});
    case 2: return load(std::uint16_t{});
    case 4: return load(std::uint32_t{});
    default: return load(std::uint64_t{});
  }
}

/// The two sides of a comparison: the actual range, then the expected one.
struct number_ranges {
  core::number_range sides[2];
  unwritten_bytes unwritten;

  [[nodiscard]] bool is_unwritten(int side, std::size_t index) const {
    return unwritten.has(side, index, sides[side].type.bytes, [&](int which) { return looks_poisoned(which, index); });
  }

  /// A vector type whose components are too narrow to tell counts as a whole.
  [[nodiscard]] bool looks_poisoned(int side, std::size_t index) const {
    const core::number_range& range = sides[side];
    if ((poison_size(element_of(range, index)) & unwritten.poison_sizes) != 0) return true;
    if (range.type.bytes >= 4 || range.components == 1) return false;
    const std::size_t bytes = std::size_t{range.type.bytes} * range.components;
    return is_poison(static_cast<const char*>(range.first) + index / range.components * bytes, bytes);
  }
};

/// Among these indices. An unwritten element matches nothing, even where it is a NaN.
void find_mismatches(const number_ranges& both, index_run indices, const core::tolerance& allowed, mismatches& found);

/// An error between finite values, as a fraction of what the tolerance allows.
[[nodiscard]] double tolerance_used(core::number actual, core::number expected, const core::tolerance& allowed);

/// Raises `worst` to the highest such fraction among these indices.
void find_most_used(const number_ranges& both, index_run indices, const core::tolerance& allowed, peak& worst);

}  // namespace ktest::detail::data
