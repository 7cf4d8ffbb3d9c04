// One option of a test or a sweep, as the user wrote it.
#pragma once

#include <ktest/core/shape.hpp>

namespace ktest::detail::core {

enum class group_family { pow2, whole_warps, shapes_2d, shapes_3d };

struct requirement {
  enum class kind { sm, nvidia, amd, warp, textures, memory, hardware };

  kind what = kind::hardware;
  unsigned long long amount = 0;
  const void* witness = nullptr;  // kind::sm: a kernel of the file that asks, to learn what that was compiled for
};

struct option {
  enum class kind {
    group,
    family,
    grid,
    cover,
    cover_axes,
    shared_bytes,
    shared_per_thread,
    cooperative,
    needs,
    timeout,
    trap,
    no_bank_conflicts,
    min_coalescing,
    finite,
    edge_groups
  };

  kind what = kind::group;
  extent size{};  // a shape, or an amount in x
  group_family family{};
  requirement needed{};
  double number = 0;  // seconds, or a fraction
};

}  // namespace ktest::detail::core
