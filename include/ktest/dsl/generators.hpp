// Test data on the host: ktest::uniform, iota, runs and edge_values. The runner makes the numbers.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include <ktest/core/harness.hpp>
#include <ktest/dsl/numbers.hpp>

namespace ktest {

/// Specialise this to generate a type of your own: `using from = int;` and `static T make(from)`.
template <class T>
struct generator {};

namespace detail::dsl {

template <class T>
using made_from = typename generator<T>::from;

/// The vector that `fill` makes through a core::number_sink.
template <class T, class Fill>
std::vector<T> generate(Fill fill) {
  if constexpr (device::is_valid<made_from, T>) {
    const std::vector<made_from<T>> sources = generate<made_from<T>>(fill);
    std::vector<T> values;
    values.reserve(sources.size());
    for (const made_from<T>& each : sources) values.push_back(generator<T>::make(each));
    return values;
  } else {
    std::vector<stored_as<T>> values;
    const auto make_room = [](void* vector, std::size_t count) -> void* {
      auto& elements = *static_cast<std::vector<stored_as<T>>*>(vector);
      elements.resize(count);
      return elements.data();
    };
    fill(core::number_sink{number_type_of<scalar_of<T>>(), scalars_in<T>, &values, make_room});
    return data::from_stored<T>(std::move(values));
  }
}

}  // namespace detail::dsl

/// `count` seeded values: integers from `low` to `high`, floating-point values from `low` to just below `high`.
template <class T, class Low, class High>
[[nodiscard]] std::vector<T> uniform(std::size_t count, Low low, High high,
                                     detail::core::location where = detail::core::location::here()) {
  return detail::dsl::generate<T>([&](const detail::core::number_sink& to) {
    detail::core::draw_uniform(to, count, detail::dsl::to_number(low), detail::dsl::to_number(high), where);
  });
}

/// 0, 1, 2 and so on.
template <class T>
[[nodiscard]] std::vector<T> iota(std::size_t count, detail::core::location where = detail::core::location::here()) {
  return detail::dsl::generate<T>(
      [&](const detail::core::number_sink& to) { detail::core::count_up(to, count, where); });
}

/// `count` seeded values, in runs of equal ones. The last run may be cut short.
template <class T>
[[nodiscard]] std::vector<T> runs(std::size_t count, long long min_length, long long max_length,
                                  detail::core::location where = detail::core::location::here()) {
  return detail::dsl::generate<T>(
      [&](const detail::core::number_sink& to) { detail::core::draw_runs(to, count, min_length, max_length, where); });
}

/// The values at which arithmetic in T tends to go wrong. They do not depend on the seed.
template <class T>
[[nodiscard]] std::vector<T> edge_values() {
  return detail::dsl::generate<T>(detail::core::list_edge_values);
}

}  // namespace ktest
