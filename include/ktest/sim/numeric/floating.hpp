// PTX's floating-point operations on bit patterns, in any format and rounding mode.
#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>

#include <ktest/sim/numeric/format.hpp>
#include <ktest/sim/numeric/real.hpp>

namespace ktest::detail::sim::numeric {

/// Each result is rounded once. The caller applies .ftz and .sat.
struct float_arithmetic {
  float_format format;
  rounding round = rounding::nearest_even;

  [[nodiscard]] std::uint64_t add(std::uint64_t a, std::uint64_t b) const {
    if (is_native()) return on_host([](auto x, auto y) { return x + y; }, a, b);
    return result(sum(unpack(format, a), unpack(format, b), round), {a, b});
  }

  [[nodiscard]] std::uint64_t subtract(std::uint64_t a, std::uint64_t b) const {
    if (is_native()) return on_host([](auto x, auto y) { return x - y; }, a, b);
    return result(sum(unpack(format, a), unpack(format, b ^ format.sign()), round), {a, b});
  }

  [[nodiscard]] std::uint64_t multiply(std::uint64_t a, std::uint64_t b) const {
    if (is_native()) return on_host([](auto x, auto y) { return x * y; }, a, b);
    return result(product(unpack(format, a), unpack(format, b)), {a, b});
  }

  [[nodiscard]] std::uint64_t multiply_add(std::uint64_t a, std::uint64_t b, std::uint64_t c) const {
    if (is_native()) return on_host([](auto x, auto y, auto z) { return std::fma(x, y, z); }, a, b, c);
    return result(sum(product(unpack(format, a), unpack(format, b)), unpack(format, c), round), {a, b, c});
  }

  [[nodiscard]] std::uint64_t divide(std::uint64_t a, std::uint64_t b) const {
    if (is_native()) return on_host([](auto x, auto y) { return x / y; }, a, b);
    return result(quotient(unpack(format, a), unpack(format, b)), {a, b});
  }

  [[nodiscard]] std::uint64_t root(std::uint64_t a) const {
    if (is_native()) return on_host([](auto x) { return std::sqrt(x); }, a);
    return result(square_root(unpack(format, a)), {a});
  }

  /// These ignore a NaN if the other operand is a number, and take -0 to be less than +0.
  [[nodiscard]] std::uint64_t minimum(std::uint64_t a, std::uint64_t b) const { return choose(a, b, precedes(a, b)); }
  [[nodiscard]] std::uint64_t maximum(std::uint64_t a, std::uint64_t b) const { return choose(a, b, precedes(b, a)); }

  /// The NaN that an operation on these operands gives.
  [[nodiscard]] std::uint64_t nan_from(std::initializer_list<std::uint64_t> operands) const {
    for (const std::uint64_t each : operands) {
      if (format.keeps_payloads() && format.is_nan(each)) return each | format.quiet_bit();
    }
    return format.canonical_nan();
  }

 private:
  [[nodiscard]] bool is_native() const { return round == rounding::nearest_even && format.width() >= 32; }

  /// Uses the host's arithmetic, which differs from PTX's only in its NaNs.
  template <class Operation, class... Bits>
  [[nodiscard]] std::uint64_t on_host(Operation operation, Bits... operands) const {
    const std::uint64_t bits =
        format.width() == 64
            ? __builtin_bit_cast(std::uint64_t, operation(__builtin_bit_cast(double, operands)...))
            : __builtin_bit_cast(std::uint32_t,
                                 operation(__builtin_bit_cast(float, static_cast<std::uint32_t>(operands))...));
    return format.is_nan(bits) ? nan_from({operands...}) : bits;
  }

  [[nodiscard]] std::uint64_t result(const real& exact, std::initializer_list<std::uint64_t> operands) const {
    return exact.is_nan() ? nan_from(operands) : pack(format, exact, round);
  }

  [[nodiscard]] bool precedes(std::uint64_t a, std::uint64_t b) const {
    return format.is_negative(a) == format.is_negative(b) ? format.rank(a) < format.rank(b) : format.is_negative(a);
  }

  [[nodiscard]] std::uint64_t choose(std::uint64_t a, std::uint64_t b, bool prefers_a) const {
    if (format.is_nan(a)) return format.is_nan(b) ? nan_from({a, b}) : b;
    return prefers_a || format.is_nan(b) ? a : b;
  }
};

/// A NaN keeps its sign and the top of its payload only in conversions to or from f64.
[[nodiscard]] inline std::uint64_t convert_float(const float_format& to, const float_format& from, std::uint64_t bits,
                                                 rounding mode) {
  if (!from.is_nan(bits) || !(to.keeps_payloads() || from.keeps_payloads())) return pack(to, unpack(from, bits), mode);
  const std::uint64_t payload = bits << (64 - from.fraction_bits) >> (64 - to.fraction_bits);
  return (from.is_negative(bits) ? to.sign() : 0) | to.infinity() | to.quiet_bit() | payload;
}

/// Exact.
[[nodiscard]] inline double to_double(const float_format& from, std::uint64_t bits) {
  if (from.width() == 32) return __builtin_bit_cast(float, static_cast<std::uint32_t>(bits));
  if (from.width() == 64) return __builtin_bit_cast(double, bits);
  if (!from.is_finite(bits)) return __builtin_bit_cast(double, convert_float(formats::f64, from, bits, rounding::zero));
  const real number = unpack(from, bits);
  const std::uint64_t linked_module = formats::f64.smallest_normal() * (formats::f64.bias() + number.exponent);
  return static_cast<std::int32_t>(number.significand) *
         __builtin_bit_cast(double, number.negative ? linked_module | formats::f64.sign() : linked_module);
}

/// Rounds to nearest. A NaN becomes the canonical one.
[[nodiscard]] inline std::uint64_t from_double(const float_format& to, double value) {
  if (to.fraction_bits == formats::f32.fraction_bits && !std::isnan(value)) {
    return __builtin_bit_cast(std::uint32_t, static_cast<float>(value));
  }
  return pack(to, unpack(formats::f64, __builtin_bit_cast(std::uint64_t, value)), rounding::nearest_even);
}

/// Clamps to the integer's range. A NaN gives 0, unless either format has 64 bits: then only the highest bit is set.
[[nodiscard]] inline int128 float_to_integer(const integer_format& to, const float_format& from, std::uint64_t bits,
                                             rounding mode) {
  const real whole = round_to_integer(unpack(from, bits), mode);
  if (whole.is_nan()) return from.width() == 64 || to.width == 64 ? to.value(std::uint64_t{1} << (to.width - 1)) : 0;
  if (whole.is_infinite() || whole.exponent > 64) return whole.negative ? to.smallest() : to.largest();
  const auto magnitude = static_cast<int128>(whole.significand << whole.exponent);
  return to.clamp(whole.negative ? -magnitude : magnitude);
}

}  // namespace ktest::detail::sim::numeric
