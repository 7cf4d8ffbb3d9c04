// Where a tensor is wrong, as text: the indices on each axis, and a small map.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include <ktest/core/failure.hpp>
#include <ktest/data/mismatch_map.hpp>

namespace ktest::detail::runner::format {

[[nodiscard]] inline std::string run_text(data::index_run run) {
  return std::to_string(run.first) + (run.end - run.first > 1 ? "-" + std::to_string(run.end - 1) : "");
}

/// "0-3, 9", and "8-15 to 120-127 in steps of 16" for runs of one length at equal distances.
[[nodiscard]] inline std::string runs_text(const std::vector<data::index_run>& runs) {
  constexpr std::size_t most_pieces = 8;
  constexpr std::size_t shortest_series = 3;
  std::string text;
  for (std::size_t at = 0, pieces = 0; at < runs.size(); ++at) {
    if (pieces++ == most_pieces) return text + " and more, up to " + std::to_string(runs.back().end - 1);
    text += (at > 0 ? ", " : "") + run_text(runs[at]);
    const std::size_t step = at + 1 < runs.size() ? runs[at + 1].first - runs[at].first : 0;
    std::size_t last = at;
    while (last + 1 < runs.size() && runs[last + 1].first - runs[last].first == step &&
           runs[last + 1].end - runs[last].end == step)
      ++last;
    if (last + 1 - at < shortest_series) continue;
    text += " to " + run_text(runs[last]) + " in steps of " + std::to_string(step);
    at = last;
  }
  return text;
}

/// A line for each axis.
[[nodiscard]] inline std::string axes_text(const data::mismatch_map& map) {
  std::string text;
  for (std::size_t axis = 0, rank = map.shape.size(); axis < rank; ++axis) {
    const std::vector<data::index_run>& runs = map.on_axis(axis);
    const bool has_all = runs[0].end - runs[0].first == map.shape[axis];
    text += rank == 1          ? "wrong indices: "
            : axis + 1 == rank ? "wrong columns: "
            : axis + 2 == rank ? "wrong rows: "
                               : "wrong on axis " + std::to_string(axis) + ": ";
    text += (has_all ? "all " + std::to_string(map.shape[axis]) : runs_text(runs)) + "\n";
  }
  return text;
}

/// It stands above the map.
[[nodiscard]] inline std::string map_legend(const data::mismatch_map& map) {
  const bool is_exact = map.shape.size() <= 2 && map.cell_rows * map.cell_columns == 1;
  const std::string cell =
      (map.shape.size() > 1 ? std::to_string(map.cell_rows) + " x " : "") + std::to_string(map.cell_columns);
  if (is_exact) return "map, with # where an element is wrong:";
  return "map" + std::string(map.shape.size() > 2 ? " of the last two axes" : "") + ", in cells of " + cell +
         ", with # where all are wrong and + where some are:";
}

/// Each line begins with the index of its first row.
[[nodiscard]] inline std::string map_text(const data::mismatch_map& map) {
  std::size_t layers = 1;
  for (std::size_t axis = 0; axis + 2 < map.shape.size(); ++axis) layers *= map.shape[axis];
  const std::size_t width = std::to_string(map.rows - 1).size() + 2;
  std::string text;
  for (std::size_t row = 0; row < map.rows; row += map.cell_rows) {
    const std::string label = map.shape.size() > 1 ? std::to_string(row) : "";
    text.append(width - label.size(), ' ').append(label).push_back(' ');
    for (std::size_t column = 0; column < map.columns; column += map.cell_columns) {
      const std::size_t wrong = map.in_cell(row / map.cell_rows, column / map.cell_columns);
      const std::size_t all =
          layers * std::min(map.cell_rows, map.rows - row) * std::min(map.cell_columns, map.columns - column);
      text += core::map_symbols[wrong == 0 ? 0 : wrong < all ? 1 : 2];
    }
    text += '\n';
  }
  return text;
}

}  // namespace ktest::detail::runner::format
