// Where in a tensor the mismatches lie: their indices on each axis, and their density over the last two.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include <ktest/data/unwritten.hpp>

namespace ktest::detail::data {

class mismatch_map {
 public:
  static constexpr std::size_t most_rows = 16;
  static constexpr std::size_t most_columns = 64;

  /// The shape has at least one axis.
  explicit mismatch_map(std::vector<std::size_t> sizes)
      : shape(std::move(sizes)),
        rows(shape.size() > 1 ? shape[shape.size() - 2] : 1),
        columns(shape.back()),
        cell_rows(cell_size(rows, most_rows)),
        cell_columns(cell_size(columns, most_columns)),
        on_axis_(shape.size()) {}

  const std::vector<std::size_t> shape;
  const std::size_t rows;
  const std::size_t columns;
  const std::size_t cell_rows;  // the size of one cell
  const std::size_t cell_columns;

  /// The index is in row-major order. Adding the same one twice in a row counts once.
  void add(std::size_t index) {
    if (std::exchange(after_latest_, index + 1) == index + 1) return;
    ++cells_[index / columns % rows / cell_rows][index % columns / cell_columns];
    for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) insert(on_axis_[axis], index % shape[axis]);
  }

  /// Ascending and maximal.
  [[nodiscard]] const std::vector<index_run>& on_axis(std::size_t axis) const { return on_axis_[axis]; }
  /// Summed over all other axes.
  [[nodiscard]] std::size_t in_cell(std::size_t row, std::size_t column) const { return cells_[row][column]; }

 private:
  /// A power of two, so that cells line up with a kernel's tiles.
  static std::size_t cell_size(std::size_t size, std::size_t most_cells) {
    std::size_t cell = 1;
    while (cell * most_cells < size) cell *= 2;
    return cell;
  }

  static void insert(std::vector<index_run>& runs, std::size_t index) {
    const auto at = std::partition_point(runs.begin(), runs.end(), [&](index_run run) { return run.end < index; });
    if (at == runs.end() || at->first > index + 1) return static_cast<void>(runs.insert(at, {index, index + 1}));
    *at = {std::min(at->first, index), std::max(at->end, index + 1)};
    if (at + 1 == runs.end() || at[1].first != at->end) return;
    at->end = at[1].end;
    runs.erase(at + 1);
  }

  std::vector<std::vector<index_run>> on_axis_;
  std::size_t cells_[most_rows][most_columns] = {};
  std::size_t after_latest_ = 0;
};

}  // namespace ktest::detail::data
