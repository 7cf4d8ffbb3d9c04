// The forms of copies and fills, each of which has a blocking and an asynchronous call.
#pragma once

#include <cstddef>

#include <ktest/sim/api/common/basics.hpp>
#include <ktest/sim/device/copy_forms.hpp>

namespace ktest::detail::sim::api::common {

template <class Extent>
[[nodiscard]] box_size size_of(const Extent& size) {
  return {size.width, size.height, size.depth};
}

template <class PitchedPointer>
[[nodiscard]] pitched_memory memory_of(const PitchedPointer& rows) {
  return {rows.ptr, rows.pitch, rows.xsize, rows.ysize};
}

template <class PitchedPointer, class Position>
[[nodiscard]] copy_side side_of(const PitchedPointer& rows, const Position& corner, const void* array_key) {
  return {memory_of(rows), {corner.x, corner.y, corner.z}, array_key};
}

/// For cudaMemcpy3DParms and its like.
template <class Parameters>
[[nodiscard]] copy_request request_of(const Parameters& copy, unsigned direction) {
  return {side_of(copy.dstPtr, copy.dstPos, copy.dstArray), side_of(copy.srcPtr, copy.srcPos, copy.srcArray),
          size_of(copy.extent), static_cast<copy_direction>(direction)};
}

[[nodiscard]] inline copy_request peer_copy(call& now, void* to, int to_device, const void* from, int from_device,
                                            std::size_t bytes) {
  require_device(to_device);
  require_device(from_device);
  return range_copy(now, to, from, bytes, copy_direction::device_to_device);
}

/// The calls that make the copy which `Describe` returns.
template <auto Describe>
struct copies_of;

template <class... Parameters, copy_request (*Describe)(call&, Parameters...)>
struct copies_of<Describe> {
  static void blocking(call& now, Parameters... arguments) {
    submit_copy(now, Describe(now, arguments...), nullptr, copy_mode::synchronous);
  }

  static void serialized(call& now, Parameters... arguments) {
    submit_serialized_copy(now, Describe(now, arguments...));
  }

  static void async(call& now, Parameters... arguments, stream_handle handle) {
    submit_copy(now, Describe(now, arguments...), handle, copy_mode::asynchronous);
  }
};

[[nodiscard]] inline fill_work rows_fill(void* first, std::size_t pitch, unsigned value, std::size_t width,
                                         std::size_t height) {
  return {{first, pitch, width, height}, {width, height, 1}, value};
}

[[nodiscard]] inline fill_work range_fill(void* first, unsigned value, std::size_t bytes) {
  return rows_fill(first, bytes, value, bytes, 1);
}

[[nodiscard]] inline fill_work box_fill(pitched_memory target, unsigned value, box_size size) {
  return {target, size, value};
}

/// The calls that make the fill which `Describe` returns.
template <auto Describe>
struct fills_of;

template <class... Parameters, fill_work (*Describe)(Parameters...)>
struct fills_of<Describe> {
  static void blocking(call& now, Parameters... arguments) { submit_fill(now, Describe(arguments...), nullptr, true); }

  static void async(call& now, Parameters... arguments, stream_handle handle) {
    submit_fill(now, Describe(arguments...), handle, false);
  }
};

}  // namespace ktest::detail::sim::api::common
