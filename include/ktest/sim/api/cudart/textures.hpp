// Texture and surface objects.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>

#include <ktest/sim/api/cudart/arrays.hpp>
#include <ktest/sim/api/cudart/devices.hpp>

namespace ktest::detail::sim::api::cudart {

/// What a texture or surface object was made from.
struct image_description {
  cudaResourceDesc resource;
  cudaTextureDesc sampler;
};

/// Its first byte must be the device's. That the others are is checked when a kernel reads them.
[[nodiscard]] inline image image_in_memory(call& now, const void* first, const texel_format& format, std::size_t width,
                                           std::size_t height, std::size_t pitch) {
  const allocation* const home = now.device().memory.find_even_if_freed(number_of(first));
  require(home != nullptr && number_of(first) % device_model::pitch_alignment == 0);
  const bool is_linear = height == 0;
  const std::int64_t rows = is_linear ? 1 : static_cast<std::int64_t>(height);
  return {format, number_of(first), pitch, {static_cast<std::int64_t>(width), rows, 1}, is_linear ? 1 : 2,
          false,  is_linear};
}

[[nodiscard]] inline image image_of(call& now, const cudaResourceDesc& resource) {
  if (resource.resType == cudaResourceTypeArray) return array_at(now, resource.res.array.array).texels;
  if (resource.resType == cudaResourceTypeMipmappedArray) throw unsupported_feature("mipmaps");
  if (resource.resType == cudaResourceTypeLinear) {
    const auto& range = resource.res.linear;
    const texel_format format = format_of(range.desc);
    const std::size_t width = range.sizeInBytes / format.bytes();
    require(width != 0 && width <= image_limits::linear_texels);
    return image_in_memory(now, range.devPtr, format, width, 0, range.sizeInBytes);
  }
  require(resource.resType == cudaResourceTypePitch2D);
  const auto& rows = resource.res.pitch2D;
  const texel_format format = format_of(rows.desc);
  const std::size_t pitch = rows.pitchInBytes;
  require(rows.height != 0 && fits({rows.width, rows.height, 0}, image_limits::pitched));
  require(pitch % image_limits::pitch_alignment == 0 && rows.width * format.bytes() <= pitch &&
          pitch <= image_limits::pitch);
  return image_in_memory(now, rows.devPtr, format, rows.width, rows.height, pitch);
}

[[nodiscard]] inline sampling sampling_of(const cudaTextureDesc& asked, const image& texels) {
  if (asked.sRGB != 0) throw unsupported_feature("sRGB textures");
  require(static_cast<unsigned>(asked.readMode) <= cudaReadModeNormalizedFloat);
  sampling how;
  how.normalises_integers = asked.readMode == cudaReadModeNormalizedFloat;
  require(!how.normalises_integers || texels.format.channel_bytes < 4, cudaErrorInvalidNormSetting);
  if (texels.is_linear) {
    // It has no modes, and a fetch beyond it gives zeros.
    how.address[0] = address_mode::border;
    return how;
  }

  require(static_cast<unsigned>(asked.filterMode) <= cudaFilterModeLinear);
  how.is_filtered = asked.filterMode == cudaFilterModeLinear;
  require(!how.is_filtered || how.normalises_integers || texels.format.kind == channel_kind::floating,
          cudaErrorInvalidFilterSetting);
  how.normalises_coordinates = asked.normalizedCoords != 0;
  for (int axis = 0; axis < 3; ++axis) {
    const cudaTextureAddressMode mode = asked.addressMode[axis];
    require(static_cast<unsigned>(mode) <= cudaAddressModeBorder);
    const bool is_kept = how.normalises_coordinates || mode == cudaAddressModeBorder;
    how.address[axis] = is_kept ? static_cast<address_mode>(mode) : address_mode::clamp;
  }
  std::memcpy(how.border, asked.borderColor, sizeof how.border);
  return how;
}

[[nodiscard]] inline std::uint64_t add_image_object(call& now, const image_object& object,
                                                    const image_description& asked) {
  const std::uint64_t handle = now.device().state.images.add(object);
  now.device().image_descriptions[handle].as<image_description>() = asked;
  return handle;
}

inline void create_texture(call& now, cudaTextureObject_t* result, const cudaResourceDesc* resource,
                           const cudaTextureDesc* sampler, const cudaResourceViewDesc* view) {
  given(result) = 0;
  if (view != nullptr) throw unsupported_feature("a texture's resource view");
  const image texels = image_of(now, given(resource));
  const sampling how = sampling_of(given(sampler), texels);
  *result = add_image_object(now, {texels, false, how}, {*resource, *sampler});
}

inline void create_surface(call& now, cudaSurfaceObject_t* result, const cudaResourceDesc* resource) {
  given(result) = 0;
  require(given(resource).resType == cudaResourceTypeArray);
  const array found = array_at(now, resource->res.array.array);
  require(found.shape.is_surface);
  *result = add_image_object(now, {found.texels, true}, {*resource, {}});
}

[[nodiscard]] inline image_description description_of(call& now, std::uint64_t handle, bool is_surface) {
  require(given(now.device().state.images.find(handle)).is_surface == is_surface);
  return now.device().image_descriptions[handle].as<image_description>();
}

template <bool IsSurface>
void destroy_image_object(call& now, unsigned long long handle) {
  if (handle == 0) return;
  static_cast<void>(description_of(now, handle, IsSurface));
  now.device().image_descriptions.erase(handle);
  now.device().state.images.remove(handle);
}

template <bool IsSurface>
void get_resource(call& now, cudaResourceDesc* result, unsigned long long handle) {
  given(result) = description_of(now, handle, IsSurface).resource;
}

inline void get_sampler(call& now, cudaTextureDesc* result, cudaTextureObject_t handle) {
  given(result) = description_of(now, handle, false).sampler;
}

inline void get_largest_linear_texture(call&, std::size_t* texels, const cudaChannelFormatDesc* channels, int ordinal) {
  require_device(ordinal);
  static_cast<void>(format_of(given(channels)));
  given(texels) = image_limits::linear_texels;
}

}  // namespace ktest::detail::sim::api::cudart
