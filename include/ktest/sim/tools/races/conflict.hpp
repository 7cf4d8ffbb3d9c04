// One occurrence of a race, as plain data that outlives its launch.
#pragma once

#include <array>
#include <cstdint>

#include <ktest/sim/model/finding.hpp>

namespace ktest::detail::sim::tools::races {

struct conflict {
  struct side {
    model::index3 block;
    model::index3 thread;
    const char* action;
  };

  std::uint64_t address;
  std::array<side, 2> sides;  // the later access comes first
  model::remedy_set missing;
};

}  // namespace ktest::detail::sim::tools::races
