// Which floating-point numbers an instruction takes and gives, and which of those are not finite.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include <ktest/ptx/type.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::tools::finite {

enum class special : std::uint8_t { none, infinity, nan };

struct number_format {
  unsigned bytes = 0;  // 0 if it is not a floating-point type
  int fraction_bits = 0;
  bool has_infinity = true;

  [[nodiscard]] std::uint64_t sign() const { return std::uint64_t{1} << (8 * bytes - 1); }
  [[nodiscard]] std::uint64_t least_normal() const { return std::uint64_t{1} << fraction_bits; }

  [[nodiscard]] std::uint64_t bits_at(const std::byte* place) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, place, bytes);
    return bits;
  }

  [[nodiscard]] special kind_of(std::uint64_t bits) const {
    const std::uint64_t magnitude = bits & (sign() - 1);
    if (!has_infinity) return magnitude == sign() - 1 ? special::nan : special::none;
    const std::uint64_t infinity = sign() - least_normal();
    return magnitude < infinity ? special::none : magnitude == infinity ? special::infinity : special::nan;
  }

  /// It is not a NaN.
  [[nodiscard]] double value_of(std::uint64_t bits) const {
    const auto exponent = static_cast<int>((bits & (sign() - 1)) >> fraction_bits);
    const auto bias = static_cast<int>(sign() / least_normal() / 2 - 1);
    const std::uint64_t significand = bits % least_normal() + (exponent != 0 ? least_normal() : 0);
    const double magnitude =
        kind_of(bits) == special::infinity
            ? HUGE_VAL
            : std::ldexp(static_cast<double>(significand), (exponent != 0 ? exponent : 1) - bias - fraction_bits);
    return (bits & sign()) != 0 ? -magnitude : magnitude;
  }
};

/// Of one element, for a packed type.
[[nodiscard]] inline number_format format_named(std::string_view name) {
  if (support::ends_with(name, "x2")) name.remove_suffix(2);
  if (name == "f64") return {8, 52};
  if (name == "f32" || name == "tf32") return {4, 23};
  if (name == "f16") return {2, 10};
  if (name == "bf16") return {2, 7};
  if (name == "e5m2") return {1, 2};
  return name == "e4m3" ? number_format{1, 3, false} : number_format{};
}

/// What an instruction does with floating-point numbers.
struct signature {
  enum class role : std::uint8_t { unknown, moves_bits, passes_on, computes, multiplies_matrices, ends_logarithm };

  role does = role::unknown;
  number_format result{};
  number_format source{};
  number_format addend{};  // of a matrix product
  bool packs_result = false;
  bool packs_source = false;
};

/// `opcode` has its modifiers, as in "cvt.rn.f16x2.f32".
[[nodiscard]] inline signature signature_of(std::string_view opcode) {
  using role = signature::role;
  std::string_view types[4];
  std::size_t count = 0;
  for (const std::string_view word : support::split(opcode, '.')) {
    if (count < 4 && (ptx::type_named(word) || format_named(word).bytes != 0)) types[count++] = word;
  }
  const auto is_among = [name = opcode.substr(0, opcode.find('.'))](std::string_view names) {
    for (const std::string_view each : support::split(names, ' ')) {
      if (each == name) return true;
    }
    return false;
  };
  const number_format result = format_named(types[0]);
  if (result.bytes == 0) return {role::moves_bits};
  if (is_among("mma") || support::starts_with(opcode, "wmma.mma")) {
    // wmma does not name the type of its factors if that is f16.
    return {role::multiplies_matrices,      result, format_named(count > 2 ? types[1] : "f16"),
            format_named(types[count - 1]), true,   true};
  }
  const bool computes = is_among("add sub mul mad fma div rcp sqrt rsqrt ex2 lg2 sin cos tanh cvt amdgcn");
  if (!computes && !is_among("neg abs min max copysign")) return {role::moves_bits};
  const std::string_view source = types[count - 1];
  return {computes ? role::computes : role::passes_on,
          result,
          format_named(source),
          {},
          support::ends_with(types[0], "x2"),
          support::ends_with(source, "x2")};
}

}  // namespace ktest::detail::sim::tools::finite
