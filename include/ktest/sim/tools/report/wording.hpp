// Puts a finding into words. wording_impl.hpp has the definitions.
#pragma once

#include <cstdint>
#include <string>

#include <ktest/sim/model/finding.hpp>

namespace ktest::detail::sim::tools::report {

using namespace model;

struct message {
  finding_kind kind;
  std::string heading;  // one line, which begins with the kind
  std::string detail;   // any number of lines
};

[[nodiscard]] message word(const finding& found);

/// The source line that stands for an access.
struct source_place {
  std::string file;    // empty without line information
  std::uint64_t line;  // or, without a file, the index of the PTX statement
};

/// The innermost line that the user wrote. Otherwise every atomicAdd would be the same place, in a header of the
/// toolkit.
[[nodiscard]] source_place place_of(const backtrace& trace);

}  // namespace ktest::detail::sim::tools::report
