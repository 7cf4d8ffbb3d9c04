// Arrays, and texture and surface objects, in the runtime's terms. An array's flags have the same values there.
#pragma once

#include <cstring>

#include <ktest/sim/api/cuda_driver/errors.hpp>
#include <ktest/sim/api/cudart/textures.hpp>

namespace ktest::detail::sim::api::cuda_driver {

struct known_format {
  CUarray_format format;
  cudaChannelFormatKind kind;
  int bits;
};

inline constexpr known_format known_formats[] = {
    {CU_AD_FORMAT_UNSIGNED_INT8, cudaChannelFormatKindUnsigned, 8},
    {CU_AD_FORMAT_UNSIGNED_INT16, cudaChannelFormatKindUnsigned, 16},
    {CU_AD_FORMAT_UNSIGNED_INT32, cudaChannelFormatKindUnsigned, 32},
    {CU_AD_FORMAT_SIGNED_INT8, cudaChannelFormatKindSigned, 8},
    {CU_AD_FORMAT_SIGNED_INT16, cudaChannelFormatKindSigned, 16},
    {CU_AD_FORMAT_SIGNED_INT32, cudaChannelFormatKindSigned, 32},
    {CU_AD_FORMAT_HALF, cudaChannelFormatKindFloat, 16},
    {CU_AD_FORMAT_FLOAT, cudaChannelFormatKindFloat, 32},
};

[[nodiscard]] inline cudaChannelFormatDesc channels_of(CUarray_format format, unsigned count) {
  require(format != 0 && (count == 1 || count == 2 || count == 4));
  for (const auto [known, kind, bits] : known_formats) {
    if (known == format) return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 2 ? bits : 0, kind};
  }
  throw unsupported_feature("a channel format other than signed, unsigned and float");
}

inline void create_3d_array(call& now, cudaArray_t* result, const CUDA_ARRAY3D_DESCRIPTOR* asked) {
  const cudaChannelFormatDesc channels = channels_of(given(asked).Format, given(asked).NumChannels);
  cudart::allocate_3d_array(now, result, &channels, {asked->Width, asked->Height, asked->Depth}, asked->Flags);
}

inline void create_array(call& now, cudaArray_t* result, const CUDA_ARRAY_DESCRIPTOR* asked) {
  const CUDA_ARRAY3D_DESCRIPTOR flat{given(asked).Width, asked->Height, 0, asked->Format, asked->NumChannels, 0};
  create_3d_array(now, result, &flat);
}

inline void describe_3d_array(call& now, CUDA_ARRAY3D_DESCRIPTOR* result, cudaArray_t key) {
  cudaChannelFormatDesc channels{};
  cudaExtent size{};
  unsigned flags = 0;
  cudart::get_array_info(now, &channels, &size, &flags, key);
  given(result) = {size.width, size.height, size.depth, {}, array_at(now, key).shape.format.channels, flags};
  for (const auto [format, kind, bits] : known_formats) {
    if (kind == channels.f && bits == channels.x) result->Format = format;
  }
}

inline void describe_array(call& now, CUDA_ARRAY_DESCRIPTOR* result, cudaArray_t key) {
  CUDA_ARRAY3D_DESCRIPTOR all{};
  describe_3d_array(now, &all, key);
  require(all.Depth == 0);
  given(result) = {all.Width, all.Height, all.Format, all.NumChannels};
}

[[nodiscard]] inline cudaResourceDesc runtime_resource(const CUDA_RESOURCE_DESC* asked) {
  require(given(asked).flags == 0);
  cudaResourceDesc resource{};
  resource.resType = static_cast<cudaResourceType>(asked->resType);
  if (asked->resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& range = asked->res.linear;
    resource.res.linear = {as_pointer(range.devPtr), channels_of(range.format, range.numChannels), range.sizeInBytes};
  } else if (asked->resType == CU_RESOURCE_TYPE_PITCH2D) {
    const auto& rows = asked->res.pitch2D;
    resource.res.pitch2D = {as_pointer(rows.devPtr), channels_of(rows.format, rows.numChannels), rows.width,
                            rows.height, rows.pitchInBytes};
  } else {
    resource.res.array.array = reinterpret_cast<cudaArray_t>(asked->res.array.hArray);
  }
  return resource;
}

/// Integers of 8 and 16 bits read as normalised floats, unless a flag says otherwise.
inline void create_texture(call& now, cudaTextureObject_t* result, const CUDA_RESOURCE_DESC* source,
                           const CUDA_TEXTURE_DESC* asked, const cudaResourceViewDesc* view) {
  const cudaResourceDesc resource = runtime_resource(source);
  const texel_format format = cudart::image_of(now, resource).format;
  const bool is_promoted = (given(asked).flags & CU_TRSF_READ_AS_INTEGER) == 0 &&
                           format.kind != channel_kind::floating && format.channel_bytes < 4;
  cudaTextureDesc sampler{};
  for (int axis = 0; axis < 3; ++axis) {
    sampler.addressMode[axis] = static_cast<cudaTextureAddressMode>(asked->addressMode[axis]);
  }
  sampler.filterMode = static_cast<cudaTextureFilterMode>(asked->filterMode);
  sampler.readMode = is_promoted ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
  sampler.sRGB = static_cast<int>(asked->flags & CU_TRSF_SRGB);
  sampler.normalizedCoords = (asked->flags & CU_TRSF_NORMALIZED_COORDINATES) != 0 ? 1 : 0;
  std::memcpy(sampler.borderColor, asked->borderColor, sizeof sampler.borderColor);
  cudart::create_texture(now, result, &resource, &sampler, view);
}

inline void create_surface(call& now, cudaSurfaceObject_t* result, const CUDA_RESOURCE_DESC* source) {
  const cudaResourceDesc resource = runtime_resource(source);
  cudart::create_surface(now, result, &resource);
}

}  // namespace ktest::detail::sim::api::cuda_driver
