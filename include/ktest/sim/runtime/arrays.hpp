// CUDA arrays, and how large the images of every simulated device can be.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <ktest/sim/engine.hpp>
#include <ktest/sim/runtime/handles.hpp>

namespace ktest::detail::sim::runtime {

/// Width, height and depth or layers, as cudaMalloc3DArray takes them: 0 on an axis that does not exist.
using array_size = std::array<std::size_t, 3>;

/// The same from compute capability 7.5 to 9.0.
namespace largest {
inline constexpr array_size texture_1d{131072, 0, 0};
inline constexpr array_size surface_1d{32768, 0, 0};
inline constexpr array_size image_2d{131072, 65536, 0};
inline constexpr array_size gathered_2d{32768, 32768, 0};
inline constexpr array_size image_3d{16384, 16384, 16384};
inline constexpr array_size alternative_3d{8192, 8192, 32768};
inline constexpr array_size layered_1d{32768, 0, 2048};
inline constexpr array_size layered_2d{32768, 32768, 2048};
inline constexpr array_size pitched{131072, 65000, 0};
inline constexpr std::size_t texture_pitch = 2097120;
inline constexpr std::size_t linear_texels = std::size_t{1} << 28;
}  // namespace largest

inline constexpr std::size_t texture_pitch_alignment = 32;

[[nodiscard]] inline bool fits(const array_size& size, const array_size& limit) {
  return size[0] != 0 && size[0] <= limit[0] && size[1] <= limit[1] && size[2] <= limit[2];
}

[[nodiscard]] inline texel_format format_of(const cudaChannelFormatDesc& asked) {
  require(asked.f != cudaChannelFormatKindNone, cudaErrorInvalidChannelDescriptor);
  if (static_cast<unsigned>(asked.f) > cudaChannelFormatKindFloat) {
    throw unsupported_use("a channel format other than signed, unsigned and float");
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

/// Its rows lie side by side.
struct array {
  image texels;
  cudaChannelFormatDesc channels;
  cudaExtent extent;
  unsigned flags;

  /// As one side of a copy. Refuses a box, which counts in bytes along x, that leaves it or splits a texel.
  [[nodiscard]] cudaPitchedPtr around(cudaPos corner, cudaExtent size) const {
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

/// What a texture or surface object was made from.
struct image_description {
  cudaResourceDesc resource;
  cudaTextureDesc sampler;
};

}  // namespace ktest::detail::sim::runtime
