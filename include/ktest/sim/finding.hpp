// What the simulator found wrong with a program.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <ktest/core/simulator_finding.hpp>

namespace ktest::detail::sim {

using core::finding_kind;
using core::name_of;

/// An instruction that has a part in a finding.
struct site {
  std::string file;                      // empty without line information
  std::uint64_t line = 0;                // or else the number of its PTX statement
  std::vector<std::string> functions{};  // mangled: its own, then its callers, inlined or not
};

struct finding {
  finding_kind kind;
  std::string summary;        // the rest of the first line; the same wherever one fault is met
  std::string detail{};       // further lines: the allocation, the thread, the source
  std::vector<site> sites{};  // of one that does not end its kernel: what it is merged and suppressed by
  std::uint64_t count = 1;

  [[nodiscard]] std::string heading() const { return std::string(name_of(kind)) + ": " + summary; }
};

}  // namespace ktest::detail::sim
