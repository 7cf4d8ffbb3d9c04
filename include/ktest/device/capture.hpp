// Turns an operand of any type into a core::value.
#pragma once

#include <cstddef>
#include <type_traits>

#include <ktest/core/number.hpp>
#include <ktest/core/value.hpp>
#include <ktest/device/portability.hpp>
#include <ktest/device/vector_types.hpp>

namespace ktest::detail::device {

/// A number that is a class which ktest does not know by name, such as __nv_fp8_e4m3 or cutlass::half_t.
template <class T>
inline constexpr bool converts_to_float =
    std::conjunction_v<std::is_class<T>, std::bool_constant<!std::is_same_v<T, half> && !is_bfloat16<T>>,
                       std::is_constructible<float, const T&>, std::is_constructible<T, float>,
                       std::bool_constant<(components<T> == 0)>>;

template <class T>
__host__ __device__ constexpr core::value_kind kind_of() {
  using kind = core::value_kind;
  if constexpr (std::is_same_v<T, bool>)
    return kind::boolean;
  else if constexpr (std::is_same_v<T, char>)
    return kind::character;
  else if constexpr (std::is_same_v<T, runtime_error>)
    return kind::runtime_error;
  else if constexpr (is_bfloat16<T>)
    return kind::bfloat16;
  else if constexpr (std::is_same_v<T, half> || std::is_same_v<T, float> || std::is_same_v<T, double>)
    return kind::floating;
  else if constexpr (std::is_enum_v<T>)
    return kind_of<std::underlying_type_t<T>>();
  else if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>)
    return kind::pointer;
  else if constexpr (std::is_integral_v<T>)
    return std::is_signed_v<T> ? kind::signed_integer : kind::unsigned_integer;
  else if constexpr (components<T> > 0)
    return components<component_of<T>> == 0 ? kind_of<component_of<T>>() : kind::bytes;
  else
    return kind::bytes;
}

/// `to` must hold zeros, since only the operand's own bytes are written.
template <class T>
__host__ __device__ void capture(const T& operand, core::value& to) {
  constexpr core::value_kind kind = kind_of<T>();
  constexpr unsigned count = kind == core::value_kind::bytes ? 0 : components<T>;
  constexpr unsigned size = sizeof(T);  // NOLINT(bugprone-sizeof-expression): a pointer is shown as itself
  to.size = size / (count == 0 ? 1 : count);
  to.kind = kind;
  to.components = count;
  if constexpr (!std::is_null_pointer_v<T>) {
    // Copied through whole words, since a direct copy would compile to byte stores.
    constexpr unsigned bytes = size < core::value::capacity ? size : core::value::capacity;
    unsigned long long words[(bytes + 7) / 8] = {};
    __builtin_memcpy(words, static_cast<const void*>(__builtin_addressof(operand)), bytes);
    for (unsigned i = 0; i < (bytes + 7) / 8; ++i) to.words[i] = words[i];
  }
}

template <>
__host__ __device__ inline void capture(const core::number& operand, core::value& to) {
  to.size = operand.type.bytes;
  to.kind = operand.type.kind;
  to.words[0] = operand.bits;
}

}  // namespace ktest::detail::device
