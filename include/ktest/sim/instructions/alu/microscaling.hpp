// cvt to and from pairs of the microscaling formats: elements of 4 and 6 bits, and the scale ue8m0.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include <ktest/sim/instructions/alu/on_bits.hpp>
#include <ktest/sim/numeric/floating.hpp>

namespace ktest::detail::sim::instructions::alu::microscaling {

using ptx::type;
using std::uint64_t;

/// Every pattern is a number: there is no infinity and no NaN.
struct element_format {
  int exponent_bits;
  int fraction_bits;
  int stride;  // in bits, from one element of a pair to the other

  [[nodiscard]] uint64_t sign() const { return uint64_t{1} << (exponent_bits + fraction_bits); }
  [[nodiscard]] int least_exponent() const { return 2 - (1 << (exponent_bits - 1)); }  // of a normal number

  [[nodiscard]] double widen(uint64_t bits) const {
    const uint64_t magnitude = bits & (sign() - 1);
    const uint64_t doublings = std::max<uint64_t>(magnitude >> fraction_bits, 1) - 1;
    const double value = std::ldexp(static_cast<double>(magnitude - (doublings << fraction_bits)),
                                    least_exponent() + static_cast<int>(doublings) - fraction_bits);
    return (bits & sign()) != 0 ? -value : value;
  }

  /// To nearest even, and no further than the largest number, which a NaN also becomes.
  [[nodiscard]] uint64_t narrow(double value) const {
    if (std::isnan(value)) return sign() - 1;
    const double magnitude = std::min(std::fabs(value), widen(sign() - 1));
    const int exponent = std::max(std::ilogb(magnitude), least_exponent());
    const auto significand = static_cast<uint64_t>(std::nearbyint(std::ldexp(magnitude, fraction_bits - exponent)));
    const uint64_t bits = (static_cast<uint64_t>(exponent - least_exponent()) << fraction_bits) + significand;
    return std::signbit(value) ? bits | sign() : bits;
  }
};

/// `modes::operation` is an index into these, or `scale`.
inline constexpr element_format element_formats[] = {{2, 1, 4}, {2, 3, 8}, {3, 2, 8}};
inline constexpr std::size_t scale = 3;

/// In `modes::flags`.
enum flag : std::uint16_t { relu = 1, stays_finite = 2 };

/// A scale is 2 to the power of its bits minus 127, or a NaN if they are all set. It has no sign and no zero.
[[nodiscard]] inline uint64_t narrow_scale(const modes& mode, double value) {
  constexpr int nan = 255;
  if (std::isnan(value)) return nan;
  const double magnitude = std::clamp(std::fabs(value), 0x1p-127, 0x1p128);
  const int exponent = std::ilogb(magnitude);
  const int bits = exponent + 127 + (mode.round == rounding::up && magnitude > std::ldexp(1.0, exponent) ? 1 : 0);
  return static_cast<uint64_t>((mode.flags & stays_finite) != 0 ? std::min(bits, nan - 1) : bits);
}

[[nodiscard]] inline double rectified(const modes& mode, double value) {
  return (mode.flags & relu) != 0 && std::signbit(value) && !std::isnan(value) ? 0 : value;
}

/// With two separate sources, the first becomes the upper element.
inline uint64_t narrow_pair(const modes& mode, const source_bits& sources) {
  const float_format& from = float_format_of(mode.source_type);
  uint64_t results = 0;
  for (int index = 0; index < 2; ++index) {
    const uint64_t bits =
        mode.source_type == type::f32 ? from.element(sources[1 - index], 0) : from.element(sources[0], index);
    const double value = rectified(mode, to_double(from, bits));
    if (mode.operation == scale) {
      results |= narrow_scale(mode, value) << (8 * index);
    } else {
      results |= element_formats[mode.operation].narrow(value) << (element_formats[mode.operation].stride * index);
    }
  }
  return results;
}

inline uint64_t widen_pair(const modes& mode, const source_bits& sources) {
  uint64_t results = 0;
  for (int index = 0; index < 2; ++index) {
    double value = 0;
    if (mode.operation == scale) {
      const auto bits = static_cast<int>(sources[0] >> (8 * index) & 0xFF);
      value = bits == 0xFF ? NAN : std::ldexp(1.0, bits - 127);
    } else {
      value = element_formats[mode.operation].widen(sources[0] >> (element_formats[mode.operation].stride * index));
    }
    results |= from_double(float_format_of(mode.type), rectified(mode, value)) << (16 * index);
  }
  return results;
}

/// Returns false, and takes nothing, if the conversion has none of these formats.
[[nodiscard]] inline bool decode_conversion(decoder& form) {
  // The result's type is written before the source's.
  const auto position = [&](auto is_wanted) {
    return std::find_if(form.remaining().begin(), form.remaining().end(), is_wanted);
  };
  const auto is_narrow = [](std::string_view name) {
    return name == "e2m1x2" || name == "e2m3x2" || name == "e3m2x2" || name == "ue8m0x2";
  };
  const bool narrows =
      position(is_narrow) < position([](std::string_view name) { return ptx::type_named(name).has_value(); });
  const std::optional<std::size_t> which = form.take_one_of({"e2m1x2", "e2m3x2", "e3m2x2", "ue8m0x2"});
  if (!which) return false;

  modes& mode = form.mode;
  mode.operation = static_cast<std::uint8_t>(*which);
  const type pair = *which == 0 ? type::b8 : type::b16;
  if (*which != scale && form.take("relu")) mode.flags |= relu;
  if (narrows && *which == scale) {
    mode.round = form.require_one_of({"rz", "rp"}) == 0 ? rounding::zero : rounding::up;
  } else {
    form.require_one_of({"rn"});
  }
  if (!narrows) {
    mode.type = take_type_among(form, {type::f16x2, type::bf16x2});
    on_bits(form, widen_pair, mode.type, {pair});
    return true;
  }
  if (form.take("satfinite")) mode.flags |= stays_finite;
  mode.source_type = take_type_among(form, {type::f32, type::f16x2, type::bf16x2});
  bind_operands(form, pair, {mode.source_type});
  if (mode.source_type == type::f32) form.read(2, type::f32);
  emit_on_bits(form, narrow_pair);
  return true;
}

}  // namespace ktest::detail::sim::instructions::alu::microscaling
