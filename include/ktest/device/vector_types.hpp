// Recognises float4, dim3, half2 and similar types by their members, and gives them == and !=.
#pragma once

#include <type_traits>
#include <utility>

#include <ktest/device/portability.hpp>

namespace ktest::detail::device {

template <template <class> class Expression, class T, class = void>
inline constexpr bool is_valid = false;
template <template <class> class Expression, class T>
inline constexpr bool is_valid<Expression, T, std::void_t<Expression<T>>> = true;

template <class T>
using component_of = std::remove_cv_t<std::remove_reference_t<decltype(*&std::declval<T&>().x)>>;
template <class T>
using has_y = std::enable_if_t<std::is_same_v<decltype(T::x), decltype(T::y)>>;
template <class T>
using has_z = std::enable_if_t<std::is_same_v<decltype(T::x), decltype(T::z)>>;
template <class T>
using has_w = std::enable_if_t<std::is_same_v<decltype(T::x), decltype(T::w)>>;
template <class T>
using has_equality = decltype(std::declval<const T&>() == std::declval<const T&>());

/// How many of x, y, z and w make up the whole of a T; 0 when they do not.
template <class T>
__host__ __device__ constexpr unsigned count_components() {
  if constexpr (is_valid<component_of, T>) {
    constexpr unsigned count = 1 + is_valid<has_y, T> + is_valid<has_z, T> + is_valid<has_w, T>;
    return sizeof(T) == count * sizeof(component_of<T>) ? count : 0;
  } else {
    return 0;
  }
}

template <class T>
inline constexpr unsigned components = count_components<T>();

/// A bool whose type shows that it came from one of the operators below.
enum memberwise : bool { memberwise_false, memberwise_true };

template <class T>
using if_vector_without_equality = std::enable_if_t<(components<T> > 0) && !is_valid<has_equality, T>, memberwise>;

/// Only assertions see these, so that they never compete with a user's own operators.
namespace vector_equality {

KTEST_DETAIL_CALLS_EITHER_SIDE
template <class T>
__host__ __device__ if_vector_without_equality<T> operator==(const T& left, const T& right) {
  bool equal = left.x == right.x;
  if constexpr (components<T> > 1) equal = equal && left.y == right.y;
  if constexpr (components<T> > 2) equal = equal && left.z == right.z;
  if constexpr (components<T> > 3) equal = equal && left.w == right.w;
  return static_cast<memberwise>(equal);
}

template <class T>
__host__ __device__ if_vector_without_equality<T> operator!=(const T& left, const T& right) {
  return static_cast<memberwise>(!(left == right));
}

}  // namespace vector_equality
}  // namespace ktest::detail::device
