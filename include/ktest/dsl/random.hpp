// ktest::random: seeded data inside kernels, which the host can compute too.
#pragma once

#include <type_traits>

#include <ktest/core/harness.hpp>
#include <ktest/data/bounds.hpp>
#include <ktest/data/distributions.hpp>
#include <ktest/device/log.hpp>
#include <ktest/dsl/generators.hpp>

namespace ktest {
namespace detail::dsl {

KTEST_DETAIL_CALLS_EITHER_SIDE
template <class T>
__host__ __device__ T random_numbers(data::word key, data::word index, core::number low, core::number high,
                                     bool& has_bounds) {
  if constexpr (device::converts_to_float<T>) {
    if (stands_for_float<T>()) return T(random_numbers<float>(key, index, low, high, has_bounds));
  }
  const core::number_type type = number_type_of<scalar_of<T>>();
  has_bounds = data::is_value_of(type, low) && data::is_value_of(type, high) && data::are_in_order(low, high);
  T result{};
  for (unsigned each = 0; has_bounds && each < scalars_in<T>; ++each) {
    data::word bits = data::random_bits(key, index * scalars_in<T> + each);
    if constexpr (!std::is_integral_v<scalar_of<T>>) {
      bits = data::uniform_reals(data::format_of(type), data::parts_of(low).rounded(),
                                 data::parts_of(high).rounded())(bits);
    } else {
      bits = data::uniform_integers{type, data::whole_part(low), data::whole_part(high) - data::whole_part(low)}(bits);
    }
    __builtin_memcpy(reinterpret_cast<char*>(&result) + std::size_t{each} * type.bytes, &bits, type.bytes);
  }
  return result;
}

}  // namespace detail::dsl

/// Value number `index` of the test's seed, distributed like ktest::uniform's. The same in every kernel and on the
/// host.
KTEST_DETAIL_CALLS_EITHER_SIDE
template <class T, class Low, class High>
[[nodiscard]] __host__ __device__ T random(unsigned long long index, Low low, High high) {
  namespace dsl = detail::dsl;
  if constexpr (detail::device::is_valid<dsl::made_from, T>) {
    return generator<T>::make(random<dsl::made_from<T>>(index, low, high));
  } else {
    unsigned long long seed = 0;
    KTEST_DETAIL_ON_DEVICE(seed = detail::device::take_seed();)
    KTEST_DETAIL_ON_HOST(seed = detail::core::take_seed();)
    bool has_bounds = false;
    const T result = dsl::random_numbers<T>(detail::data::random_bits(seed, 1), index, dsl::to_number(low),
                                            dsl::to_number(high), has_bounds);
    if (!has_bounds) {
      KTEST_DETAIL_ON_DEVICE(detail::device::record_execution(); detail::device::record_failure(
                                 detail::core::bounds_site(), true, low, detail::core::relation::less_equal, high);)
      KTEST_DETAIL_ON_HOST(detail::core::refuse_bounds(dsl::to_number(low), dsl::to_number(high));)
    }
    return result;
  }
}

}  // namespace ktest
