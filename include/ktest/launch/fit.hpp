// Whether one launch is within the limits of the device and the kernel.
#pragma once

#include <algorithm>
#include <climits>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>

#include <ktest/core/limits.hpp>
#include <ktest/core/shape.hpp>
#include <ktest/launch/request.hpp>

namespace ktest::detail::launch {

/// A kernel on a device.
struct target {
  core::device_limits device;
  core::kernel_limits kernel;
  /// How many such groups one multiprocessor holds at once. Asked only about cooperative launches that fit otherwise.
  std::function<int(int threads, std::size_t shared_bytes)> resident_groups;
};

/// Saturates instead of overflowing, so that the result still exceeds every limit.
[[nodiscard]] inline long long saturating_product(long long left, long long right) {
  long long product = 0;
  return __builtin_mul_overflow(left, right, &product) ? LLONG_MAX : product;
}

[[nodiscard]] inline long long volume(const core::extent& size) {
  return saturating_product(saturating_product(size.x, size.y), size.z);
}

/// The launch that the request gives for this group shape.
[[nodiscard]] inline core::launch_shape shape_for(const request& wanted, const core::extent& group) {
  const auto groups = [](long long threads, long long each) { return threads <= 0 ? 1 : (threads - 1) / each + 1; };
  core::extent grid = wanted.grid.size;
  if (wanted.grid.what == core::option::kind::cover) {
    grid.x = groups(grid.x, volume(group));
  } else if (wanted.grid.what == core::option::kind::cover_axes) {
    grid = {groups(grid.x, group.x), groups(grid.y, group.y), groups(grid.z, group.z)};
  }
  const long long for_threads = saturating_product(wanted.shared_per_thread, volume(group));
  return {grid, group, static_cast<std::size_t>(wanted.shared_bytes) + static_cast<std::size_t>(for_threads),
          wanted.cooperative};
}

[[nodiscard]] inline std::optional<std::string> find_axis_excess(const char* what, const core::extent& size,
                                                                 const core::extent& limit) {
  if (std::min({size.x, size.y, size.z}) < 1) return std::string("a ") + what + " cannot be empty";
  if (size.x <= limit.x && size.y <= limit.y && size.z <= limit.z) return std::nullopt;
  return std::string("the device allows a ") + what + " of at most " + extent_text(limit) + ", axis by axis, not " +
         extent_text(size);
}

/// The limit that a launch exceeds, or nothing when the device has to accept it.
[[nodiscard]] inline std::optional<std::string> find_excess(const target& on, const core::launch_shape& shape) {
  using std::to_string;
  const long long threads = volume(shape.group);
  if (threads > on.kernel.max_threads && on.kernel.max_threads < on.device.max_group_size) {
    return "the kernel's registers or __launch_bounds__ allow at most " + to_string(on.kernel.max_threads) +
           " threads a group";
  }
  if (threads > on.device.max_group_size) {
    return "the device allows at most " + to_string(on.device.max_group_size) + " threads a group";
  }
  if (auto excess = find_axis_excess("group", shape.group, on.device.max_group)) return excess;
  if (auto excess = find_axis_excess("grid", shape.grid, on.device.max_grid)) return excess;
  const long long longest =
      std::max({shape.grid.x * shape.group.x, shape.grid.y * shape.group.y, shape.grid.z * shape.group.z});
  if (on.device.max_axis_threads != 0 && longest > on.device.max_axis_threads) {
    return "the device allows a grid at most " + to_string(on.device.max_axis_threads) + " threads on an axis, not " +
           to_string(longest);
  }

  const std::size_t fixed = on.kernel.static_shared_bytes;
  if (fixed > on.device.max_shared_bytes || shape.shared_bytes > on.device.max_shared_bytes - fixed) {
    return "the device allows " + to_string(on.device.max_shared_bytes) + " bytes of shared memory a group, not " +
           to_string(shape.shared_bytes) + " dynamic and " + to_string(fixed) + " static";
  }

  if (!shape.cooperative) return std::nullopt;
  if (!on.device.cooperative) return "the device has no cooperative launch";
  const long long resident = static_cast<long long>(on.device.multiprocessors) *
                             on.resident_groups(static_cast<int>(threads), shape.shared_bytes);
  if (volume(shape.grid) <= resident) return std::nullopt;
  return "a cooperative launch needs all " + to_string(volume(shape.grid)) + " groups resident, and the device holds " +
         to_string(resident);
}

}  // namespace ktest::detail::launch
