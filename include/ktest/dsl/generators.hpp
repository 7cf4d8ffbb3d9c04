// Test data on the host: ktest::uniform, normal, iota, runs, edge_values and edge_sizes. The runner makes the numbers.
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

template <class T>
core::number_sink sink_for(std::vector<stored_as<T>>& values) {
  const auto make_room = [](void* vector, std::size_t count) -> void* {
    auto& elements = *static_cast<std::vector<stored_as<T>>*>(vector);
    elements.resize(count);
    return elements.data();
  };
  return {number_type_of<scalar_of<T>>(), scalars_in<T>, &values, make_room};
}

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
    if constexpr (device::converts_to_float<T>) {
      if (stands_for_float<T>()) {
        for (const float each : generate<float>(fill)) values.push_back(T(each));
        return values;
      }
    }
    fill(sink_for<T>(values));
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

/// `count` seeded values from a normal distribution, each rounded to the nearest finite T.
template <class T>
[[nodiscard]] std::vector<T> normal(std::size_t count, double mean, double deviation,
                                    detail::core::location where = detail::core::location::here()) {
  return detail::dsl::generate<T>(
      [&](const detail::core::number_sink& to) { detail::core::draw_normal(to, count, mean, deviation, where); });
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

/// The sizes at which a tiled kernel tends to go wrong: 1, tile - 1, tile, tile + 1, 2 * tile, and the first prime
/// above 3 * tile. None is 0, and none comes twice.
template <class Size = int>  // so that only a file which calls it instantiates the vector
[[nodiscard]] std::vector<Size> edge_sizes(long long tile,
                                           detail::core::location where = detail::core::location::here()) {
  const long long prime = detail::core::largest_edge_size(tile, where);
  std::vector<Size> sizes{1};
  for (const long long each : {tile - 1, tile, tile + 1, 2 * tile, prime}) {
    if (each > sizes.back()) sizes.push_back(static_cast<Size>(each));
  }
  return sizes;
}

}  // namespace ktest
