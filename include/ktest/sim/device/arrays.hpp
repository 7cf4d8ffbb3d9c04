// Arrays, which hold the texels of textures and surfaces, and how large they can be.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ktest/sim/device/transfer.hpp>
#include <ktest/sim/engine.hpp>

namespace ktest::detail::sim::device {

/// The same from compute capability 7.5 to 12.0. An axis that does not exist has the size 0; layers count as depth.
struct image_limits {
  static constexpr box_size texture_1d{131072, 0, 0};
  static constexpr box_size surface_1d{32768, 0, 0};
  static constexpr box_size image_2d{131072, 65536, 0};
  static constexpr box_size gathered_2d{32768, 32768, 0};
  static constexpr box_size image_3d{16384, 16384, 16384};
  static constexpr box_size alternative_3d{8192, 8192, 32768};
  static constexpr box_size layered_1d{32768, 0, 2048};
  static constexpr box_size layered_2d{32768, 32768, 2048};
  static constexpr box_size pitched{131072, 65000, 0};
  static constexpr std::size_t pitch = 2097120;
  static constexpr std::size_t pitch_alignment = 32;
  static constexpr std::size_t linear_texels = std::size_t{1} << 28;
};

[[nodiscard]] inline bool fits(box_size size, box_size limit) {
  return size.width != 0 && size.width <= limit.width && size.height <= limit.height && size.depth <= limit.depth;
}

struct array_shape {
  texel_format format;
  box_size size;
  bool is_layered;
  bool is_surface;
  bool is_gathered;

  [[nodiscard]] bool is_within_limits() const {
    using most = image_limits;
    if (is_gathered) return !is_layered && size.height != 0 && fits(size, most::gathered_2d);
    if (is_layered) return size.depth != 0 && fits(size, size.height == 0 ? most::layered_1d : most::layered_2d);
    if (size.height == 0) return fits(size, is_surface ? most::surface_1d : most::texture_1d);
    if (size.depth == 0) return fits(size, most::image_2d);
    return fits(size, most::image_3d) || (!is_surface && fits(size, most::alternative_3d));
  }

  /// Its rows have no padding.
  [[nodiscard]] image at(std::uint64_t address) const {
    const auto length = [](std::size_t axis) { return static_cast<std::int64_t>(axis != 0 ? axis : 1); };
    const int dimensions = size.height == 0 ? 1 : size.depth == 0 || is_layered ? 2 : 3;
    return {format,
            address,
            size.width * format.bytes(),
            {length(size.width), length(size.height), length(size.depth)},
            dimensions,
            is_layered};
  }
};

struct array {
  array_shape shape;
  image texels;

  /// As one side of a copy. Throws if the box, whose x counts bytes, leaves the array or splits a texel.
  [[nodiscard]] pitched_memory memory_for(box_corner corner, box_size size) const {
    const auto rows = static_cast<std::size_t>(texels.size[1]);
    const auto holds = [](std::size_t all, std::size_t first, std::size_t count) {
      return count <= all && first <= all - count;
    };
    require(corner.x % texels.format.bytes() == 0 && size.width % texels.format.bytes() == 0);
    require(holds(texels.pitch, corner.x, size.width) && holds(rows, corner.y, size.height) &&
            holds(static_cast<std::size_t>(texels.size[2]), corner.z, size.depth));
    return {as_pointer(texels.address), texels.pitch, texels.pitch, rows};
  }
};

}  // namespace ktest::detail::sim::device
