// Copies and fills. Each covers a box of rows and slices; a plain range is a box of one row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include <ktest/sim/device/allocator.hpp>
#include <ktest/sim/device/models.hpp>

namespace ktest::detail::sim::device {

struct box_size {
  std::size_t width;  // in bytes, or in the elements of an array that takes part
  std::size_t height;
  std::size_t depth;

  [[nodiscard]] bool is_empty() const { return width == 0 || height == 0 || depth == 0; }
  [[nodiscard]] bool is_one_row() const { return height == 1 && depth == 1; }
};

struct box_corner {
  std::size_t x;
  std::size_t y;
  std::size_t z;
};

struct pitched_memory {
  void* first;
  std::size_t pitch;
  std::size_t width;  // only kept for the program to read back
  std::size_t rows_in_slice;
};

/// The source or the destination of a copy: memory, or the handle of an array.
struct copy_side {
  pitched_memory memory;
  box_corner corner{};
  const void* array = nullptr;
};

/// The values are those of both CUDA and HIP.
enum class copy_direction : unsigned { host_to_host, host_to_device, device_to_host, device_to_device, inferred };

struct copy_request {
  copy_side to;
  copy_side from;
  box_size size;
  copy_direction direction;
};

/// Where a side of a copy lies. An update of an executable graph may not change that.
enum class residence { host, device, array, managed };

struct copy_work {
  copy_request resolved;  // with arrays replaced by their memory
  copy_request asked;
  residence to;
  residence from;
  std::vector<std::byte> staged{};  // the source's bytes, if they had to be read during the call
};

struct fill_work {
  pitched_memory target;
  box_size size;
  unsigned value;
  unsigned element_bytes = 1;
  residence to = residence::host;
};

/// The host's bytes behind a box.
struct located_box {
  std::byte* first;
  std::size_t pitch;
  std::size_t rows_in_slice;
  allocation* home;  // null in pageable memory

  [[nodiscard]] std::byte* row(std::size_t y, std::size_t z) const { return first + (z * rows_in_slice + y) * pitch; }
  [[nodiscard]] bool is_on_device() const { return home != nullptr && !host_can_reach(home->kind); }

  [[nodiscard]] residence lies_in() const {
    if (is_on_device()) return residence::device;
    return home != nullptr && home->kind == memory_kind::managed ? residence::managed : residence::host;
  }

  /// A graph's allocation between launches.
  [[nodiscard]] bool is_freed() const { return home != nullptr && home->is_freed; }
};

/// Throws if it overflows.
[[nodiscard]] inline std::uint64_t multiply_add(std::uint64_t value, std::uint64_t factor, std::uint64_t addend = 0) {
  require(!__builtin_mul_overflow(value, factor, &value) && !__builtin_add_overflow(value, addend, &value));
  return value;
}

/// Throws unless the box, which is not empty, lies wholly in one allocation or in the program's own memory.
[[nodiscard]] inline located_box locate(const allocator& memory, const copy_side& side, box_size size) {
  const pitched_memory& base = side.memory;
  const box_corner& corner = side.corner;
  if (!size.is_one_row()) {
    require(size.width <= base.pitch && base.pitch <= device_model::max_pitch, error::invalid_pitch);
    require(corner.x <= base.pitch - size.width);
    require(size.depth == 1 || (size.height <= base.rows_in_slice && corner.y <= base.rows_in_slice - size.height));
  }
  const auto offset_of = [&](std::uint64_t x, std::uint64_t y, std::uint64_t z) {
    const std::uint64_t row =
        multiply_add(multiply_add(z, 1, corner.z), base.rows_in_slice, multiply_add(y, 1, corner.y));
    return multiply_add(row, base.pitch, multiply_add(x, 1, corner.x));
  };
  const std::uint64_t first = number_of(base.first) + offset_of(0, 0, 0);
  const std::uint64_t span = offset_of(size.width, size.height - 1, size.depth - 1) - offset_of(0, 0, 0);
  allocation* const home = memory.find_even_if_freed(first);
  require(base.first != nullptr);
  if (home == nullptr) {
    require(memory.is_pageable(first, span));
    return {static_cast<std::byte*>(as_pointer(first)), base.pitch, base.rows_in_slice, nullptr};
  }
  // The host cannot copy memory that a kernel got from malloc.
  require(home->kind != memory_kind::heap && home->whole.holds(first, span));
  return {home->whole.at(first), base.pitch, base.rows_in_slice, home};
}

inline void copy_rows(const located_box& to, const located_box& from, box_size size) {
  for (std::size_t z = 0; z < size.depth; ++z) {
    for (std::size_t y = 0; y < size.height; ++y) std::memmove(to.row(y, z), from.row(y, z), size.width);
  }
}

/// Tells the checks of a copy, before it is done.
inline void note_rows_copied(device_state& state, const located_box& to, const located_box& from, box_size size) {
  for (std::size_t z = 0; z < size.depth; ++z) {
    for (std::size_t y = 0; y < size.height; ++y) {
      note_copy(state, {to.home, to.row(y, z)}, {from.home, from.row(y, z)}, size.width);
    }
  }
}

[[nodiscard]] inline located_box staging_area(copy_work& copy) {
  return {copy.staged.data(), copy.resolved.size.width, copy.resolved.size.height, nullptr};
}

inline void stage(copy_work& copy, const located_box& source) {
  const box_size size = copy.resolved.size;
  copy.staged.resize(size.width * size.height * size.depth);
  copy_rows(staging_area(copy), source, size);
}

/// Under ktest::edge_groups a huge fill costs only the pages that are touched later, and so it is not checked for races
/// between streams. False if it still has to be done.
[[nodiscard]] inline bool fill_huge_range(device_state& state, const located_box& to, const fill_work& fill) {
  constexpr std::size_t least_bytes = 256 << 20;
  const std::size_t bytes = fill.size.width;
  const bool is_huge_range = bytes >= least_bytes && fill.size.height == 1 && fill.size.depth == 1;
  if (state.asked.options.edge_groups == 0 || !is_huge_range || !to.is_on_device()) return false;
  std::byte* const first = to.row(0, 0);
  if (!memory::fill_lazily(first, bytes, {reinterpret_cast<const char*>(&fill.value), fill.element_bytes}))
    return false;
  const bool is_whole = first == to.home->usable.bytes && bytes == to.home->usable.size;
  is_whole ? note_defined(state, *to.home) : note_fill(state, {to.home, first}, bytes);
  return true;
}

inline void fill_rows(device_state& state, const located_box& to, const fill_work& fill) {
  for (std::size_t z = 0; z < fill.size.depth; ++z) {
    for (std::size_t y = 0; y < fill.size.height; ++y) {
      std::byte* const row = to.row(y, z);
      note_fill(state, {to.home, row}, fill.size.width);
      if (fill.element_bytes == 1) {
        std::memset(row, static_cast<int>(fill.value), fill.size.width);
        continue;
      }
      for (std::size_t x = 0; x < fill.size.width; x += fill.element_bytes) {
        std::memcpy(row + x, &fill.value, fill.element_bytes);
      }
    }
  }
}

}  // namespace ktest::detail::sim::device
