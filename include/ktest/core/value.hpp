// An operand of an assertion, in a form that device code can store and the runner can print.
#pragma once

namespace ktest::detail::core {

enum class value_kind : unsigned char {
  none,
  boolean,
  character,
  signed_integer,
  unsigned_integer,
  floating,  // IEEE binary16, 32 or 64, or fp8 E5M2, by its size
  bfloat16,
  pointer,
  runtime_error,
  bytes,  // of any other type
  float8_e4m3,
};

struct value {
  static constexpr unsigned capacity = 32;  // a double4

  unsigned long long words[capacity / 8];  // the first bytes of the object
  unsigned size;                           // of one component
  value_kind kind;
  unsigned char components;  // of a vector type; 0 for anything else
};

enum class relation : unsigned char { none, equal, unequal, less, less_equal, greater, greater_equal };

}  // namespace ktest::detail::core
