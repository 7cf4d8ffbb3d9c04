// The coordinates of an element in an array of several dimensions.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace ktest::detail::data {

/// "[64, 51]"
[[nodiscard]] inline std::string list_text(const std::vector<std::size_t>& numbers) {
  std::string text = "[";
  for (const std::size_t each : numbers) text.append(text.size() > 1 ? ", " : "").append(std::to_string(each));
  return text + "]";
}

/// Of the element with this index in row-major order.
[[nodiscard]] inline std::vector<std::size_t> coordinates_of(std::size_t index, std::vector<std::size_t> shape) {
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const std::size_t size = shape[axis];
    shape[axis] = axis == 0 ? index : index % size;
    index /= size;
  }
  return shape;
}

}  // namespace ktest::detail::data
