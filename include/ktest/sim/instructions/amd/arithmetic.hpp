// The arithmetic of AMD's GPUs that PTX lacks. Where the hardware approximates, this rounds the host's result.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>

#include <ktest/sim/instructions/alu/on_bits.hpp>
#include <ktest/sim/numeric/floating.hpp>

namespace ktest::detail::sim::instructions::amd {

using alu::source_bits;
using namespace decoding;

[[nodiscard]] inline numeric::float_format format_of(const modes& mode) {
  namespace formats = numeric::formats;
  return mode.type == ptx::type::f64   ? formats::f64
         : mode.type == ptx::type::f32 ? formats::f32
         : mode.type == ptx::type::f16 ? formats::f16
                                       : formats::bf16;
}

[[nodiscard]] inline double number_in(const modes& mode, std::uint64_t bits) {
  return mode.type == ptx::type::f64 ? bits_as<double>(bits)
                                     : numeric::to_double(format_of(mode), format_of(mode).element(bits, 0));
}

[[nodiscard]] inline std::uint64_t bits_of(const modes& mode, double number) {
  return numeric::from_double(format_of(mode), number);
}

/// The hardware's sine and cosine take whole turns.
[[nodiscard]] inline double sine_of_turns(double turns) {
  constexpr double turn = 6.283185307179586476925;
  const double part = std::remainder(turns, 1.0);
  return std::sin(turn * (std::abs(part) > 0.25 ? std::copysign(0.5, part) - part : part));
}

[[nodiscard]] inline double cosine_of_turns(double turns) {
  return sine_of_turns(0.25 - std::abs(std::remainder(turns, 1.0)));
}
[[nodiscard]] inline double power_of_ten(double x) { return std::pow(10.0, x); }

[[nodiscard]] inline double mantissa_of(double x) {
  int exponent = 0;
  return std::frexp(x, &exponent);
}

template <double (*Function)(double)>
void decode_function(decoder& form) {
  form.mode.type = form.take_type();
  alu::bind_alike(form, 1);
  alu::emit_on_bits(form, [](const modes& mode, const source_bits& given) {
    return bits_of(mode, Function(number_in(mode, given[0])));
  });
}

inline std::uint64_t remainder_of(const modes& mode, const source_bits& given) {
  return bits_of(mode, std::fmod(number_in(mode, given[0]), number_in(mode, given[1])));
}

/// It never rounds up to 1.
inline std::uint64_t fraction_of(const modes& mode, const source_bits& given) {
  const double x = number_in(mode, given[0]);
  const std::uint64_t result = bits_of(mode, x - std::floor(x));
  return result == bits_of(mode, 1) ? result - 1 : result;
}

/// A NaN wins, and -0 is less than +0.
template <bool IsMaximum>
std::uint64_t extremum_of(const modes& mode, const source_bits& given) {
  const double one = number_in(mode, given[0]);
  const double other = number_in(mode, given[1]);
  if (std::isunordered(one, other)) return given[std::isnan(one) ? 0 : 1];
  return given[(one == other ? std::signbit(one) : one < other) != IsMaximum ? 0 : 1];
}

/// With a NaN it is the least of the others.
inline std::uint64_t median_of(const modes& mode, const source_bits& given) {
  const double a = number_in(mode, given[0]);
  const double b = number_in(mode, given[1]);
  const double c = number_in(mode, given[2]);
  if (std::isunordered(a, b) || std::isnan(c)) return bits_of(mode, std::fmin(std::fmin(a, b), c));
  return bits_of(mode, std::clamp(c, std::min(a, b), std::max(a, b)));
}

inline std::uint64_t exponent_of(const modes& mode, const source_bits& given) {
  const double x = number_in(mode, given[0]);
  return static_cast<std::uint32_t>(std::isfinite(x) && x != 0 ? std::ilogb(x) + 1 : 0);
}

inline std::uint64_t scaled_by_power(const modes& mode, const source_bits& given) {
  return bits_of(mode, std::ldexp(number_in(mode, given[0]), static_cast<std::int32_t>(given[1])));
}

/// The mask has a bit for a signalling and a quiet NaN, and then for the eight classes from -inf to +inf.
inline std::uint64_t is_in_class(const modes& mode, const source_bits& given) {
  const double x = number_in(mode, given[0]);
  const std::uint64_t magnitude = format_of(mode).magnitude(format_of(mode).element(given[0], 0));
  const std::uint64_t infinity = bits_of(mode, INFINITY);
  const std::uint64_t least_normal = infinity & (0 - infinity);
  if (std::isnan(x)) return given[1] >> ((magnitude & least_normal / 2) != 0 ? 1 : 0) & 1;
  const int rank = magnitude == 0 ? 0 : magnitude < least_normal ? 1 : magnitude < infinity ? 2 : 3;
  return given[1] >> (std::signbit(x) ? 5 - rank : 6 + rank) & 1;
}

/// v_trig_preop_f64: the segment of 53 bits of 2/pi with which a large angle is reduced.
inline std::uint64_t segment_of_two_over_pi(const modes& mode, const source_bits& given) {
  static constexpr std::uint64_t digits[] = {
      0xA2F9836E4E441529, 0xFC2757D1F534DDC0, 0xDB6295993C439041, 0xFE5163ABDEBBC561, 0xB7246E3A424DD2E0,
      0x06492EEA09D1921C, 0xFE1DEB1CB129A73E, 0xE88235F52EBB4484, 0xE99C7026B45F7E41, 0x3991D639835339F4,
      0x9C845F8BBDF9283B, 0x1FF897FFDE05980F, 0xEF2F118B5A0A6D1F, 0x6D367ECF27CB09B7, 0x4F463F669E5FEA2D,
      0x7527BAC7EBE5F17B, 0x3D0739F78A5292EA, 0x6BFB5FB11F8D5D08, 0x56033046FC7B0000};
  const auto exponent = static_cast<int>(given[0] >> 52 & 0x7FF);
  const int shift = 53 * static_cast<int>(given[1] & 31) + std::max(exponent - 1077, 0);
  std::uint64_t segment = 0;
  for (auto bit = static_cast<unsigned>(shift); bit < shift + 53U; ++bit)
    segment = 2 * segment + (bit / 64 < std::size(digits) ? digits[bit / 64] >> (63 - bit % 64) & 1 : 0);
  return bits_of(mode, std::ldexp(static_cast<double>(segment), -53 - shift + (exponent >= 1968 ? 128 : 0)));
}

template <alu::bits_function Function, int Sources>
void decode_alike(decoder& form) {
  form.mode.type = form.take_type();
  alu::bind_alike(form, Sources);
  alu::emit_on_bits(form, Function);
}

inline void decode_exponent(decoder& form) {
  form.mode.type = form.take_type();
  alu::on_bits(form, exponent_of, ptx::type::s32, {form.mode.type});
}

template <alu::bits_function Function, bool IsTest = false>
void decode_with_integer(decoder& form) {
  form.mode.type = form.take_type();
  alu::on_bits(form, Function, IsTest ? ptx::type::pred : form.mode.type, {form.mode.type, ptx::type::b32});
}

/// v_perm_b32. Selectors 8 to 11 copy the sign of an odd byte, 12 gives 0, and a higher one 0xFF.
inline std::uint64_t select_bytes(const modes& /*mode*/, const source_bits& given) {
  const std::uint64_t both = given[0] << 32 | given[1];
  std::uint64_t result = 0;
  for (int byte = 0; byte < 4; ++byte) {
    const std::uint64_t chosen = given[2] >> 8 * byte & 0xFF;
    const bool is_filled = chosen > 12 || (chosen >= 8 && chosen < 12 && (both >> (16 * (chosen - 8) + 15) & 1) != 0);
    result |= (chosen < 8 ? both >> 8 * chosen & 0xFF : is_filled ? 0xFF : 0) << 8 * byte;
  }
  return result;
}

inline void decode_select_bytes(decoder& form) {
  alu::on_bits(form, select_bytes, ptx::type::b32, {ptx::type::b32, ptx::type::b32, ptx::type::b32});
}

}  // namespace ktest::detail::sim::instructions::amd
