// Decomposes `a == b`, so that an assertion can show both sides: `decomposer{} <= a == b` binds to `a` first.
#pragma once

#include <cstddef>
#include <type_traits>

#include <ktest/core/value.hpp>
#include <ktest/device/portability.hpp>
#include <ktest/device/vector_types.hpp>

// The user's own expression is compiled too, and warns where it should. Here a literal is no longer known to be one.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-compare"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wdouble-promotion"
#pragma GCC diagnostic ignored "-Wfloat-equal"

namespace ktest::detail::device {

template <class T>
inline constexpr bool never = false;

// Scalars are taken by value: device code cannot bind a reference to a constexpr variable of the host.
template <class T>
using if_scalar = std::enable_if_t<std::is_scalar_v<T>, int>;
// An integer that is compared with a pointer can only be NULL or 0, but a template sees just an integer.
template <class Left, class T>
using if_scalar_beside =
    std::enable_if_t<std::is_scalar_v<T> && !(std::is_pointer_v<Left> && std::is_integral_v<T>), int>;
template <class T>
using if_object = std::enable_if_t<!std::is_scalar_v<std::decay_t<T>>, int>;

#define KTEST_DETAIL_FORBID(op)                                                              \
  template <class T>                                                                         \
  __host__ __device__ auto operator op(const T&) const {                                     \
    static_assert(never<T>, "an assertion cannot show the sides of " #op                     \
                            ": split it in two, or put the whole condition in parentheses"); \
    return *this;                                                                            \
  }

template <class Left, class Right, bool Memberwise = false>
struct comparison {
  Left left;
  Right right;
  core::relation compared;
  bool holds;

  KTEST_DETAIL_FORBID(&&)
  KTEST_DETAIL_FORBID(||)
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators and types
// Qualified with && to be a better match than a library's own templates, such as
// `template <class T> operator==(const T&, const complex&)`.
#define KTEST_DETAIL_COMPARE_WITH(op, name, parameter)                                       \
  __host__ __device__ auto operator op(parameter right)&& {                                  \
    using namespace vector_equality;                                                         \
    return comparison<Left, parameter, std::is_same_v<decltype(left op right), memberwise>>{ \
        left, right, core::relation::name, static_cast<bool>(left op right)};                \
  }

#define KTEST_DETAIL_COMPARE(op, name)                      \
  KTEST_DETAIL_CALLS_EITHER_SIDE                            \
  template <class Right, if_scalar_beside<Left, Right> = 0> \
  KTEST_DETAIL_COMPARE_WITH(op, name, Right)                \
  KTEST_DETAIL_CALLS_EITHER_SIDE                            \
  template <class Right, if_object<Right> = 0>              \
  KTEST_DETAIL_COMPARE_WITH(op, name, const Right&)

#define KTEST_DETAIL_COMBINE(op)                            \
  template <class Right>                                    \
  __host__ __device__ auto operator op(Right right) const { \
    return operand<decltype(left op right)>{left op right}; \
  }

/// NULL and 0 convert to it, and so does nullptr, for which the templates are the better match.
using null_pointer = struct nothing*;

template <class Left>
struct operand {
  struct unmatched {};
  using same_vector = std::conditional_t<(components<std::decay_t<Left>> > 0), Left, unmatched>;

  Left left;

  KTEST_DETAIL_COMPARE(==, equal)
  KTEST_DETAIL_COMPARE(!=, unequal)
  KTEST_DETAIL_COMPARE(<, less)
  KTEST_DETAIL_COMPARE(<=, less_equal)
  KTEST_DETAIL_COMPARE(>, greater)
  KTEST_DETAIL_COMPARE(>=, greater_equal)
  // HIP compares its vectors with a value of any type, and only a non-template overload takes precedence over that.
  KTEST_DETAIL_CALLS_EITHER_SIDE
  KTEST_DETAIL_COMPARE_WITH(==, equal, same_vector)
  KTEST_DETAIL_CALLS_EITHER_SIDE
  KTEST_DETAIL_COMPARE_WITH(!=, unequal, same_vector)
  __host__ __device__ comparison<Left, std::nullptr_t> operator==(null_pointer) && {
    return {left, nullptr, core::relation::equal, left == nullptr};
  }
  __host__ __device__ comparison<Left, std::nullptr_t> operator!=(null_pointer) && {
    return {left, nullptr, core::relation::unequal, left != nullptr};
  }
  KTEST_DETAIL_COMBINE(&)
  KTEST_DETAIL_COMBINE(|)
  KTEST_DETAIL_COMBINE(^)
  KTEST_DETAIL_FORBID(&&)
  KTEST_DETAIL_FORBID(||)
};
// NOLINTEND(bugprone-macro-parentheses)

#undef KTEST_DETAIL_FORBID
#undef KTEST_DETAIL_COMPARE_WITH
#undef KTEST_DETAIL_COMPARE
#undef KTEST_DETAIL_COMBINE

struct decomposer {
  template <class T, if_scalar<T> = 0>
  __host__ __device__ operand<T> operator<=(T left) const {
    return {left};
  }
  template <class T, if_object<T> = 0>
  __host__ __device__ operand<const T&> operator<=(const T& left) const {
    return {left};
  }
};

/// The missing right side of a condition that compares nothing.
struct no_operand {};

/// Never called. Its return type is the type of the condition as the user wrote it.
template <class Result>
__host__ __device__ operand<Result>* as_written(operand<Result>) {
  return nullptr;
}

template <class Left, class Right, bool Memberwise, class Result>
__host__ __device__ comparison<Left, Right> conclude(comparison<Left, Right, Memberwise> whole, operand<Result>*) {
  static_assert(!Memberwise || std::is_same_v<Result, memberwise>,
                "an assertion cannot find your operator for this type: declare it in the type's own namespace, or put "
                "the whole condition in parentheses");
  return {whole.left, whole.right, whole.compared, whole.holds};
}

KTEST_DETAIL_CALLS_EITHER_SIDE
template <class Left, class Result>
__host__ __device__ comparison<Left, no_operand> conclude(operand<Left> alone, operand<Result>*) {
  static_assert(!std::is_same_v<Left, runtime_error>,
                "success is 0, so this would hold only for an error: write KTEST_REQUIRE_SUCCESS(call)");
  return {alone.left, {}, core::relation::none, static_cast<bool>(alone.left)};
}

/// One operand after the comparison's conversions: compared with a double, 0.1f is not 0.1.
template <class Other, class T>
__host__ __device__ decltype(auto) as_compared(const T& side) {
  if constexpr (std::is_same_v<T, float> && std::is_same_v<Other, double>) {
    return static_cast<double>(side);
  } else {
    return side;
  }
}

}  // namespace ktest::detail::device

#pragma GCC diagnostic pop
