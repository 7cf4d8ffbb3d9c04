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
