// Small helpers for the bits and bytes of values.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace ktest::detail::sim::numeric {

/// For functions that a loop over lanes calls. The compiler vectorises the loop only once they are inlined.
#define KTEST_DETAIL_INLINE __attribute__((always_inline)) inline

[[nodiscard]] constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t step) {
  return (value + step - 1) / step * step;
}

/// The unsigned type in which a register holds one lane's value of type T.
template <class T>
using cell = std::conditional_t<(sizeof(T) > 4), std::uint64_t, std::uint32_t>;

template <class To, class From>
[[nodiscard]] KTEST_DETAIL_INLINE To bits_as(From from) {
  return __builtin_bit_cast(To, from);
}

template <class T>
[[nodiscard]] KTEST_DETAIL_INLINE T from_cell(cell<T> bits) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(bits);
  } else {
    return bits_as<T>(bits);
  }
}

/// Sign-extends a signed integer, as PTX does where a register is wider than the instruction's type.
template <class T>
[[nodiscard]] KTEST_DETAIL_INLINE cell<T> to_cell(T value) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<cell<T>>(value);  // NOLINT(bugprone-signed-char-misuse)
  } else {
    return bits_as<cell<T>>(value);
  }
}

template <class T>
[[nodiscard]] KTEST_DETAIL_INLINE T read_bytes(const std::byte* place) {
  T value;
  std::memcpy(&value, place, sizeof value);
  return value;
}

template <class T>
KTEST_DETAIL_INLINE void write_bytes(std::byte* place, T value) {
  std::memcpy(place, &value, sizeof value);
}

}  // namespace ktest::detail::sim::numeric
