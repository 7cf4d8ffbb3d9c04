// Defines the generators. They run once for each element, so the build systems optimise them.
// Replay lines and users' recorded results depend on the values that a key gives, so those must never change.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include <ktest/data/distributions.hpp>
#include <ktest/data/generate.hpp>

namespace ktest::detail::data {

/// The bounds are whole numbers.
[[nodiscard]] inline uniform_integers integers_in(core::number_type type, interval bounds) {
  return {type, integer_bits(bounds.low), static_cast<word>(bounds.high - bounds.low)};
}

void fill_uniform(void* to, std::size_t count, core::number_type type, interval bounds, word key) {
  const auto fill = [&](auto distribution) {
    store_numbers(to, count, type.bytes, [=](std::size_t index) { return distribution(random_bits(key, index)); });
  };
  if (!is_floating(type)) return fill(integers_in(type, bounds));
  fill(uniform_reals(format_of(type), static_cast<double>(bounds.low), static_cast<double>(bounds.high)));
}

/// Kinderman and Monahan's ratio of uniforms. The result is one division, so it is the same with every math library.
[[nodiscard]] inline double standard_normal(word key) {
  constexpr double widest = 0.8577638849607068;  // the square root of 2/e
  for (word draws = 0;; draws += 2) {
    const double u = static_cast<double>((random_bits(key, draws) >> 11) + 1) * 0x1p-53;
    const long long signed_bits = static_cast<long long>(random_bits(key, draws + 1)) / 1024;
    const double v = static_cast<double>(signed_bits) * 0x1p-53;
    const double x = v * widest / u;
    if (x * x <= 4 * (1 - u) || x * x <= -4 * std::log(u)) return x;
  }
}

void fill_normal(void* to, std::size_t count, core::number_type type, double mean, double deviation, word key) {
  const interval possible = range_of(type);
  store_numbers(to, count, type.bytes, [=](std::size_t index) {
    const volatile double offset = deviation * standard_normal(random_bits(key, index));  // never fused with the sum
    const auto value = std::clamp<long double>(mean + offset, possible.low, possible.high);
    return is_floating(type) ? narrow(format_of(type), static_cast<double>(value)) : integer_bits(std::round(value));
  });
}

void fill_counting(void* to, std::size_t count, core::number_type type) {
  store_numbers(to, count, type.bytes, [=](std::size_t index) -> word {
    if (type.kind == core::value_kind::boolean) return index % 2;
    return is_floating(type) ? narrow(format_of(type), static_cast<double>(index)) : index;
  });
}

/// `count` is in elements, each of `components` numbers. Neighbouring runs differ in their first component.
template <class Distribution>
void fill_runs_with(void* to, std::size_t count, core::number_type type, unsigned components, run_lengths lengths,
                    word key, Distribution value) {
  const uniform_integers length{{core::value_kind::unsigned_integer, 1}, lengths.least, lengths.most - lengths.least};
  word draws = 0;
  word current[4] = {};
  std::size_t left = 0;  // of the run's components
  store_numbers(to, count * components, type.bytes, [&](std::size_t index) {
    if (left == 0) {
      left = std::min<std::size_t>(length(random_bits(key, draws++)), count) * components;
      const word before = current[0];
      do {
        for (unsigned each = 0; each < components; ++each) current[each] = value(random_bits(key, draws++));
      } while (index != 0 && current[0] == before);
    }
    --left;
    return current[index % components];
  });
}

void fill_runs(void* to, std::size_t count, core::number_type type, unsigned components, run_lengths lengths,
               word key) {
  if (is_floating(type))
    return fill_runs_with(to, count, type, components, lengths, key, uniform_reals(format_of(type), -1000, 1000));
  fill_runs_with(to, count, type, components, lengths, key, integers_in(type, range_of(type)));
}

}  // namespace ktest::detail::data
