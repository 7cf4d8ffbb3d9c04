// The options of a test or a sweep that only the simulator can honour.
#pragma once

#include <cstdint>

namespace ktest::detail::core {

struct simulator_options {
  bool forbids_bank_conflicts = false;
  double least_coalescing = 0;
  bool requires_finite = false;
  std::uint64_t edge_groups = 0;  // 0 for the whole grid
  bool counts_accesses = false;   // for --show=memory
};

}  // namespace ktest::detail::core
