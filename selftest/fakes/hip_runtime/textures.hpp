// Textures. They are sampled by ktest's own reference, so what this tests is that the texels and the sampler arrive
// through HIP's calls as the test gave them, and not how a GPU filters.
#pragma once

#include <hip/hip_runtime_api.h>

#include <cstdint>
#include <vector>

#include <ktest/data/sampling.hpp>

namespace stand_in {

namespace core = ktest::detail::core;

struct texel_array {
  core::texture_description description;
  std::vector<char> texels{};

  [[nodiscard]] std::size_t texel_bytes() const {
    return std::size_t{description.channels} * description.channel.bytes;
  }
};

inline texel_array* make_array(const hipChannelFormatDesc& format, hipExtent size) {
  using kind = core::value_kind;
  const kind each = format.f == hipChannelFormatKindFloat    ? kind::floating
                    : format.f == hipChannelFormatKindSigned ? kind::signed_integer
                                                             : kind::unsigned_integer;
  const unsigned channels = 1 + (format.y != 0) + (format.z != 0) + (format.w != 0);
  const auto length = [](std::size_t axis) { return axis != 0 ? static_cast<long long>(axis) : 1; };
  return new texel_array{{{each, static_cast<unsigned>(format.x / 8)},
                          channels,
                          1 + (size.height != 0) + (size.depth != 0),
                          {length(size.width), length(size.height), length(size.depth)},
                          {},
                          nullptr,
                          0}};
}

inline void upload(const hipMemcpy3DParms& copy) {
  auto& to = *reinterpret_cast<texel_array*>(copy.dstArray);
  for (std::size_t slice = 0; slice < copy.extent.depth; ++slice) {
    for (std::size_t row = 0; row < copy.extent.height; ++row) {
      const char* const from =
          static_cast<const char*>(copy.srcPtr.ptr) + (slice * copy.srcPtr.ysize + row) * copy.srcPtr.pitch;
      to.texels.insert(to.texels.end(), from, from + copy.extent.width * to.texel_bytes());
    }
  }
}

/// A kernel loads the first 16 words, and passes them to the instruction.
struct alignas(32) texture_object {
  const core::texture_description* self = &description;
  // With this bit of the sampler's third word set, the device library leaves the coordinates as they are.
  std::uint32_t words[14] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1 << 20};
  core::texture_description description{};
};

/// Null for a read mode that the reference does not have.
inline texture_object* make_texture(const texel_array& array, const hipTextureDesc& sampler) {
  if (array.description.normalizes_texels() != (sampler.readMode == hipReadModeNormalizedFloat)) return nullptr;
  constexpr core::address by_number[] = {core::address::wrap, core::address::clamp, core::address::mirror,
                                         core::address::border};
  auto* const made = new texture_object;
  made->description = array.description;
  made->description.texels = array.texels.data();
  made->description.how = {sampler.filterMode == hipFilterModeLinear ? core::filter::linear : core::filter::nearest,
                           by_number[sampler.addressMode[0]], sampler.normalizedCoords != 0};
  return made;
}

using four_floats = float __attribute__((vector_size(16)));
using first_words = std::uint64_t __attribute__((vector_size(16)));  // of the image's descriptor

inline four_floats sample(first_words image, unsigned wanted_channels, float x, float y, float z) {
  const auto& texture =
      *reinterpret_cast<const core::texture_description*>(image[0]);  // NOLINT(performance-no-int-to-ptr)
  four_floats result{};
  for (unsigned channel = 0, count = 0; channel < texture.channels; ++channel) {
    if ((wanted_channels >> channel & 1) == 0) continue;
    result[count++] = static_cast<float>(ktest::detail::data::reference_sample(texture, channel, x, y, z).value());
  }
  return result;
}

// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {

float amdgcn_rcp_f32(float x) { return 1 / x; }
four_floats amdgcn_image_sample_1d_v4f32_f32(unsigned channels, float x, first_words image) {
  return sample(image, channels, x, 0, 0);
}
float amdgcn_image_sample_2d_f32_f32(unsigned channels, float x, float y, first_words image) {
  return sample(image, channels, x, y, 0)[0];
}
float amdgcn_image_sample_3d_f32_f32(unsigned channels, float x, float y, float z, first_words image) {
  return sample(image, channels, x, y, z)[0];
}

}  // extern "C"
// NOLINTEND(misc-definitions-in-headers)

}  // namespace stand_in
