// Which elements of two compared ranges were never written.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace ktest::detail::data {

struct byte_run {
  std::size_t offset;
  std::size_t bytes;
};

/// Side 0 is the actual range, and side 1 the expected one.
struct unwritten_bytes {
  /// Ascending and maximal, as the simulator gives them. Null where it does not know, and poison's bits decide.
  const std::vector<byte_run>* known[2] = {};
  /// The sizes at which a number with poison's bits counts as unwritten, as a mask.
  unsigned poison_sizes = 4 | 8;

  [[nodiscard]] bool knows_of_any() const {
    return (known[0] != nullptr && !known[0]->empty()) || (known[1] != nullptr && !known[1]->empty());
  }

  /// Whether the whole element is unwritten, so that a struct's padding never counts. `looks_poisoned(side)` says
  /// whether that side's element has poison's bits.
  template <class LooksPoisoned>
  [[nodiscard]] bool has(int side, std::size_t index, std::size_t element_bytes, LooksPoisoned looks_poisoned) const {
    // If the other side is known to have been written with these bits, they are an expected value like any other.
    if (known[side] == nullptr)
      return looks_poisoned(side) && !(known[1 - side] != nullptr && looks_poisoned(1 - side));
    const byte_run* const first = known[side]->data();
    const std::size_t start = index * element_bytes;
    const byte_run* const after =
        std::partition_point(first, first + known[side]->size(), [&](byte_run run) { return run.offset <= start; });
    return after != first && start + element_bytes <= after[-1].offset + after[-1].bytes;
  }
};

}  // namespace ktest::detail::data
