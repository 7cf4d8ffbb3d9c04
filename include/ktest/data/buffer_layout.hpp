// Where the elements of a buffer or a tensor lie in device memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include <ktest/core/location.hpp>
#include <ktest/data/coordinates.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::data {

/// A *dense* offset counts the bytes of the elements alone, and a *place* those of the padding too.
struct buffer_layout {
  std::size_t count = 0;
  std::size_t element_bytes = 1;
  std::size_t alignment = 1;
  core::location made_at;
  bool is_tensor = false;
  std::vector<std::size_t> shape{};
  std::size_t padding = 0;  // elements after each row
  std::size_t offset = 0;   // elements before the first
  std::string name{};

  [[nodiscard]] std::size_t bytes() const { return count * element_bytes; }
  [[nodiscard]] std::size_t row_bytes() const { return (shape.empty() ? count : shape.back()) * element_bytes; }
  [[nodiscard]] std::size_t pitch() const { return row_bytes() + padding * element_bytes; }
  /// What follows the last row belongs to the guard.
  [[nodiscard]] bool has_inner_padding() const { return padding > 0 && row_bytes() < bytes(); }

  [[nodiscard]] std::size_t place_of(std::size_t dense) const {
    return has_inner_padding() ? dense / row_bytes() * pitch() + dense % row_bytes() : dense;
  }

  /// From the first element's start to the last one's end.
  [[nodiscard]] std::size_t span() const { return count == 0 ? 0 : place_of(bytes() - 1) + 1; }

  /// Calls visit(dense offset, place, bytes) for each contiguous piece of these dense bytes.
  template <class Visit>
  void for_each_piece(std::size_t first, std::size_t size, Visit visit) const {
    if (!has_inner_padding()) return visit(first, first, size);
    const std::size_t row = row_bytes();
    const std::size_t gap = pitch() - row;
    std::size_t place = place_of(first);
    for (std::size_t piece = row - first % row; size > 0; piece = row) {
      piece = std::min(piece, size);
      visit(first, place, piece);
      first += piece;
      place += piece + gap;
      size -= piece;
    }
  }

  /// As in: the ktest::tensor "q" of shape [4, 64].
  [[nodiscard]] std::string description() const {
    return (is_tensor ? "the ktest::tensor" : "the ktest::buffer") + (name.empty() ? "" : " \"" + name + '"') +
           (is_tensor ? " of shape " + list_text(shape) : " of " + support::counted(count, "element"));
  }
};

}  // namespace ktest::detail::data
