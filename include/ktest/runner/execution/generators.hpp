// A running test's data.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <new>
#include <string>
#include <vector>

#include <ktest/codegen/codegen.hpp>
#include <ktest/core/number.hpp>
#include <ktest/data/bounds.hpp>
#include <ktest/data/coordinates.hpp>
#include <ktest/data/edges.hpp>
#include <ktest/data/generate.hpp>
#include <ktest/data/npy.hpp>
#include <ktest/runner/execution/running_test.hpp>
#include <ktest/runner/format/number_text.hpp>
#include <ktest/support/mapped_file.hpp>

namespace ktest::detail::runner::execution {

/// One call of a generator, which ends the test if its arguments are impossible.
struct data_request {
  running_test& test;
  const core::number_sink& to;
  std::size_t count;
  core::location where;
  const char* name;
  std::string conditions{};

  void require(bool holds, const char* rule) const {
    if (holds) return;
    test.fail_and_stop(
        failure_at(where, name + (" cannot make " + support::counted(count, "value")) + conditions, rule));
  }

  [[nodiscard]] void* make_room() const {
    require(count <= PTRDIFF_MAX / to.type.bytes / to.components,
            "their size in bytes overflows; was the count negative?");
    try {
      return to.make_room(to.vector, count);
    } catch (const std::bad_alloc&) {
      require(false, "the host has too little memory");
      throw;
    }
  }

  [[nodiscard]] data::word take_key() const {
    test.record.use_seed();
    return test.random.next_key();
  }
};

inline void draw_uniform(running_test& test, const core::number_sink& to, std::size_t count, core::number low,
                         core::number high, core::location where) {
  const data_request call{test,
                          to,
                          count,
                          where,
                          "ktest::uniform",
                          " from " + format::number_text(low) + " to " + format::number_text(high)};
  call.require(data::is_finite(low) && data::is_finite(high), "the bounds must be finite");
  call.require(data::are_in_order(low, high), "the lower bound is above the upper");
  call.require(data::lies_within(to.type, low) && data::lies_within(to.type, high),
               "a bound lies outside the element type's range");
  const data::interval possible = data::range_of(to.type);
  data::interval bounds{std::clamp(data::exact_value(low), possible.low, possible.high),
                        std::clamp(data::exact_value(high), possible.low, possible.high)};
  if (!data::is_floating(to.type)) bounds = {std::ceil(bounds.low), std::floor(bounds.high)};
  call.require(bounds.low <= bounds.high, "no integer lies between the bounds");
  void* const elements = call.make_room();
  data::fill_uniform(elements, count * to.components, to.type, bounds, call.take_key());
}

inline void draw_runs(running_test& test, const core::number_sink& to, std::size_t count, long long least,
                      long long most, core::location where) {
  const data_request call{
      test, to, count, where, "ktest::runs", " in runs of " + std::to_string(least) + " to " + std::to_string(most)};
  call.require(least >= 1, "a run has at least one element");
  call.require(least <= most, "the least length is above the greatest");
  void* const elements = call.make_room();
  data::fill_runs(elements, count, to.type, to.components,
                  {static_cast<std::size_t>(least), static_cast<std::size_t>(most)}, call.take_key());
}

inline void draw_normal(running_test& test, const core::number_sink& to, std::size_t count, double mean,
                        double deviation, core::location where) {
  const data_request call{
      test,
      to,
      count,
      where,
      "ktest::normal",
      " with a mean of " + support::shortest_text(mean) + " and a deviation of " + support::shortest_text(deviation)};
  call.require(std::isfinite(mean) && std::isfinite(deviation), "both must be finite");
  call.require(deviation >= 0, "the deviation cannot be negative");
  void* const elements = call.make_room();
  data::fill_normal(elements, count * to.components, to.type, mean, deviation, call.take_key());
}

[[nodiscard]] inline int largest_edge_size(long long tile) {
  const auto is_prime = [](int number) {
    for (int divisor = 2; divisor <= number / divisor; ++divisor) {
      if (number % divisor == 0) return false;
    }
    return true;
  };
  int size = static_cast<int>(3 * tile) + 1;
  while (!is_prime(size)) ++size;
  return size;
}

inline void load_npy(running_test& test, const core::number_sink& to, const core::number_sink& shape,
                     const std::string& path, core::location where) {
  const auto refuse = [&](const std::string& why) {
    test.fail_and_stop(with_context(failure_at(where, "cannot load " + path, why)));
  };
  try {
    const support::mapped_file bytes(codegen::path_from_test(where, path, test.run.code.source_root));
    const data::npy_file file = data::parse_npy(bytes.bytes());
    std::vector<std::size_t> sizes = file.shape;
    if (file.components > 1 && to.components != 2) refuse("its numbers are complex: load them as float2 or double2");
    if (file.components != to.components) {
      if (sizes.empty() || sizes.back() != to.components) {
        refuse("the element type has " + std::to_string(to.components) +
               " components, so the last axis must have that size; the shape is " + data::list_text(sizes));
      }
      sizes.pop_back();
    }
    const std::size_t count = file.count * file.components / to.components;
    data::convert_npy(file, data_request{test, to, count, where, "ktest::load_npy"}.make_room(), to.type);
    std::copy(sizes.begin(), sizes.end(), static_cast<std::size_t*>(shape.make_room(shape.vector, sizes.size())));
  } catch (const codegen::failed& error) {
    refuse(error.what() + ("\n" + error.detail));
  } catch (const std::runtime_error& error) {
    refuse(error.what());
  }
}

inline void count_up(running_test& test, const core::number_sink& to, std::size_t count, core::location where) {
  void* const elements = data_request{test, to, count, where, "ktest::iota"}.make_room();
  data::fill_counting(elements, count * to.components, to.type);
}

/// Each edge value occurs once in each component, beside different values in the others.
inline void list_edge_values(const core::number_sink& to) {
  const std::vector<data::word> edges = data::edges_of(to.type);
  data::store_numbers(
      to.make_room(to.vector, edges.size()), edges.size() * to.components, to.type.bytes,
      [&](std::size_t index) { return edges[(index / to.components + index % to.components) % edges.size()]; });
}

}  // namespace ktest::detail::runner::execution
