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

/// The sizes of an array's axes, the outermost first.
struct array_shape {
  const std::size_t* sizes = nullptr;
  std::size_t rank = 0;
};

/// Contiguous in host memory, or else the elements of a buffer or a tensor.
struct number_range {
  number_type type;
  const void* first;
  std::size_t count;
  unsigned components = 1;  // the numbers in one element of a vector type
  bool is_buffer = false;
  array_shape shape{};
  float (*to_float)(const void* element) = nullptr;  // for a user's type in an unknown format; `type` has its size
};

/// Where the runner puts the numbers that it makes: a test file's own std::vector.
struct number_sink {
  number_type type;
  unsigned components;  // of one element
  void* vector;
  void* (*make_room)(void* vector, std::size_t count);  // returns the first element
};

struct tolerance {
  /// `usual` is ktest::approx(), which `tolerance_for` turns into one of the others.
  enum class kind : unsigned char { none, ulps, bitwise, error, usual };

  kind what;
  double amount;    // of ulps, or of absolute error
  double relative;  // kind::error: an additional fraction of the expected value
  bool rejects_nan;
};

}  // namespace ktest::detail::core
