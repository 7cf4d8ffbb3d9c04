// One instruction, executed by some lanes of one warp. This is what a handler receives.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <ktest/sim/model/instruction.hpp>

namespace ktest::detail::sim::model {

struct warp_state;

/// Operands are numbered in the order in which the decoder bound them. A handler must write only to active lanes. A
/// result may share its register with a source, so a handler reads all of a lane's sources before it writes, and a
/// warp-wide instruction reads those of all lanes.
struct step {
  std::byte* banks[2];
  const model::instruction* instruction;
  lane_mask active;  // never empty
  warp_state* warp;

  [[nodiscard]] KTEST_DETAIL_INLINE const modes& mode() const { return instruction->mode; }

  /// A hot handler skips its vector loop when only one lane is active.
  [[nodiscard]] KTEST_DETAIL_INLINE bool has_one_lane() const { return (active & (active - 1)) == 0; }
  [[nodiscard]] KTEST_DETAIL_INLINE int only_lane() const { return first_lane(active); }

  [[nodiscard]] KTEST_DETAIL_INLINE std::byte* place(const operand& which) const {
    return banks[static_cast<int>(which.held_in)] + which.offset;
  }

  template <class T>
  [[nodiscard]] KTEST_DETAIL_INLINE cell<T>* cells(int index) const {
    return reinterpret_cast<cell<T>*>(place(instruction->operands[index]));
  }

  [[nodiscard]] KTEST_DETAIL_INLINE lane_mask& predicate(int index) const { return *cells<lane_mask>(index); }

  /// A predicate is read and written as `bool`.
  template <class T>
  [[nodiscard]] KTEST_DETAIL_INLINE T get(int index, int lane) const {
    if constexpr (std::is_same_v<T, bool>) {
      return has_lane(predicate(index), lane);
    } else {
      return from_cell<T>(cells<T>(index)[lane]);
    }
  }

  template <class T>
  KTEST_DETAIL_INLINE void set(int index, int lane, T value) const {
    if constexpr (std::is_same_v<T, bool>) {
      predicate(index) = (predicate(index) & ~lane_bit[lane]) | (value ? lane_bit[lane] : 0);
    } else {
      cells<T>(index)[lane] = to_cell(value);
    }
  }

  /// For an operand whose width is known only at run time.
  [[nodiscard]] KTEST_DETAIL_INLINE std::uint64_t get_any(int index, int lane) const {
    return instruction->operands[index].size == width::wide ? get<std::uint64_t>(index, lane)
                                                            : get<std::uint32_t>(index, lane);
  }

  KTEST_DETAIL_INLINE void set_any(int index, int lane, std::uint64_t value) const {
    if (instruction->operands[index].size == width::wide) return set(index, lane, value);
    set(index, lane, static_cast<std::uint32_t>(value));
  }

  KTEST_DETAIL_INLINE void set_predicate(int index, lane_mask values) const {
    predicate(index) = (predicate(index) & ~active) | (values & active);
  }

  template <class Cell>
  KTEST_DETAIL_INLINE void set_all(int index, const Cell (&values)[warp_size]) const {
    set_lanes(cells<Cell>(index), values, active);
  }
};
/// Sets an operand of either width to one value in all active lanes.
KTEST_DETAIL_INLINE void broadcast(const step& now, std::uint64_t value, int index = 0) {
  if (now.instruction->operands[index].size == width::wide) {
    std::uint64_t results[warp_size];
    KTEST_DETAIL_EACH_LANE(lane) results[lane] = value;
    now.set_all(index, results);
  } else {
    std::uint32_t results[warp_size];
    KTEST_DETAIL_EACH_LANE(lane) results[lane] = static_cast<std::uint32_t>(value);
    now.set_all(index, results);
  }
}

}  // namespace ktest::detail::sim::model
