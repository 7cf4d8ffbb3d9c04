// A test's own scalars and vectors become the plain numbers that the runner works on.
#pragma once

#include <type_traits>

#include <ktest/core/number.hpp>
#include <ktest/data/buffer.hpp>
#include <ktest/device/capture.hpp>

namespace ktest::detail::dsl {

template <class T>
inline constexpr bool is_number =
    (std::is_arithmetic_v<T> || std::is_same_v<T, device::half> || device::is_bfloat16<T>) && sizeof(T) <= 8;

template <class T, bool IsVector = (device::components<T> > 0)>
struct scalars {
  using type = T;
};
template <class T>
struct scalars<T, true> {
  using type = device::component_of<T>;
};

/// T itself, or a vector type's component.
template <class T>
using scalar_of = typename scalars<T>::type;
template <class T>
inline constexpr unsigned scalars_in = device::components<T> > 0 ? device::components<T> : 1;

KTEST_DETAIL_CALLS_EITHER_SIDE
template <class T>
__host__ __device__ unsigned long long bits_of(const T& value) {
  unsigned long long bits = 0;
  __builtin_memcpy(&bits, static_cast<const void*>(&value), sizeof(T) < sizeof bits ? sizeof(T) : sizeof bits);
  return bits;
}

/// A class's format is recognised by how it stores -1.5 and 3. The kind is `bytes` if it is none that ktest knows.
KTEST_DETAIL_CALLS_EITHER_SIDE
template <class T>
__host__ __device__ constexpr core::number_type number_type_of() {
  using kind = core::value_kind;
  if constexpr (!device::converts_to_float<T>) {
    static_assert(is_number<T>,
                  "ktest generates and compares integers of up to 64 bits, floating-point types, types that convert "
                  "to and from float, and vectors of numbers; another type needs a ktest::generator, and is compared "
                  "by its == with no tolerance");
    return {device::kind_of<T>(), sizeof(T)};
  } else if constexpr (sizeof(T) <= 2) {
    const unsigned long long bits = bits_of(T(-1.5F)) << 16 | bits_of(T(3.0F));
    if (bits == (sizeof(T) == 2 ? 0xBE004200 : 0x00BE0042)) return {kind::floating, sizeof(T)};
    if (bits == 0xBFC04040) return {kind::bfloat16, 2};
    return {sizeof(T) == 1 && bits == 0x00BC0044 ? kind::float8_e4m3 : kind::bytes, sizeof(T)};
  } else {
    return {kind::bytes, sizeof(T)};
  }
}

/// Whether values of the type are compared and generated as floats.
template <class T>
__host__ __device__ constexpr bool stands_for_float() {
  return number_type_of<T>().kind == core::value_kind::bytes;
}

KTEST_DETAIL_CALLS_EITHER_SIDE
template <class T>
// NOLINTNEXTLINE(performance-unnecessary-value-param): a kernel cannot refer to a constexpr variable
__host__ __device__ core::number to_number(T value) {
  if constexpr (!std::is_same_v<T, device::plain<T>>) {
    return to_number<device::plain<T>>(value);
  } else if constexpr (std::is_enum_v<T>) {
    return to_number(static_cast<std::underlying_type_t<T>>(value));
  } else if constexpr (device::converts_to_float<T>) {
    return stands_for_float<T>() ? to_number(static_cast<float>(value))
                                 : core::number{number_type_of<T>(), bits_of(value)};
  } else {
    core::value captured{};
    device::capture(value, captured);
    return {number_type_of<T>(), captured.words[0]};
  }
}

using data::stored_as;

}  // namespace ktest::detail::dsl
