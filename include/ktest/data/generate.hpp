// Fills host memory with the values of ktest::uniform, normal, iota and runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <ktest/core/number.hpp>
#include <ktest/data/bounds.hpp>
#include <ktest/data/nearness.hpp>

namespace ktest::detail::data {

/// It holds any integer or double exactly, since a 64-bit Linux has a long double of 64 digits or more. No assertion
/// can say so: hipcc also reads this in its pass for the device, which has none.
struct interval {
  long double low;
  long double high;
};

[[nodiscard]] inline long double exact_value(core::number value) {
  const parts both = parts_of(value);
  return static_cast<long double>(both.high) + both.low;
}

/// From the type's lowest finite value to its highest.
[[nodiscard]] inline interval range_of(core::number_type type) {
  return {exact_value(lowest_of(type)), exact_value(highest_of(type))};
}

/// The value is a whole number within the range of some integer type. The result is in two's complement.
[[nodiscard]] inline word integer_bits(long double value) {
  return value < 0 ? 0 - static_cast<word>(-value) : static_cast<word>(value);
}

/// Stores the bits that `make` gives for each index.
template <class Make>
void store_numbers(void* to, std::size_t count, unsigned bytes, Make make) {
  const auto store_as = [&](auto element) {
    for (std::size_t index = 0; index < count; ++index) {
      element = static_cast<decltype(element)>(make(index));
      std::memcpy(static_cast<char*>(to) + index * sizeof element, &element, sizeof element);
    }
  };
  switch (bytes) {
    case 1: return store_as(std::uint8_t{});
    case 2: return store_as(std::uint16_t{});
    case 4: return store_as(std::uint32_t{});
    default: return store_as(std::uint64_t{});
  }
}

/// The bounds are in order and within range_of(type), and whole numbers for an integer type.
void fill_uniform(void* to, std::size_t count, core::number_type type, interval bounds, word key);

/// Each value is rounded to the nearest finite one of the type.
void fill_normal(void* to, std::size_t count, core::number_type type, double mean, double deviation, word key);

/// 0, 1, 2 and so on. An integer wraps around, and a floating-point value is the nearest.
void fill_counting(void* to, std::size_t count, core::number_type type);

struct run_lengths {
  std::size_t least;
  std::size_t most;
};

/// Integers come from their type's whole range, and floating-point values from -1000 to 1000.
void fill_runs(void* to, std::size_t count, core::number_type type, unsigned components, run_lengths lengths, word key);

}  // namespace ktest::detail::data
