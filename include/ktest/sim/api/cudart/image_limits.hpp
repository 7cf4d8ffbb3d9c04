// The limits of textures and surfaces, as a device's properties and attributes state them.
#pragma once

#include <cstddef>

#include <ktest/sim/api/cudart/errors.hpp>

namespace ktest::detail::sim::api::cudart {

/// The attributes of one limit are numbered consecutively, in the order of the elements of its property.
struct image_limit {
  cudaDeviceAttr first_attribute;
  int* property;  // null where cudaDeviceProp has none
  box_size size;
};

/// Calls `visit(attribute, property, value)` for each axis of each limit.
template <class Visitor>
void visit_image_limits(cudaDeviceProp& all, const Visitor& visit) {
  const image_limit limits[] = {
      {cudaDevAttrMaxTexture1DWidth, &all.maxTexture1D, image_limits::texture_1d},
      {cudaDevAttrMaxTexture2DWidth, all.maxTexture2D, image_limits::image_2d},
      {cudaDevAttrMaxTexture2DGatherWidth, all.maxTexture2DGather, image_limits::gathered_2d},
      {cudaDevAttrMaxTexture3DWidth, all.maxTexture3D, image_limits::image_3d},
      {cudaDevAttrMaxTexture3DWidthAlt, all.maxTexture3DAlt, image_limits::alternative_3d},
      {cudaDevAttrMaxTexture1DLayeredWidth, all.maxTexture1DLayered, image_limits::layered_1d},
      {cudaDevAttrMaxTexture2DLayeredWidth, all.maxTexture2DLayered, image_limits::layered_2d},
      {cudaDevAttrMaxTexture1DLinearWidth, nullptr, {image_limits::linear_texels, 0, 0}},
      {cudaDevAttrMaxTexture2DLinearWidth,
       all.maxTexture2DLinear,
       {image_limits::pitched.width, image_limits::pitched.height, image_limits::pitch}},
      {cudaDevAttrMaxSurface1DWidth, &all.maxSurface1D, image_limits::surface_1d},
      {cudaDevAttrMaxSurface2DWidth, all.maxSurface2D, image_limits::image_2d},
      {cudaDevAttrMaxSurface3DWidth, all.maxSurface3D, image_limits::image_3d},
      {cudaDevAttrMaxSurface1DLayeredWidth, all.maxSurface1DLayered, image_limits::layered_1d},
      {cudaDevAttrMaxSurface2DLayeredWidth, all.maxSurface2DLayered, image_limits::layered_2d},
  };
  for (const image_limit& each : limits) {
    int index = 0;
    for (const std::size_t length : {each.size.width, each.size.height, each.size.depth}) {
      if (length == 0) continue;
      visit(each.first_attribute + index, each.property != nullptr ? each.property + index : nullptr,
            static_cast<int>(length));
      ++index;
    }
  }
}

}  // namespace ktest::detail::sim::api::cudart
