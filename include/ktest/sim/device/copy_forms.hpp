// Brings each form of copy that the APIs offer to one `copy_request`.
#pragma once

#include <cstddef>

#include <ktest/sim/device/copies.hpp>

namespace ktest::detail::sim::device {

[[nodiscard]] inline copy_request range_copy(call&, void* to, const void* from, std::size_t bytes,
                                             copy_direction direction) {
  return {{{to, bytes, bytes, 1}}, {{const_cast<void*>(from), bytes, bytes, 1}}, {bytes, 1, 1}, direction};
}

[[nodiscard]] inline copy_request rows_copy(call&, void* to, std::size_t to_pitch, const void* from,
                                            std::size_t from_pitch, std::size_t width, std::size_t height,
                                            copy_direction direction) {
  for (const std::size_t pitch : {to_pitch, from_pitch}) {
    require(width <= pitch && pitch <= device_model::max_pitch, error::invalid_pitch);
  }
  return {{{to, to_pitch, width, height}},
          {{const_cast<void*>(from), from_pitch, width, height}},
          {width, height, 1},
          direction};
}

/// Variables and arrays are on the device, so the direction must not put them on the host.
inline void require_device_side(copy_direction direction, bool is_destination) {
  const copy_direction wrong = is_destination ? copy_direction::device_to_host : copy_direction::host_to_device;
  require(direction != copy_direction::host_to_host && direction != wrong, error::invalid_direction);
}

[[nodiscard]] inline void* part_of_variable(call& now, const void* on_host, std::size_t bytes, std::size_t offset) {
  const region& whole = variable_at(now, on_host);
  require(offset <= whole.size && bytes <= whole.size - offset);
  return as_pointer(whole.address + offset);
}

[[nodiscard]] inline copy_request copy_to_variable(call& now, const void* on_host, const void* from, std::size_t bytes,
                                                   std::size_t offset, copy_direction direction) {
  require_device_side(direction, true);
  return range_copy(now, part_of_variable(now, on_host, bytes, offset), from, bytes, direction);
}

[[nodiscard]] inline copy_request copy_from_variable(call& now, void* to, const void* on_host, std::size_t bytes,
                                                     std::size_t offset, copy_direction direction) {
  require_device_side(direction, false);
  return range_copy(now, to, part_of_variable(now, on_host, bytes, offset), bytes, direction);
}

/// A place in an array's first slice: a row, and a byte within it.
class array_place {
 public:
  array_place(call& now, const void* key, std::size_t x, std::size_t y, copy_direction direction, bool is_destination)
      : whole_(array_at(now, key)), corner_{x, y, 0} {
    require_device_side(direction, is_destination);
  }

  [[nodiscard]] std::size_t pitch() const { return whole_.texels.pitch; }

  [[nodiscard]] void* rows(std::size_t width, std::size_t height) const {
    return as_pointer(number_of(whole_.memory_for(corner_, {width, height, 1}).first) + corner_.y * pitch() +
                      corner_.x);
  }

  /// A range continues from the end of one row at the start of the next.
  [[nodiscard]] void* range(std::size_t bytes) const {
    void* const first = rows(0, 1);
    require(bytes <= whole_.texels.address_of(0, 0, 1) - number_of(first));
    return first;
  }

 private:
  array whole_;
  box_corner corner_;
};

[[nodiscard]] inline copy_request rows_to_array(call& now, const void* to, std::size_t x, std::size_t y,
                                                const void* from, std::size_t pitch, std::size_t width,
                                                std::size_t height, copy_direction direction) {
  const array_place target(now, to, x, y, direction, true);
  return rows_copy(now, target.rows(width, height), target.pitch(), from, pitch, width, height, direction);
}

[[nodiscard]] inline copy_request rows_from_array(call& now, void* to, std::size_t pitch, const void* from,
                                                  std::size_t x, std::size_t y, std::size_t width, std::size_t height,
                                                  copy_direction direction) {
  const array_place source(now, from, x, y, direction, false);
  return rows_copy(now, to, pitch, source.rows(width, height), source.pitch(), width, height, direction);
}

[[nodiscard]] inline copy_request rows_between_arrays(call& now, const void* to, std::size_t to_x, std::size_t to_y,
                                                      const void* from, std::size_t from_x, std::size_t from_y,
                                                      std::size_t width, std::size_t height, copy_direction direction) {
  const array_place source(now, from, from_x, from_y, direction, false);
  return rows_to_array(now, to, to_x, to_y, source.rows(width, height), source.pitch(), width, height, direction);
}

[[nodiscard]] inline copy_request range_to_array(call& now, const void* to, std::size_t x, std::size_t y,
                                                 const void* from, std::size_t bytes, copy_direction direction) {
  return range_copy(now, array_place(now, to, x, y, direction, true).range(bytes), from, bytes, direction);
}

[[nodiscard]] inline copy_request range_from_array(call& now, void* to, const void* from, std::size_t x, std::size_t y,
                                                   std::size_t bytes, copy_direction direction) {
  return range_copy(now, to, array_place(now, from, x, y, direction, false).range(bytes), bytes, direction);
}

[[nodiscard]] inline copy_request range_between_arrays(call& now, const void* to, std::size_t to_x, std::size_t to_y,
                                                       const void* from, std::size_t from_x, std::size_t from_y,
                                                       std::size_t bytes, copy_direction direction) {
  const array_place source(now, from, from_x, from_y, direction, false);
  return range_to_array(now, to, to_x, to_y, source.range(bytes), bytes, direction);
}

}  // namespace ktest::detail::sim::device
