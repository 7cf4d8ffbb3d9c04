// What KTEST_CHECK_RANGE compares: a test's own buffers, containers and arrays become plain ranges for the runner.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

#include <ktest/core/harness.hpp>
#include <ktest/data/buffer.hpp>
#include <ktest/dsl/numbers.hpp>
#include <ktest/dsl/show.hpp>

namespace ktest::detail::dsl {

template <class Range>
struct elements_of {
  using type = std::remove_cv_t<typename Range::value_type>;
};
template <class T, std::size_t Count>
struct elements_of<T[Count]> {
  using type = std::remove_cv_t<T>;
};
template <class Range>
using element_of = typename elements_of<Range>::type;

template <class Range>
using has_size = decltype(std::size(std::declval<const Range&>()));
template <class T>
inline constexpr bool is_range = device::is_valid<has_size, T> && device::components<T> == 0;
template <class Range>
using is_contiguous = std::enable_if_t<std::is_pointer_v<decltype(std::data(std::declval<const Range&>()))>>;
template <class Range>
using is_on_device =  // as Thrust's vectors do, whose iterators would fetch one element at a time
    std::enable_if_t<std::is_pointer_v<decltype(std::declval<const Range&>().data().get())>>;

/// The elements, copied only if they are not already contiguous in host memory.
template <class Range>
decltype(auto) on_host(const Range& range, [[maybe_unused]] core::location where) {
  using element = element_of<Range>;
  if constexpr (data::is_buffer<Range>) {
    return data::download<element>(range.data(), range.size(), range.size(), where, core::read_by::range_check);
  } else if constexpr (device::is_valid<is_contiguous, Range>) {
    return range;
  } else if constexpr (device::is_valid<is_on_device, Range>) {
    std::vector<stored_as<element>> copy(range.size());
    core::read_device(copy.data(), range.data().get(), copy.size() * sizeof(element), where);
    return copy;
  } else {
    using std::begin, std::end;
    return std::vector<stored_as<element>>(begin(range), end(range));
  }
}

template <class Range>
using has_shape = decltype(std::declval<const Range&>().operator core::array_shape());

/// That of a tensor or of a loaded array. Other ranges have none.
template <class Range>
core::array_shape shape_if_any([[maybe_unused]] const Range& range) {
  if constexpr (device::is_valid<has_shape, Range>) {
    return range.operator core::array_shape();
  } else {
    return {};
  }
}

/// The runner reads a buffer of numbers by itself, and only as far as it needs to.
template <class Range>
decltype(auto) for_runner(const Range& range, [[maybe_unused]] core::location where) {
  if constexpr (data::is_buffer<Range>) {
    return range;
  } else {
    return on_host(range, where);
  }
}

template <class Element, class Range>
core::number_range as_numbers(const Range& elements, core::array_shape shape) {
  core::number_range numbers{number_type_of<scalar_of<Element>>(),
                             std::data(elements),
                             std::size(elements) * scalars_in<Element>,
                             scalars_in<Element>,
                             data::is_buffer<Range>,
                             shape};
  if constexpr (device::converts_to_float<Element>) {
    if (stands_for_float<Element>())
      numbers.to_float = [](const void* element) { return static_cast<float>(*static_cast<const Element*>(element)); };
  }
  return numbers;
}

template <class Range>
core::object_range as_objects(const Range& elements, core::array_shape shape) {
  using element = element_of<Range>;
  return {std::data(elements),
          std::size(elements),
          sizeof(element),
          std::is_trivially_copyable_v<element> && !std::is_empty_v<element>,
          [](const void* object) { return show(*static_cast<const element*>(object)); },
          shape};
}

template <class Actual, class Expected>
bool are_equal(const void* actual, const void* expected) {
  return static_cast<bool>(*static_cast<const Actual*>(actual) == *static_cast<const Expected*>(expected));
}

}  // namespace ktest::detail::dsl
