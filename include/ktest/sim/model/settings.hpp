// How kernels are run, and what they are checked for.
#pragma once

#include <cstdint>

#include <ktest/core/simulator_options.hpp>

namespace ktest::detail::sim::model {

/// Bounds are always checked.
struct checks {
  bool race = true;
  bool uninit = true;
  bool sync = true;
  bool leak = false;
  bool strict = false;  // makes the other checks stricter

  [[nodiscard]] bool any() const { return race || uninit || sync; }
};

struct settings {
  checks wanted{};
  std::uint64_t seed = 0;  // of the thread schedule; 0 is the default order
  unsigned threads = 1;    // host threads that run a grid's blocks
  std::uint64_t salt = 0;  // varies a random schedule from one iteration of a test to the next
  bool worst_approximations = false;
  core::simulator_options options{};
  bool measures_coverage = false;
};

}  // namespace ktest::detail::sim::model
