// What a list of options asks for, taken together.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <ktest/core/option.hpp>
#include <ktest/core/shape.hpp>
#include <ktest/core/simulator_options.hpp>

namespace ktest::detail::launch {

struct request {
  std::vector<core::option> groups;  // shapes and families, in the user's order; none for the default sizes
  core::option grid{core::option::kind::grid};
  long long shared_bytes = 0;
  long long shared_per_thread = 0;
  bool cooperative = false;
  bool expects_trap = false;
  std::vector<core::requirement> needs;
  std::optional<double> timeout;
  core::simulator_options simulated;
};

/// "48", "8x8", "4x4x2": as --group-size takes it.
[[nodiscard]] inline std::string extent_text(const core::extent& size) {
  std::string text = std::to_string(size.x);
  if (size.y != 1 || size.z != 1) text += "x" + std::to_string(size.y);
  if (size.z != 1) text += "x" + std::to_string(size.z);
  return text;
}

/// Why an option is invalid on every device, or nothing.
[[nodiscard]] inline std::optional<std::string> find_mistake(const core::option& option) {
  using kind = core::option::kind;
  const auto at_least = [&](long long least, const char* name, const char* rule) -> std::optional<std::string> {
    if (option.size.x >= least && option.size.y >= least && option.size.z >= least) return std::nullopt;
    return std::string(name) + " was given " + extent_text(option.size) + ": " + rule;
  };
  switch (option.what) {
    case kind::group: return at_least(1, "ktest::group_sizes", "a group has at least one thread on each axis");
    case kind::grid: return at_least(1, "ktest::grid", "a grid has at least one group on each axis");
    case kind::cover:
    case kind::cover_axes: return at_least(0, "ktest::cover", "a number of threads cannot be negative");
    case kind::shared_bytes: return at_least(0, "ktest::shared_bytes", "a size cannot be negative");
    case kind::shared_per_thread: return at_least(0, "ktest::shared_per_thread", "a size cannot be negative");
    case kind::timeout:
      if (option.number > 0 && std::isfinite(option.number)) return std::nullopt;
      return "ktest::timeout takes a number of seconds above 0";
    case kind::min_coalescing:
      if (option.number > 0 && option.number <= 1) return std::nullopt;
      return "ktest::min_coalescing takes a fraction above 0 and at most 1: write 0.9 for 90%";
    case kind::edge_groups: return at_least(1, "ktest::edge_groups", "at least one group runs at each edge");
    default: return std::nullopt;
  }
}

/// Sizes, and amounts of shared memory, add up within one list. What a list does not mention stays as in `defaults`,
/// which for a sweep are its test's options.
[[nodiscard]] inline request make_request(const std::vector<core::option>& options, const request& defaults = {}) {
  using kind = core::option::kind;
  request result = defaults;
  for (const core::option& option : options) {
    if (option.what == kind::group || option.what == kind::family) result.groups.clear();
    if (option.what == kind::shared_bytes) result.shared_bytes = 0;
    if (option.what == kind::shared_per_thread) result.shared_per_thread = 0;
  }
  result.timeout.reset();  // the test's clock is already running
  for (const core::option& option : options) {
    switch (option.what) {
      case kind::group:
      case kind::family: result.groups.push_back(option); break;
      case kind::grid:
      case kind::cover:
      case kind::cover_axes: result.grid = option; break;
      case kind::shared_bytes: result.shared_bytes += option.size.x; break;
      case kind::shared_per_thread: result.shared_per_thread += option.size.x; break;
      case kind::cooperative: result.cooperative = true; break;
      case kind::needs: result.needs.push_back(option.needed); break;
      case kind::timeout: result.timeout = option.number; break;
      case kind::trap: result.expects_trap = true; break;
      case kind::no_bank_conflicts: result.simulated.forbids_bank_conflicts = true; break;
      case kind::min_coalescing: result.simulated.least_coalescing = option.number; break;
      case kind::finite: result.simulated.requires_finite = true; break;
      case kind::edge_groups: result.simulated.edge_groups = static_cast<std::uint64_t>(option.size.x); break;
    }
  }
  return result;
}

}  // namespace ktest::detail::launch
