// Brings the forms of cuMemcpy and cuMemset to those of the device.
#pragma once

#include <cstddef>

#include <ktest/sim/api/cuda_driver/errors.hpp>
#include <ktest/sim/api/cudart/copies.hpp>

namespace ktest::detail::sim::api::cuda_driver {

template <copy_direction Direction>
[[nodiscard]] copy_request directed_copy(call& now, void* to, const void* from, std::size_t bytes) {
  return range_copy(now, to, from, bytes, Direction);
}

using any_copies = cudart::copies_of<directed_copy<copy_direction::inferred>>;
using uploads = cudart::copies_of<directed_copy<copy_direction::host_to_device>>;
using downloads = cudart::copies_of<directed_copy<copy_direction::device_to_host>>;
using device_copies = cudart::copies_of<directed_copy<copy_direction::device_to_device>>;

[[nodiscard]] inline copy_request peer_copy(call& now, void* to, CUcontext, const void* from, CUcontext,
                                            std::size_t bytes) {
  return range_copy(now, to, from, bytes, copy_direction::device_to_device);
}

/// One side of a CUDA_MEMCPY3D, in which an array too is counted in bytes.
struct box_side {
  CUmemorytype type;
  const void* on_host;
  CUdeviceptr on_device;
  CUarray array_key;
  box_corner corner;
  std::size_t pitch;
  std::size_t rows_in_slice;

  [[nodiscard]] copy_side resolve(call& now, box_size size) const {
    require(type >= CU_MEMORYTYPE_HOST && type <= CU_MEMORYTYPE_UNIFIED);
    if (type == CU_MEMORYTYPE_ARRAY) return {array_at(now, array_key).memory_for(corner, size), corner};
    void* const first = type == CU_MEMORYTYPE_HOST ? const_cast<void*>(on_host) : as_pointer(on_device);
    return {{first, pitch, size.width, rows_in_slice}, corner};
  }
};

[[nodiscard]] inline copy_request copy_between(call& now, const box_side& to, const box_side& from, box_size size) {
  // In the order of `copy_direction`.
  const unsigned direction = (to.type == CU_MEMORYTYPE_DEVICE ? 1 : 0) | (from.type == CU_MEMORYTYPE_DEVICE ? 2 : 0);
  return {to.resolve(now, size), from.resolve(now, size), size, static_cast<copy_direction>(direction)};
}

[[nodiscard]] inline copy_request box_copy(call& now, const CUDA_MEMCPY3D* asked) {
  const CUDA_MEMCPY3D& copy = given(asked);
  require(copy.srcLOD == 0 && copy.dstLOD == 0);
  const box_corner to{copy.dstXInBytes, copy.dstY, copy.dstZ};
  const box_corner from{copy.srcXInBytes, copy.srcY, copy.srcZ};
  return copy_between(
      now, {copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstArray, to, copy.dstPitch, copy.dstHeight},
      {copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcArray, from, copy.srcPitch, copy.srcHeight},
      {copy.WidthInBytes, copy.Height, copy.Depth});
}

[[nodiscard]] inline copy_request rectangle_copy(call& now, const CUDA_MEMCPY2D* asked) {
  const CUDA_MEMCPY2D& copy = given(asked);
  const box_corner to{copy.dstXInBytes, copy.dstY, 0};
  const box_corner from{copy.srcXInBytes, copy.srcY, 0};
  return copy_between(now, {copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstArray, to, copy.dstPitch, 0},
                      {copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcArray, from, copy.srcPitch, 0},
                      {copy.WidthInBytes, copy.Height, 1});
}

template <copy_direction Direction>
[[nodiscard]] copy_request copy_to_array(call& now, CUarray to, std::size_t offset, const void* from,
                                         std::size_t bytes) {
  return range_to_array(now, to, offset, 0, from, bytes, Direction);
}

template <copy_direction Direction>
[[nodiscard]] copy_request copy_from_array(call& now, void* to, CUarray from, std::size_t offset, std::size_t bytes) {
  return range_from_array(now, to, from, offset, 0, bytes, Direction);
}

using array_uploads = cudart::copies_of<copy_to_array<copy_direction::host_to_device>>;
using array_downloads = cudart::copies_of<copy_from_array<copy_direction::device_to_host>>;
using copies_to_array = cudart::copies_of<copy_to_array<copy_direction::device_to_device>>;
using copies_from_array = cudart::copies_of<copy_from_array<copy_direction::device_to_device>>;

[[nodiscard]] inline copy_request copy_between_arrays(call& now, CUarray to, std::size_t to_offset, CUarray from,
                                                      std::size_t from_offset, std::size_t bytes) {
  return range_between_arrays(now, to, to_offset, 0, from, from_offset, 0, bytes, copy_direction::device_to_device);
}

/// The width counts elements.
template <class Element>
[[nodiscard]] fill_work rows_fill(void* first, std::size_t pitch, Element value, std::size_t width,
                                  std::size_t height) {
  require(number_of(first) % sizeof(Element) == 0 && (height <= 1 || pitch % sizeof(Element) == 0));
  fill_work fill = cudart::rows_fill(first, pitch, value, multiply_add(width, sizeof(Element)), height);
  fill.element_bytes = sizeof(Element);
  return fill;
}

template <class Element>
[[nodiscard]] fill_work range_fill(void* first, Element value, std::size_t count) {
  return rows_fill(first, multiply_add(count, sizeof(Element)), value, count, 1);
}

template <class Element>
using range_fills = cudart::fills_of<range_fill<Element>>;

template <class Element>
using rows_fills = cudart::fills_of<rows_fill<Element>>;

}  // namespace ktest::detail::sim::api::cuda_driver
