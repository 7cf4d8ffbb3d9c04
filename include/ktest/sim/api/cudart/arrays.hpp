// Allocating CUDA arrays, and asking about them.
#pragma once

#include <cstddef>

#include <ktest/sim/api/common/images.hpp>
#include <ktest/sim/api/cudart/errors.hpp>
#include <ktest/sim/device/memory.hpp>

namespace ktest::detail::sim::api::cudart {

inline void allocate_3d_array(call& now, cudaArray_t* result, const cudaChannelFormatDesc* channels, cudaExtent size,
                              unsigned flags) {
  given(result) = nullptr;
  if ((flags & (cudaArrayCubemap | cudaArraySparse | cudaArrayDeferredMapping)) != 0) {
    throw unsupported_feature("cube maps, sparse arrays and deferred mapping");
  }
  require_only(flags, cudaArrayLayered | cudaArraySurfaceLoadStore | cudaArrayTextureGather);
  *result = allocate_array(now, {format_of(given(channels)),
                                 {size.width, size.height, size.depth},
                                 (flags & cudaArrayLayered) != 0,
                                 (flags & cudaArraySurfaceLoadStore) != 0,
                                 (flags & cudaArrayTextureGather) != 0});
}

inline void allocate_flat_array(call& now, cudaArray_t* result, const cudaChannelFormatDesc* channels,
                                std::size_t width, std::size_t height, unsigned flags) {
  allocate_3d_array(now, result, channels, {width, height, 0}, flags);
}

inline void get_array_info(call& now, cudaChannelFormatDesc* channels, cudaExtent* size, unsigned* flags,
                           cudaArray_const_t handle) {
  const array_shape shape = array_at(now, handle).shape;
  if (channels != nullptr) *channels = channels_of<cudaChannelFormatDesc>(shape.format);
  if (size != nullptr) *size = {shape.size.width, shape.size.height, shape.size.depth};
  if (flags == nullptr) return;
  *flags = (shape.is_layered ? cudaArrayLayered : 0) | (shape.is_surface ? cudaArraySurfaceLoadStore : 0) |
           (shape.is_gathered ? cudaArrayTextureGather : 0);
}

inline void get_array_channels(call& now, cudaChannelFormatDesc* channels, cudaArray_const_t handle) {
  given(channels) = channels_of<cudaChannelFormatDesc>(array_at(now, handle).shape.format);
}

}  // namespace ktest::detail::sim::api::cudart
