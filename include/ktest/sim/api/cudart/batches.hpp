// Several copies in one call, since CUDA 12.8. Of their attributes only the order of reading is more than a hint.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>

#include <ktest/sim/api/cudart/copies.hpp>

namespace ktest::detail::sim::api::cudart {

struct batched_copy {
  copy_request copy;
  copy_mode mode;
};

#if CUDART_VERSION >= 12080

[[nodiscard]] inline copy_mode mode_for(cudaMemcpySrcAccessOrder order) {
  if (order == cudaMemcpySrcAccessOrderDuringApiCall) return copy_mode::read_during_call;
  require(order == cudaMemcpySrcAccessOrderStream || order == cudaMemcpySrcAccessOrderAny);
  return copy_mode::read_in_stream_order;
}

[[nodiscard]] inline copy_mode mode_for(const void* attributes, std::size_t index) {
  return mode_for((&given(static_cast<const cudaMemcpyAttributes*>(attributes)))[index].srcAccessOrder);
}

[[nodiscard]] inline batched_copy batched_box(call& now, const void* operations, std::size_t index) {
  const cudaMemcpy3DBatchOp& asked = static_cast<const cudaMemcpy3DBatchOp*>(operations)[index];
  copy_request copy{{}, {}, size_of(asked.extent), copy_direction::inferred};
  if (asked.src.type == cudaMemcpyOperandTypeArray) copy.from.array = asked.src.op.array.array;
  if (asked.dst.type == cudaMemcpyOperandTypeArray) copy.to.array = asked.dst.op.array.array;
  const auto place = [&](const cudaMemcpy3DOperand& side, copy_side& into) {
    if (side.type == cudaMemcpyOperandTypeArray) {
      into.corner = {side.op.array.offset.x, side.op.array.offset.y, side.op.array.offset.z};
      return;
    }
    require(side.type == cudaMemcpyOperandTypePointer);
    std::size_t pitch = side.op.ptr.rowLength != 0 ? side.op.ptr.rowLength : asked.extent.width;
    const std::size_t rows = side.op.ptr.layerHeight != 0 ? side.op.ptr.layerHeight : asked.extent.height;
    require(pitch >= asked.extent.width && rows >= asked.extent.height);
    require(!__builtin_mul_overflow(pitch, element_bytes(now, copy), &pitch));
    into.memory = {side.op.ptr.ptr, pitch, pitch, rows};
  };
  place(asked.src, copy.from);
  place(asked.dst, copy.to);
  return {copy, mode_for(asked.srcAccessOrder)};
}

#else

[[nodiscard]] inline copy_mode mode_for(const void*, std::size_t) { throw newer_than_the_headers(); }
[[nodiscard]] inline batched_copy batched_box(call&, const void*, std::size_t) { throw newer_than_the_headers(); }

#endif

inline void submit_batched(call& now, const batched_copy& one, cudaStream_t handle) {
  submit_copy(now, one.copy, handle, one.mode);
}

/// Stores the index of an invalid copy in `failed`, which only CUDA 12 has.
template <class Describe>
void submit_batch(call& now, std::size_t count, std::size_t* failed, cudaStream_t handle, const Describe& describe) {
  std::size_t ignored = 0;
  std::size_t& index = failed != nullptr ? *failed : ignored;
  index = SIZE_MAX;
  require(count != 0 && !now.is_legacy(*now.find_stream(handle)));
  for (index = 0; index < count; ++index) static_cast<void>(check_copy(now, describe(index).copy));
  index = SIZE_MAX;
  for (std::size_t next = 0; next < count; ++next) submit_batched(now, describe(next), handle);
}

/// Each of the attributes holds from its start to the next one's.
inline void copy_ranges_with_index(call& now, void* const* to, const void* const* from, const std::size_t* bytes,
                                   std::size_t count, const void* attributes, const std::size_t* starts,
                                   std::size_t attribute_count, std::size_t* failed, cudaStream_t handle) {
  require(to != nullptr && from != nullptr && bytes != nullptr && attribute_count != 0 && given(starts) == 0);
  const std::size_t* const end = starts + attribute_count;
  require(attribute_count <= count && end[-1] < count && std::adjacent_find(starts, end, std::greater_equal()) == end);
  submit_batch(now, count, failed, handle, [&](std::size_t index) {
    const auto own = static_cast<std::size_t>(std::upper_bound(starts, end, index) - starts - 1);
    return batched_copy{range_copy(now, to[index], from[index], bytes[index], copy_direction::inferred),
                        mode_for(attributes, own)};
  });
}

inline void copy_ranges(call& now, void* const* to, const void* const* from, const std::size_t* bytes,
                        std::size_t count, const void* attributes, const std::size_t* starts,
                        std::size_t attribute_count, cudaStream_t handle) {
  copy_ranges_with_index(now, to, from, bytes, count, attributes, starts, attribute_count, nullptr, handle);
}

inline void copy_range_with_attributes(call& now, void* to, const void* from, std::size_t bytes, const void* attributes,
                                       cudaStream_t handle) {
  submit_batched(now, {range_copy(now, to, from, bytes, copy_direction::inferred), mode_for(attributes, 0)}, handle);
}

inline void copy_boxes_with_index(call& now, std::size_t count, const void* operations, std::size_t* failed,
                                  unsigned long long flags, cudaStream_t handle) {
  require(operations != nullptr && flags == 0);
  submit_batch(now, count, failed, handle, [&](std::size_t index) { return batched_box(now, operations, index); });
}

inline void copy_boxes(call& now, std::size_t count, const void* operations, unsigned long long flags,
                       cudaStream_t handle) {
  copy_boxes_with_index(now, count, operations, nullptr, flags, handle);
}

inline void copy_box_with_attributes(call& now, const void* operation, unsigned long long flags, cudaStream_t handle) {
  require(operation != nullptr && flags == 0);
  submit_batched(now, batched_box(now, operation, 0), handle);
}

}  // namespace ktest::detail::sim::api::cudart
