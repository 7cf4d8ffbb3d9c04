// Puts a finding into words.
#pragma once

#include <string>

#include <ktest/sim/finding.hpp>

namespace ktest::detail::sim::tools::report {

struct message {
  finding_kind kind;
  std::string heading;  // one line, which begins with the kind
  std::string detail;   // any number of lines
};

[[nodiscard]] inline message word(const finding& found) { return {found.kind, found.heading(), found.detail}; }

}  // namespace ktest::detail::sim::tools::report
