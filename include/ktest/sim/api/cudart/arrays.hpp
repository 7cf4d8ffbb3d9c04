// Allocating CUDA arrays, and asking about them.
#pragma once

#include <cstddef>

#include <ktest/sim/api/cudart/errors.hpp>
#include <ktest/sim/device/memory.hpp>

namespace ktest::detail::sim::api::cudart {

[[nodiscard]] inline texel_format format_of(const cudaChannelFormatDesc& asked) {
  require(asked.f != cudaChannelFormatKindNone, cudaErrorInvalidChannelDescriptor);
  if (static_cast<unsigned>(asked.f) > cudaChannelFormatKindFloat) {
    throw unsupported_feature("a channel format other than signed, unsigned and float");
  }
  const int bits = asked.x;
  const unsigned channels = asked.y == 0 ? 1 : asked.z == 0 ? 2 : 4;
  const bool are_alike =
      asked.y == (channels > 1 ? bits : 0) && asked.z == (channels > 2 ? bits : 0) && asked.w == asked.z;
  require(are_alike && (bits == 16 || bits == 32 || (bits == 8 && asked.f != cudaChannelFormatKindFloat)),
          cudaErrorInvalidChannelDescriptor);
  constexpr channel_kind kinds[] = {channel_kind::signed_integer, channel_kind::unsigned_integer,
                                    channel_kind::floating};
  return {kinds[asked.f], channels, static_cast<unsigned>(bits) / 8};
}

[[nodiscard]] inline cudaChannelFormatDesc channels_of(const texel_format& format) {
  const auto bits = [&](unsigned channel) {
    return channel < format.channels ? static_cast<int>(format.channel_bytes * 8) : 0;
  };
  const cudaChannelFormatKind integer =
      format.kind == channel_kind::signed_integer ? cudaChannelFormatKindSigned : cudaChannelFormatKindUnsigned;
  return {bits(0), bits(1), bits(2), bits(3),
          format.kind == channel_kind::floating ? cudaChannelFormatKindFloat : integer};
}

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
  if (channels != nullptr) *channels = channels_of(shape.format);
  if (size != nullptr) *size = {shape.size.width, shape.size.height, shape.size.depth};
  if (flags == nullptr) return;
  *flags = (shape.is_layered ? cudaArrayLayered : 0) | (shape.is_surface ? cudaArraySurfaceLoadStore : 0) |
           (shape.is_gathered ? cudaArrayTextureGather : 0);
}

inline void get_array_channels(call& now, cudaChannelFormatDesc* channels, cudaArray_const_t handle) {
  given(channels) = channels_of(array_at(now, handle).shape.format);
}

}  // namespace ktest::detail::sim::api::cudart
