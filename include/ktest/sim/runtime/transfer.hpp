// Copies and sets. Each is of a box of rows and slices; a plain range is a box of one row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include <ktest/sim/engine.hpp>
#include <ktest/sim/runtime/devices.hpp>
#include <ktest/sim/runtime/ledger.hpp>

namespace ktest::detail::sim::runtime {

/// Where one side of a copy or a set lies, as far as an update of an executable graph must keep to it.
enum class residence { host, device, array, managed };

struct copy_work {
  cudaMemcpy3DParms what;           // between pointers
  cudaMemcpy3DParms asked;          // perhaps with arrays
  std::vector<std::byte> staged{};  // the source's bytes, if they had to be taken at the call
  residence to = residence::host;
  residence from = residence::host;
};

struct fill_work {
  cudaPitchedPtr target;
  cudaExtent size;  // its width in bytes
  unsigned value;
  unsigned element_bytes = 1;
  residence to = residence::host;
};

[[nodiscard]] inline bool is_empty(cudaExtent size) { return size.width == 0 || size.height == 0 || size.depth == 0; }

[[nodiscard]] inline bool is_one_row(cudaExtent size) { return size.height == 1 && size.depth == 1; }

/// One side of a copy.
struct box {
  cudaPitchedPtr base;
  cudaPos corner;
  cudaExtent size;  // not empty

  /// From `base.ptr`. Refuses what overflows.
  [[nodiscard]] std::uint64_t offset_of(std::uint64_t x, std::uint64_t y, std::uint64_t z) const {
    const auto scale_and_add = [](std::uint64_t value, std::uint64_t factor, std::uint64_t addend) {
      require(!__builtin_mul_overflow(value, factor, &value) && !__builtin_add_overflow(value, addend, &value));
      return value;
    };
    const std::uint64_t row = scale_and_add(scale_and_add(z, 1, corner.z), base.ysize, scale_and_add(y, 1, corner.y));
    return scale_and_add(row, base.pitch, scale_and_add(x, 1, corner.x));
  }

  [[nodiscard]] std::uint64_t first() const { return number_of(base.ptr) + offset_of(0, 0, 0); }
  [[nodiscard]] std::uint64_t span() const {
    return offset_of(size.width, size.height - 1, size.depth - 1) - offset_of(0, 0, 0);
  }

  void require_shape() const {
    if (is_one_row(size)) return;
    require(size.width <= base.pitch && base.pitch <= device_model::max_pitch, cudaErrorInvalidPitchValue);
    require(corner.x <= base.pitch - size.width);
    require(size.depth == 1 || (size.height <= base.ysize && corner.y <= base.ysize - size.height));
  }
};

[[nodiscard]] inline box target_of(const cudaMemcpy3DParms& copy) { return {copy.dstPtr, copy.dstPos, copy.extent}; }
[[nodiscard]] inline box source_of(const cudaMemcpy3DParms& copy) { return {copy.srcPtr, copy.srcPos, copy.extent}; }
[[nodiscard]] inline box target_of(const fill_work& fill) { return {fill.target, {}, fill.size}; }

/// Where a box lies in the host's memory.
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

/// Refuses a box that is not wholly in one allocation, or in the program's own memory.
[[nodiscard]] inline located_box locate(const ledger& memory, const box& side) {
  side.require_shape();
  const std::uint64_t first = side.first();
  allocation* const home = memory.space().find(first);
  require(side.base.ptr != nullptr);
  if (home == nullptr) {
    require(memory.is_pageable(first, side.span()));
    return {as_pointer<std::byte*>(first), side.base.pitch, side.base.ysize, nullptr};
  }
  // What a kernel has from malloc is out of the runtime's reach.
  require(home->kind != memory_kind::heap && home->whole.holds(first, side.span()));
  return {home->whole.at(first), side.base.pitch, side.base.ysize, home};
}

inline void copy_rows(const located_box& to, const located_box& from, cudaExtent size) {
  for (std::size_t z = 0; z < size.depth; ++z) {
    for (std::size_t y = 0; y < size.height; ++y) std::memmove(to.row(y, z), from.row(y, z), size.width);
  }
}

/// The checkers' part of a copy, before it is done.
inline void note_rows_copied(device_state& device, const located_box& to, const located_box& from, cudaExtent size) {
  for (std::size_t z = 0; z < size.depth; ++z) {
    for (std::size_t y = 0; y < size.height; ++y)
      note_copy(device, {to.home, to.row(y, z)}, {from.home, from.row(y, z)}, size.width);
  }
}

[[nodiscard]] inline located_box staging_area(copy_work& copy) {
  return {copy.staged.data(), copy.what.extent.width, copy.what.extent.height, nullptr};
}

inline void stage(copy_work& copy, const located_box& source) {
  const cudaExtent size = copy.what.extent;
  copy.staged.resize(size.width * size.height * size.depth);
  copy_rows(staging_area(copy), source, size);
}

inline void fill_rows(device_state& device, const located_box& to, const fill_work& fill) {
  for (std::size_t z = 0; z < fill.size.depth; ++z) {
    for (std::size_t y = 0; y < fill.size.height; ++y) {
      std::byte* const row = to.row(y, z);
      note_fill(device, {to.home, row}, fill.size.width);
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

}  // namespace ktest::detail::sim::runtime
