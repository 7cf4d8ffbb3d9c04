// Arrays and texture objects.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ktest/sim/api/common/images.hpp>
#include <ktest/sim/api/hip/errors.hpp>
#include <ktest/sim/api/hip/models.hpp>

namespace ktest::detail::sim::api::hip {

inline hipChannelFormatDesc describe_channels(call&, int x, int y, int z, int w, hipChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

inline void allocate_3d_array(call& now, void** result, const hipChannelFormatDesc* channels, box_size size,
                              unsigned flags) {
  given(result) = nullptr;
  require(has_textures(now.model()), error::not_supported);
  if ((flags & hipArrayCubemap) != 0) throw unsupported_feature("cube maps");
  require_only(flags, hipArrayLayered | hipArraySurfaceLoadStore | hipArrayTextureGather);
  *result = allocate_array(now, {format_of(given(channels)), size, (flags & hipArrayLayered) != 0,
                                 (flags & hipArraySurfaceLoadStore) != 0, (flags & hipArrayTextureGather) != 0});
}

inline void allocate_flat_array(call& now, void** result, const hipChannelFormatDesc* channels, std::size_t width,
                                std::size_t height, unsigned flags) {
  allocate_3d_array(now, result, channels, {width, height, 0}, flags);
}

inline void get_array_channels(call& now, hipChannelFormatDesc* channels, const void* handle) {
  given(channels) = channels_of<hipChannelFormatDesc>(array_at(now, handle).shape.format);
}

/// What a texture object was made from.
struct texture_description {
  hipResourceDesc resource;
  hipTextureDesc sampler;
};

inline void create_texture(call& now, std::uint64_t* result, const hipResourceDesc* resource,
                           const hipTextureDesc* sampler, const void* view) {
  given(result) = 0;
  require(has_textures(now.model()), error::not_supported);
  if (view != nullptr) throw unsupported_feature("a texture's resource view");
  const image texels = image_of(now, given(resource));
  *result = now.device().state.images.add({texels, false, sampling_of(given(sampler), texels)});
  now.device().image_descriptions[*result].as<texture_description>() = {*resource, *sampler};
}

[[nodiscard]] inline texture_description description_of(call& now, std::uint64_t handle) {
  return given(now.device().image_descriptions.find(handle).get()).as<texture_description>();
}

inline void destroy_texture(call& now, std::uint64_t handle) {
  require(handle == 0 || now.device().image_descriptions.erase(handle));
  now.device().state.images.remove(handle);
}

inline void get_resource(call& now, hipResourceDesc* result, std::uint64_t handle) {
  given(result) = description_of(now, handle).resource;
}
inline void get_sampler(call& now, hipTextureDesc* result, std::uint64_t handle) {
  given(result) = description_of(now, handle).sampler;
}

}  // namespace ktest::detail::sim::api::hip
