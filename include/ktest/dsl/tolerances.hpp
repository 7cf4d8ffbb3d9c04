// KTEST_CHECK_NEAR, KTEST_CHECK_RANGE, and the tolerances that they take.
#pragma once

#include <initializer_list>
#include <type_traits>
#include <vector>

#include <ktest/core/harness.hpp>
#include <ktest/core/number.hpp>
#include <ktest/data/nearness.hpp>
#include <ktest/data/poison.hpp>
#include <ktest/device/log.hpp>
#include <ktest/dsl/assertions.hpp>
#include <ktest/dsl/ranges.hpp>

namespace ktest {
namespace detail::dsl {

using tolerance_kind = core::tolerance::kind;

// Types of their own, since only these two can be added.
struct absolute_error : core::tolerance {};
struct relative_error : core::tolerance {};

__host__ __device__ constexpr core::tolerance operator+(absolute_error fixed, relative_error share) {
  return {tolerance_kind::error, fixed.amount, share.relative, false};
}

__host__ __device__ constexpr core::tolerance operator+(relative_error share, absolute_error fixed) {
  return fixed + share;
}

template <class Tolerance>
__host__ __device__ core::tolerance to_tolerance(Tolerance allowed) {
  static_assert(
      std::is_base_of_v<core::tolerance, Tolerance>,
      "a tolerance is ktest::ulps(n), ktest::bitwise(), ktest::absolute(e), ktest::relative(e) or ktest::approx()");
  return allowed;
}

template <class Actual, class Expected>
__device__ void check_near_on_device(const char* site, Actual actual, Expected expected, core::tolerance allowed) {
  device::record_execution();
  const core::number ours = to_number(actual);
  const core::number theirs = to_number(expected);
  allowed = data::tolerance_for(ours.type, allowed);
  if (data::makes_sense(allowed) && data::is_near(ours, theirs, allowed)) {
    const unsigned poisoned = data::poison_size(ours) | data::poison_size(theirs);
    if (poisoned == 0 || (poisoned & device::poison_sizes()) == 0) return;
  }
  device::record_failure(site, false, ours, allowed, theirs);
}

/// Vector types are compared component by component.
template <class Actual, class Expected, class Tolerance, std::enable_if_t<!is_range<Actual>, int> = 0>
// NOLINTNEXTLINE(performance-unnecessary-value-param): a kernel cannot refer to a constexpr variable
__host__ __device__ void check_near(const char* site, Actual actual, Expected expected, Tolerance allowed) {
  static_assert(device::components<Actual> == device::components<Expected>,
                "KTEST_CHECK_NEAR needs as many components on either side");
  if constexpr (device::components<Actual> == 0) {
    KTEST_DETAIL_ON_DEVICE(check_near_on_device(site, actual, expected, to_tolerance(allowed));)
    KTEST_DETAIL_ON_HOST(core::check_near(site, to_number(actual), to_number(expected), to_tolerance(allowed));)
  } else {
    check_near(site, actual.x, expected.x, allowed);
    if constexpr (device::components<Actual> > 1) check_near(site, actual.y, expected.y, allowed);
    if constexpr (device::components<Actual> > 2) check_near(site, actual.z, expected.z, allowed);
    if constexpr (device::components<Actual> > 3) check_near(site, actual.w, expected.w, allowed);
  }
}

struct exactly : core::tolerance {
  constexpr exactly() : core::tolerance{tolerance_kind::error, 0, 0, false} {}
};

template <class Actual>
struct beside {
  template <class Expected>
  using has_equality = decltype(std::declval<const Actual&>() == std::declval<const Expected&>());
};

/// With no tolerance, a user's own number type is compared by its == if it has one.
template <class Actual, class Expected>
constexpr bool compares_as_objects() {
  if constexpr (device::converts_to_float<Actual>) {
    return device::is_valid<beside<Actual>::template has_equality, Expected>;
  } else {
    return !is_number<scalar_of<Actual>>;
  }
}

/// Other braces in the place of `expected` hold the actual elements' type.
template <class Actual, class Expected = std::initializer_list<element_of<Actual>>, class Tolerance = exactly>
void check_range(const char* site, core::location where, const Actual& actual, const Expected& expected,
                 [[maybe_unused]] Tolerance allowed = {}) {
  using element = element_of<Actual>;
  using other = element_of<Expected>;
  if constexpr (std::is_same_v<Tolerance, exactly> && compares_as_objects<element, other>()) {
    const auto& ours = on_host(actual, where);
    const auto& theirs = on_host(expected, where);
    core::check_objects(site, as_objects(ours, shape_if_any(actual)), as_objects(theirs, shape_if_any(expected)),
                        are_equal<element, other>);
  } else {
    const auto& ours = for_runner(actual, where);
    const auto& theirs = for_runner(expected, where);
    core::check_range(site, as_numbers<element>(ours, shape_if_any(actual)),
                      as_numbers<other>(theirs, shape_if_any(expected)), to_tolerance(allowed));
  }
}

template <class Element, class Number>
inline constexpr bool takes_numbers =
    is_number<Element> || (device::converts_to_float<Element> && !std::is_convertible_v<Number, Element>);

/// Numbers of one type in braces keep that type, so that none is rounded before it is compared.
template <class Actual, class Number, class Tolerance = exactly,
          std::enable_if_t<is_number<Number> && takes_numbers<element_of<Actual>, Number>, int> = 0>
void check_range(const char* site, core::location where, const Actual& actual, std::initializer_list<Number> expected,
                 Tolerance allowed = {}) {
  check_range(site, where, actual, std::vector<Number>(expected), allowed);
}

template <class Actual, class Number, class Tolerance, std::enable_if_t<is_number<Number> && is_range<Actual>, int> = 0>
void check_near(const char* site, const Actual& actual, std::initializer_list<Number> expected, Tolerance allowed,
                core::location where = core::location::here()) {
  check_range(site, where, actual, std::vector<Number>(expected), allowed);
}

template <class Actual, std::enable_if_t<is_range<Actual>, int> = 0,
          class Expected = std::initializer_list<element_of<Actual>>, class Tolerance>
void check_near(const char* site, const Actual& actual, const Expected& expected, Tolerance allowed,
                core::location where = core::location::here()) {
  check_range(site, where, actual, expected, allowed);
}

}  // namespace detail::dsl

/// At most `count` steps of the actual value's type from the expected value, once that is rounded to the type.
__host__ __device__ constexpr detail::core::tolerance ulps(double count) {
  return {detail::dsl::tolerance_kind::ulps, count, 0, false};
}

/// The same bits, so that the sign of a zero counts. Any two NaNs still match.
__host__ __device__ constexpr detail::core::tolerance bitwise() {
  return {detail::dsl::tolerance_kind::bitwise, 0, 0, false};
}

/// |actual - expected| <= error. It can be added to ktest::relative.
__host__ __device__ constexpr detail::dsl::absolute_error absolute(double error) {
  return {{detail::dsl::tolerance_kind::error, error, 0, false}};
}

/// |actual - expected| <= error * |expected|.
__host__ __device__ constexpr detail::dsl::relative_error relative(double error) {
  return {{detail::dsl::tolerance_kind::error, 0, error, false}};
}

/// The usual tolerance of the actual value's type, as in torch.testing.assert_close. Under it a NaN matches nothing.
__host__ __device__ constexpr detail::core::tolerance approx() {
  return {detail::dsl::tolerance_kind::usual, 0, 0, true};
}

}  // namespace ktest

/// KTEST_CHECK_NEAR(actual, expected, tolerance) records both values if they are too far apart, and continues.
#define KTEST_CHECK_NEAR(...) \
  ::ktest::detail::dsl::check_near(KTEST_DETAIL_SITE("KTEST_CHECK_NEAR(" #__VA_ARGS__ ")"), __VA_ARGS__)

/// Host only. KTEST_CHECK_RANGE(actual, expected[, tolerance]) compares buffers, containers and arrays by element.
#define KTEST_CHECK_RANGE(...)                                                                                      \
  ::ktest::detail::dsl::check_range(KTEST_DETAIL_SITE("KTEST_CHECK_RANGE(" #__VA_ARGS__ ")"), {__FILE__, __LINE__}, \
                                    __VA_ARGS__)
