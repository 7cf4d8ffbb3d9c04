// Which configurations a sweep launches: a pure function of the options and the limits.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <ktest/core/option.hpp>
#include <ktest/core/shape.hpp>
#include <ktest/launch/fit.hpp>
#include <ktest/launch/request.hpp>

namespace ktest::detail::launch {

struct omission {
  core::extent group;
  std::string reason;
};

struct plan {
  std::vector<core::launch_shape> shapes;
  /// Each size that was named explicitly and does not fit, and the smallest of each family of which nothing fits.
  std::vector<omission> omitted;
};

[[nodiscard]] inline bool same(const core::extent& left, const core::extent& right) {
  return left.x == right.x && left.y == right.y && left.z == right.z;
}

/// The most threads that the device, the kernel and shared memory allow in a group of any shape; at least 1.
[[nodiscard]] inline long long thread_limit(const target& on, const request& wanted) {
  long long limit = std::min(on.device.max_group_size, on.kernel.max_threads);
  if (wanted.shared_per_thread > 0) {
    const long long spare = static_cast<long long>(on.device.max_shared_bytes - on.kernel.static_shared_bytes);
    limit = std::min(limit, std::max(spare - wanted.shared_bytes, 0LL) / wanted.shared_per_thread);
  }
  return std::max(limit, 1LL);
}

/// The sizes at which kernels tend to go wrong: tiny, odd, around a warp, partial warps, and at the limit.
[[nodiscard]] inline std::vector<core::extent> default_groups(const target& on, const request& wanted) {
  // Occupancy is not monotonic in the group size, so the limit is found by search.
  long long limit = std::min(thread_limit(on, wanted), on.device.max_group.x);
  while (limit > 1 && find_excess(on, shape_for(wanted, {limit}))) --limit;

  const long long warp = on.device.warp_size;
  std::vector<long long> sizes{1,        2,        7,   warp - 1, warp,      warp + 1, warp + warp / 2,
                               2 * warp, 3 * warp, 128, 256,      limit - 1, limit};
  std::sort(sizes.begin(), sizes.end());
  std::vector<core::extent> groups;
  for (const long long size : sizes) {
    if (size >= 1) groups.push_back({size});
  }
  return groups;
}

/// Smallest first, and some may not fit.
[[nodiscard]] inline std::vector<core::extent> family_groups(core::group_family family, const target& on,
                                                             const request& wanted) {
  const long long warp = on.device.warp_size;
  const long long limit = thread_limit(on, wanted);
  const core::extent& axes = on.device.max_group;
  // The last axis is as long as the limit allows, given the sizes of the other two.
  const auto longest = [&](long long others, long long axis) { return std::max(std::min(limit / others, axis), 2LL); };

  std::vector<core::extent> groups;
  switch (family) {
    case core::group_family::pow2:
      for (long long size = 1; size <= limit; size *= 2) groups.push_back({size});
      break;
    case core::group_family::whole_warps:
      for (long long size = warp; size <= std::max(limit, warp); size += warp) groups.push_back({size});
      break;
    case core::group_family::shapes_2d:
      groups = {{1, 2},
                {2, 2},
                {3, 5},
                {8, 4},
                {8, 8},
                {warp, 2},
                {warp + 1, 3},
                {16, 16},
                {1, longest(1, axes.y)},
                {warp, longest(warp, axes.y)}};
      break;
    case core::group_family::shapes_3d:
      groups = {{1, 1, 2},
                {2, 2, 2},
                {3, 5, 2},
                {4, 4, 4},
                {7, 3, 5},
                {warp, 2, 2},
                {8, 8, 4},
                {1, 1, longest(1, axes.z)},
                {8, 8, longest(64, axes.z)}};
      break;
  }
  return groups;
}

/// Whether a test that asked for this shape or family claims to work with the group.
[[nodiscard]] inline bool admits(const core::option& asked, const core::extent& group, int warp_size) {
  if (asked.what == core::option::kind::group) return same(asked.size, group);
  const bool flat = group.y == 1 && group.z == 1;
  switch (asked.family) {
    case core::group_family::pow2: return flat && (group.x & (group.x - 1)) == 0;
    case core::group_family::whole_warps: return flat && group.x % warp_size == 0;
    case core::group_family::shapes_2d: return !flat && group.z == 1;
    case core::group_family::shapes_3d: return group.z > 1;
  }
  return false;
}

/// Adds those of the groups that fit and are new. When none fits, it notes why the first does not.
inline void add_groups(plan& to, const std::vector<core::extent>& groups, const target& on, const request& wanted) {
  bool any_fits = false;
  for (const core::extent& group : groups) {
    const core::launch_shape shape = shape_for(wanted, group);
    if (find_excess(on, shape)) continue;
    any_fits = true;
    const auto is_same = [&](const core::launch_shape& other) { return same(other.group, group); };
    if (std::none_of(to.shapes.begin(), to.shapes.end(), is_same)) to.shapes.push_back(shape);
  }
  if (!any_fits) to.omitted.push_back({groups.front(), *find_excess(on, shape_for(wanted, groups.front()))});
}

/// `chosen` are the sizes from the command line, if any. They replace the default sizes, but only select among those
/// that a test names, since its kernel may be right at no others.
[[nodiscard]] inline plan make_plan(const target& on, const request& wanted, const std::vector<core::extent>& chosen) {
  plan result;
  if (!chosen.empty()) {
    for (const core::extent& group : chosen) {
      const auto admits_group = [&](const core::option& asked) { return admits(asked, group, on.device.warp_size); };
      if (wanted.groups.empty() || std::any_of(wanted.groups.begin(), wanted.groups.end(), admits_group)) {
        add_groups(result, {group}, on, wanted);
      } else {
        result.omitted.push_back({group, "it is not among this test's ktest::group_sizes"});
      }
    }
  } else if (wanted.groups.empty()) {
    add_groups(result, default_groups(on, wanted), on, wanted);
  } else {
    for (const core::option& asked : wanted.groups) {
      const bool named = asked.what == core::option::kind::group;
      add_groups(result, named ? std::vector{asked.size} : family_groups(asked.family, on, wanted), on, wanted);
    }
  }
  return result;
}

}  // namespace ktest::detail::launch
