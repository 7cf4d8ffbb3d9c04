// Reads the descriptions of channels, resources and samplers, whose members and numbers are the same for both vendors.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <ktest/sim/api/common/basics.hpp>
#include <ktest/sim/device/memory.hpp>

namespace ktest::detail::sim::api::common {

enum : unsigned { signed_channels, unsigned_channels, float_channels, no_channels };
enum : unsigned { array_resource, mipmap_resource, linear_resource, pitched_resource };

template <class Channels>
[[nodiscard]] texel_format format_of(const Channels& asked) {
  const auto kind = static_cast<unsigned>(asked.f);
  require(kind != no_channels, error::invalid_channels);
  if (kind > float_channels) {
    throw unsupported_feature("a channel format other than signed, unsigned and float");
  }
  const int bits = asked.x;
  const unsigned channels = asked.y == 0 ? 1 : asked.z == 0 ? 2 : 4;
  const bool are_alike =
      asked.y == (channels > 1 ? bits : 0) && asked.z == (channels > 2 ? bits : 0) && asked.w == asked.z;
  require(are_alike && (bits == 16 || bits == 32 || (bits == 8 && kind != float_channels)), error::invalid_channels);
  constexpr channel_kind kinds[] = {channel_kind::signed_integer, channel_kind::unsigned_integer,
                                    channel_kind::floating};
  return {kinds[kind], channels, static_cast<unsigned>(bits) / 8};
}

template <class Channels>
[[nodiscard]] Channels channels_of(const texel_format& format) {
  const auto bits = [&](unsigned channel) {
    return channel < format.channels ? static_cast<int>(format.channel_bytes * 8) : 0;
  };
  const unsigned integer = format.kind == channel_kind::signed_integer ? signed_channels : unsigned_channels;
  return {bits(0), bits(1), bits(2), bits(3),
          static_cast<decltype(Channels::f)>(format.kind == channel_kind::floating ? float_channels : integer)};
}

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

template <class Resource>
[[nodiscard]] image image_of(call& now, const Resource& resource) {
  const auto kind = static_cast<unsigned>(resource.resType);
  if (kind == array_resource) return array_at(now, resource.res.array.array).texels;
  if (kind == mipmap_resource) throw unsupported_feature("mipmaps");
  if (kind == linear_resource) {
    const auto& range = resource.res.linear;
    const texel_format format = format_of(range.desc);
    const std::size_t width = range.sizeInBytes / format.bytes();
    require(width != 0 && width <= image_limits::linear_texels);
    return image_in_memory(now, range.devPtr, format, width, 0, range.sizeInBytes);
  }
  require(kind == pitched_resource);
  const auto& rows = resource.res.pitch2D;
  const texel_format format = format_of(rows.desc);
  const std::size_t pitch = rows.pitchInBytes;
  require(rows.height != 0 && fits({rows.width, rows.height, 0}, image_limits::pitched));
  require(pitch % image_limits::pitch_alignment == 0 && rows.width * format.bytes() <= pitch &&
          pitch <= image_limits::pitch);
  return image_in_memory(now, rows.devPtr, format, rows.width, rows.height, pitch);
}

/// The caller may have stored any number in it, and loading that as the enumeration would be undefined.
template <class Enumeration>
[[nodiscard]] unsigned number_in(const Enumeration& field) {
  static_assert(sizeof field == sizeof(unsigned));
  unsigned number = 0;
  std::memcpy(&number, &field, sizeof number);
  return number;
}

template <class Sampler>
[[nodiscard]] sampling sampling_of(const Sampler& asked, const image& texels) {
  if (asked.sRGB != 0) throw unsupported_feature("sRGB textures");
  require(number_in(asked.readMode) <= 1);
  sampling how;
  how.normalises_integers = asked.readMode != 0;
  require(!how.normalises_integers || texels.format.channel_bytes < 4, error::invalid_normalisation);
  if (texels.is_linear) {
    // It has no modes, and a fetch beyond it gives zeros.
    how.address[0] = address_mode::border;
    return how;
  }

  require(number_in(asked.filterMode) <= 1);
  how.is_filtered = asked.filterMode != 0;
  require(!how.is_filtered || how.normalises_integers || texels.format.kind == channel_kind::floating,
          error::invalid_filter);
  how.normalises_coordinates = asked.normalizedCoords != 0;
  for (int axis = 0; axis < 3; ++axis) {
    const unsigned mode = number_in(asked.addressMode[axis]);
    require(mode <= static_cast<unsigned>(address_mode::border));
    const bool is_kept = how.normalises_coordinates || static_cast<address_mode>(mode) == address_mode::border;
    how.address[axis] = is_kept ? static_cast<address_mode>(mode) : address_mode::clamp;
  }
  std::memcpy(how.border, asked.borderColor, sizeof how.border);
  return how;
}

}  // namespace ktest::detail::sim::api::common
