// Which elements of two compared ranges were never written.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <ktest/core/simulator.hpp>

namespace ktest::detail::data {

/// Of bytes or of elements.
struct index_run {
  std::size_t first;
  std::size_t end;
};

/// What the simulator knows of one range.
struct write_record {
  bool is_known = false;               // otherwise poison's bits decide
  bool is_partial = false;             // groups that were left out of a launch may have been meant to write the rest
  std::vector<index_run> unwritten{};  // bytes, in ascending and maximal runs

  /// Asks about device memory that holds the range's bytes from `offset` on. False if the simulator does not know.
  [[nodiscard]] bool add_from(const core::simulator& simulator, const void* first, std::size_t bytes,
                              std::size_t offset) {
    struct target {
      std::vector<index_run>& runs;
      std::size_t offset;
    } to{unwritten, offset};
    const auto add = [](std::size_t start, std::size_t size, void* context) {
      auto& [runs, shift] = *static_cast<target*>(context);
      if (runs.empty() || runs.back().end != shift + start) runs.push_back({shift + start, shift + start});
      runs.back().end += size;
    };
    return simulator.find_unwritten(first, bytes, add, &to);
  }

  /// Whether the whole element is unwritten, so that a struct's padding never counts.
  [[nodiscard]] bool lacks(std::size_t index, std::size_t element_bytes) const {
    const std::size_t start = index * element_bytes;
    const index_run* const first = unwritten.data();
    const index_run* const after =
        std::partition_point(first, first + unwritten.size(), [&](index_run run) { return run.first <= start; });
    return after != first && start + element_bytes <= after[-1].end;
  }

  /// The parts of these runs of elements that remain without those that have any left-out byte.
  [[nodiscard]] std::vector<index_run> without_left_out(const std::vector<index_run>& elements,
                                                        std::size_t element_bytes) const {
    if (!is_partial) return elements;
    std::vector<index_run> kept;
    std::size_t next = 0;
    for (index_run rest : elements) {
      for (; next < unwritten.size(); ++next) {
        const index_run gap{unwritten[next].first / element_bytes,
                            (unwritten[next].end + element_bytes - 1) / element_bytes};
        if (gap.first >= rest.end) break;
        if (gap.first > rest.first) kept.push_back({rest.first, gap.first});
        rest.first = std::max(rest.first, gap.end);
        if (gap.end > rest.end) break;
      }
      if (rest.first < rest.end) kept.push_back(rest);
    }
    return kept;
  }
};

/// Side 0 is the actual range, and side 1 the expected one.
struct unwritten_bytes {
  write_record sides[2];
  /// The sizes at which a number with poison's bits counts as unwritten, as a mask.
  unsigned poison_sizes = 4 | 8;

  [[nodiscard]] bool knows_of_any() const { return !sides[0].unwritten.empty() || !sides[1].unwritten.empty(); }

  /// `looks_poisoned(side)` says whether that side's element has poison's bits.
  template <class LooksPoisoned>
  [[nodiscard]] bool has(int side, std::size_t index, std::size_t element_bytes, LooksPoisoned looks_poisoned) const {
    if (sides[side].is_known) return sides[side].lacks(index, element_bytes);
    // If the other side is known to have been written with these bits, they are an expected value like any other.
    return looks_poisoned(side) && !(sides[1 - side].is_known && looks_poisoned(1 - side));
  }
};

}  // namespace ktest::detail::data
