// Searches over a whole range, as std::ranges has them in C++20.
#pragma once

namespace ktest::detail::support {

template <class Range, class Predicate>
[[nodiscard]] bool any_of(const Range& items, const Predicate& holds) {
  for (const auto& item : items) {
    if (holds(item)) return true;
  }
  return false;
}

template <class Range, class Predicate>
[[nodiscard]] bool all_of(const Range& items, const Predicate& holds) {
  for (const auto& item : items) {
    if (!holds(item)) return false;
  }
  return true;
}

/// Returns a pointer to the first item that satisfies the predicate, or null.
template <class Range, class Predicate>
[[nodiscard]] auto* find_if(Range& items, const Predicate& holds) {
  decltype(&items[0]) none = nullptr;
  for (auto& item : items) {
    if (holds(item)) return &item;
  }
  return none;
}

template <class Range, class Item>
[[nodiscard]] bool has(const Range& items, const Item& wanted) {
  for (const auto& item : items) {
    if (item == wanted) return true;
  }
  return false;
}

}  // namespace ktest::detail::support
