// Numbers of any scalar type, and how far apart two may be, as plain data.
#pragma once

#include <cstddef>

#include <ktest/core/value.hpp>

namespace ktest::detail::core {

struct number_type {
  value_kind kind;
  unsigned bytes;  // at most 8
};

struct number {
  number_type type;
  unsigned long long bits;  // zeros above its own bytes
};

/// Contiguous, in host memory.
struct number_range {
  number_type type;
  const void* first;
  std::size_t count;
  unsigned components = 1;  // the numbers in one element of a vector type
};

/// Where the runner puts the numbers that it makes: a test file's own std::vector.
struct number_sink {
  number_type type;
  unsigned components;  // of one element
  void* vector;
  void* (*make_room)(void* vector, std::size_t count);  // returns the first element
};

struct tolerance {
  enum class kind { none, ulps, bitwise, error };

  kind what;
  double amount;    // of ulps, or of absolute error
  double relative;  // kind::error: an additional fraction of the expected value
};

}  // namespace ktest::detail::core
