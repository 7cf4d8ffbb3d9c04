// Texture fetches: tex and tld4.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include <ktest/sim/instructions/texture/image_operands.hpp>
#include <ktest/sim/numeric/floating.hpp>
#include <ktest/sim/numeric/footprint.hpp>

namespace ktest::detail::sim::instructions::texture {

using namespace numeric;

/// The four result registers. They hold floats or integers as the texture says, whatever type the instruction names.
using texel_value = std::array<std::uint32_t, 4>;

[[nodiscard]] inline std::uint32_t promote_channel(const image_object& texture, std::uint32_t bits) {
  const texel_format& format = texture.texels.format;
  if (format.channel_bytes == 4) return bits;
  if (format.kind == channel_kind::floating) return to_cell(static_cast<float>(to_double(formats::f16, bits)));
  const std::int32_t range = 1 << (8 * format.channel_bytes);
  const std::int32_t largest = (format.kind == channel_kind::signed_integer ? range / 2 : range) - 1;
  auto value = static_cast<std::int32_t>(bits);
  if (value > largest) value -= range;
  if (!texture.how.normalises_integers) return to_cell(value);
  return to_cell(std::max(static_cast<float>(value) / static_cast<float>(largest), -1.0F));
}

/// One lane's access to a texture.
class texture_fetch {
 public:
  static constexpr int first_offset = image_operand::rest;
  static constexpr int first_result = first_offset + 3;

  /// A gather reads the texels that a linear filter would, whatever the texture's filter mode.
  texture_fetch(const step& now, int lane, bool gathers)
      : now_(now), lane_(lane), texture_(accessed_object(now, lane, false)) {
    const bool has_indices = now.mode().source_type != ptx::type::f32;
    if (has_indices ? texture_.how.normalises_coordinates : texture_.texels.is_linear) {
      stop_with(lane, fault_kind::unsupported, finding_kind::unsupported, "%s",
                has_indices ? "a fetch by index from a texture with normalised coordinates"
                            : "a sample of a texture over linear memory, which only tex1Dfetch can read");
    }
    is_filtered_ = gathers || (texture_.how.is_filtered && !has_indices);
    for (int axis = 0; axis < geometry_of(now.mode()).dimensions; ++axis) {
      const texture_axis along{texture_.texels.size[axis], texture_.how.address[axis]};
      double position = now.get<std::int32_t>(image_operand::x + axis, lane);
      if (!has_indices) position = now.get<float>(image_operand::x + axis, lane);
      if (texture_.how.normalises_coordinates) position *= static_cast<double>(along.size);
      position += now.get<std::int32_t>(first_offset + axis, lane);
      axes_[axis] = is_filtered_ ? along.between(position) : along.nearest(position);
    }
    if (!texture_.texels.is_layered) return;
    const std::int64_t layer = now.get<std::uint32_t>(image_operand::layer, lane);
    axes_[2].index[0] = std::min(layer, texture_.texels.size[2] - 1);
  }

  /// A texel with no weight is not read.
  [[nodiscard]] texel_value sample() const {
    if (!is_filtered_) return corner(0);
    double sums[4] = {};
    for (unsigned which = 0; which < 8; ++which) {
      const std::int64_t weight =
          axes_[0].weight[which & 1] * axes_[1].weight[which >> 1 & 1] * axes_[2].weight[which >> 2];
      if (weight == 0) continue;
      const texel_value texel = corner(which);
      for (std::size_t channel = 0; channel < 4; ++channel) {
        sums[channel] += static_cast<double>(weight) * from_cell<float>(texel[channel]);
      }
    }
    texel_value result{};
    for (std::size_t channel = 0; channel < 4; ++channel) {
      result[channel] = to_cell(static_cast<float>(sums[channel] / (whole_weight * whole_weight * whole_weight)));
    }
    return result;
  }

  /// Counter-clockwise from the lower left, where y runs downwards.
  [[nodiscard]] texel_value gather(std::size_t channel) const {
    return {corner(0b10)[channel], corner(0b11)[channel], corner(0b01)[channel], corner(0b00)[channel]};
  }

 private:
  /// Bit n of `which` chooses the side on axis n. A channel that the format lacks is 0.
  [[nodiscard]] __attribute__((noinline)) texel_value corner(unsigned which) const {
    const std::int64_t x = axes_[0].index[which & 1];
    const std::int64_t y = axes_[1].index[which >> 1 & 1];
    const std::int64_t z = axes_[2].index[which >> 2];
    const texel_format& format = texture_.texels.format;
    texel_value result{};
    if (x == in_the_border || y == in_the_border || z == in_the_border) {
      std::copy_n(texture_.how.border, format.channels, result.begin());
      return result;
    }
    const std::uint64_t address = texture_.texels.address_of(x * format.bytes(), y, z);
    const lane_access texel = resolve_lane(now_, lane_, now_.instruction->memory, address, format.bytes());
    for (std::size_t channel = 0; channel < format.channels; ++channel) {
      const std::uint64_t offset = channel * format.channel_bytes;
      result[channel] = promote_channel(texture_, static_cast<std::uint32_t>(texel.read(offset, format.channel_bytes)));
      // A gather sends each texel to one result, but it is announced as if it went to all four.
      for (int index = 0; index < 4; ++index) {
        const std::int64_t wanted = now_.instruction->immediate >= 0 ? now_.instruction->immediate : index;
        if (wanted != static_cast<std::int64_t>(channel)) continue;
        texel.load(offset, format.channel_bytes, {first_result + index, lane_},
                   is_filtered_ ? events::load_conversion::filter : events::load_conversion::format);
      }
    }
    return result;
  }

  const step& now_;
  int lane_;
  const image_object& texture_;
  bool is_filtered_;
  footprint axes_[3];
};

/// Operands: the image's; three offsets; four results, and whether they are resident. `immediate` is the channel to
/// gather, or negative.
inline void fetch_texels(step& now) {
  const bool gathers = now.instruction->immediate >= 0;
  for (const int lane : lanes_of{now.active}) {
    const texture_fetch fetch(now, lane, gathers);
    int operand = texture_fetch::first_result;
    for (const std::uint32_t each :
         gathers ? fetch.gather(static_cast<std::size_t>(now.instruction->immediate)) : fetch.sample()) {
      now.set(operand++, lane, each);
    }
    now.set(operand, lane, true);
  }
}

inline void decode_texture_fetch(decoder& form) {
  std::int64_t channel = -1;
  if (form.name() == "tld4") channel = static_cast<std::int64_t>(form.require_one_of({"r", "g", "b", "a"}));
  if (form.has("grad")) form.refuse("mipmaps and anisotropic filters are not simulated");
  form.take("base");
  // A texture has a single mipmap level, so the requested level does not matter.
  const bool has_level = form.take("level");
  if (has_level) static_cast<void>(form.syntax(2));
  take_geometry(form);
  const int count = form.take_vector_size();
  const ptx::type type = form.take_type();
  if (count != 4 || ptx::size_of(type) != 4) form.refuse("only four results of 32 bits are modelled");
  form.mode.source_type = form.take_type();
  form.memory.reads = true;

  read_image_operand(form, 1, form.mode.source_type);
  if (const int offsets = has_level ? 3 : 2; offsets < form.operand_count()) {
    if (form.syntax(offsets).what != ptx::operand::kind::vector) form.refuse("depth textures are not simulated");
    read_axes(form, form.syntax(offsets), 0, ptx::type::s32);
  } else {
    for (int axis = 0; axis < 3; ++axis) form.read(form.constant(ptx::type::s32, 0));
  }
  const ptx::operand& results = form.syntax(0);
  form.write(form.is_pair(0) ? results.parts[0] : results, type, count);
  form.is_pair(0) ? form.write(results.parts[1], ptx::type::pred) : form.write(form.temporary(ptx::type::pred));
  form.emit(fetch_texels).immediate = channel;
}

inline constexpr instruction_entry texture_instructions[] = {
    {"tex", decode_texture_fetch,
     "1-D to 3-D and layered, with offsets and `.level`; not cube maps, `.grad`, depth textures or `.f16` results"},
    {"tld4", decode_texture_fetch, "2-D and layered, with offsets"},
    {"txq", decode_image_query, "sizes and counts, `.normalized_coords`, `.filter_mode`"},
};

}  // namespace ktest::detail::sim::instructions::texture
