// What a texture gives at a point, by the CUDA programming guide's "Texture Fetching". The simulator has an
// independent implementation, so that each can be tested against the other.
#pragma once

#include <cmath>
#include <cstddef>

#include <ktest/core/texture.hpp>
#include <ktest/data/floating.hpp>

namespace ktest::detail::data {

/// One channel at one point.
class reference_sample {
 public:
  reference_sample(const core::texture_description& texture, unsigned channel, float x, float y, float z)
      : texture_(texture), channel_(channel), point_{x, y, z}, sizes_{texture.size.x, texture.size.y, texture.size.z} {}

  [[nodiscard]] double value() const { return along(texture_.dimensions - 1, 0); }

 private:
  /// Filters from this axis down to x, within the row or slice that the higher axes have chosen.
  [[nodiscard]] double along(int axis, long long chosen) const {
    if (axis < 0) return texel(static_cast<std::size_t>(chosen));
    const long long size = sizes_[axis];
    const auto at = [&](double place) {
      auto index = static_cast<long long>(place);
      if (index < 0 || index >= size) {
        if (texture_.how.address == core::address::border) return 0.0;
        index = texture_.how.address == core::address::wrap ? (index + size) % size : index < 0 ? 0 : size - 1;
      }
      return along(axis - 1, chosen * size + index);
    };

    const double x = coordinate(axis);
    if (texture_.how.filter == core::filter::nearest) return at(std::floor(x));
    const double i = std::floor(x - 0.5);
    const double alpha = std::round((x - 0.5 - i) * 256) / 256;
    // An infinite texel that has no weight must not make the sum a NaN.
    if (alpha <= 0 || alpha >= 1) return at(i + alpha);
    return (1 - alpha) * at(i) + alpha * at(i + 1);
  }

  /// In texels, and at most one of them outside.
  [[nodiscard]] double coordinate(int axis) const {
    const auto size = static_cast<double>(sizes_[axis]);
    const core::address mode = texture_.how.address;
    double x = point_[axis];
    if (mode == core::address::wrap || mode == core::address::mirror) {
      const double whole = std::floor(x);
      const bool is_odd = std::fabs(std::fmod(whole, 2)) > 0;
      // Just below an integer the difference can round up to 1.
      x = std::isfinite(x) ? std::fmin(x - whole, std::nextafter(1.0, 0.0)) : 0;
      if (mode == core::address::mirror && is_odd) x = 1 - x;
    }
    if (std::isnan(x)) return 0;
    return std::fmax(-1, std::fmin(texture_.how.normalized ? x * size : x, size + 1));
  }

  [[nodiscard]] double texel(std::size_t index) const {
    const core::number_type type = texture_.channel;
    const std::size_t offset = (index * texture_.channels + channel_) * type.bytes;
    word bits = 0;
    __builtin_memcpy(&bits, static_cast<const char*>(texture_.texels) + offset, type.bytes);
    if (!texture_.holds_integers()) return widen(format_of(type), bits);

    const word sign = type.kind == core::value_kind::signed_integer ? 1ULL << (8 * type.bytes - 1) : 0;
    const double number = static_cast<double>(bits ^ sign) - static_cast<double>(sign);
    if (!texture_.normalizes_texels()) return number;
    const word largest = (sign != 0 ? sign : 1ULL << (8 * type.bytes)) - 1;
    return static_cast<float>(std::fmax(number / static_cast<double>(largest), -1));
  }

  const core::texture_description& texture_;
  unsigned channel_;
  float point_[3];
  long long sizes_[3];
};

}  // namespace ktest::detail::data
