// Which texels of one axis a texture coordinate touches, and with what weights. Positions are measured in texels.
/// In the order of cudaTextureAddressMode.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace ktest::detail::sim::numeric {

enum class address_mode : std::uint8_t { wrap, clamp, mirror, border };

/// A weight has eight fractional bits.
inline constexpr std::int64_t whole_weight = 256;

/// The index of a texel that lies beyond a border.
inline constexpr std::int64_t in_the_border = -1;

struct footprint {
  std::int64_t index[2] = {};
  std::int64_t weight[2] = {whole_weight, 0};
};

struct texture_axis {
  std::int64_t size;
  address_mode mode;

  [[nodiscard]] footprint nearest(double position) const {
    const std::int64_t index = resolve(static_cast<std::int64_t>(std::floor(fold(position).position)));
    return {{index, index}};
  }

  /// The texels whose centres lie on either side, the one towards lower coordinates first.
  [[nodiscard]] footprint between(double position) const {
    const auto [folded, is_reflected] = fold(position);
    // Counted from the centre of texel -2, so that it is never negative.
    const auto steps = static_cast<std::int64_t>(std::floor(folded * whole_weight + 0.5)) + whole_weight * 3 / 2;
    const std::int64_t low = resolve(steps / whole_weight - 2);
    const std::int64_t high = resolve(steps / whole_weight - 1);
    const std::int64_t share = steps % whole_weight;
    if (is_reflected) return {{high, low}, {share, whole_weight - share}};
    return {{low, high}, {whole_weight - share, share}};
  }

 private:
  struct folded_position {
    double position;  // at most one texel outside
    bool is_reflected = false;
  };

  /// Applies the address mode. A NaN, or an infinity on a repeating axis, counts as 0.
  [[nodiscard]] folded_position fold(double position) const {
    const auto length = static_cast<double>(size);
    const bool repeats = mode == address_mode::wrap || mode == address_mode::mirror;
    if (std::isnan(position) || (repeats && std::isinf(position))) return {0};
    if (!repeats) return {std::clamp(position, -1.0, length + 1)};
    const double period = mode == address_mode::mirror ? 2 * length : length;
    double rest = std::fmod(position, period);
    if (rest < 0) rest = std::min(rest + period, std::nextafter(period, 0.0));
    return rest < length ? folded_position{rest} : folded_position{period - rest, true};
  }

  [[nodiscard]] std::int64_t resolve(std::int64_t index) const {
    if (index >= 0 && index < size) return index;
    if (mode == address_mode::border) return in_the_border;
    return (index < 0) == (mode == address_mode::wrap) ? size - 1 : 0;
  }
};

}  // namespace ktest::detail::sim::numeric
