// The sizes of one launch, free of any vendor's types.
#pragma once

#include <cstddef>

namespace ktest::detail::core {

/// Wider than dim3, so that a negative or oversized request is still recognisable as one.
struct extent {
  long long x = 1;
  long long y = 1;
  long long z = 1;
};

struct launch_shape {
  extent grid;
  extent group;
  std::size_t shared_bytes = 0;
  bool cooperative = false;
};

}  // namespace ktest::detail::core
