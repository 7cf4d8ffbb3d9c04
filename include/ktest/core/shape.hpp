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
  extent cluster{0, 0, 0};  // in groups; zeros if none is given

  [[nodiscard]] bool has_clusters() const { return cluster.x != 0 || cluster.y != 0 || cluster.z != 0; }
};

}  // namespace ktest::detail::core
