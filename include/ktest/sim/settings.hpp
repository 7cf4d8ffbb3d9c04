// How kernels are run, and what they are checked for.
#pragma once

#include <cstdint>

namespace ktest::detail::sim {

/// Bounds are always checked.
struct checks {
  bool race = true;
  bool uninit = true;
  bool sync = true;
  bool leak = false;
  bool strict = false;  // makes the other checks less lenient

  [[nodiscard]] bool any() const { return race || uninit || sync; }
};

struct settings {
  checks wanted{};
  std::uint64_t seed = 0;  // of the schedule; 0 is the plain order
  unsigned threads = 1;    // of the host
};

}  // namespace ktest::detail::sim
