// Puts a finding into words. wording_impl.hpp has the definitions.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <ktest/sim/model/finding.hpp>

namespace ktest::detail::sim::tools::report {

using namespace model;

struct message {
  finding_kind kind;
  std::string heading;  // one line, which begins with the kind
  std::string detail;   // any number of lines
  bool follows_from_left_out_blocks = false;
};

[[nodiscard]] message word(const finding& found);

/// Headers that a finding's heading passes over, beside those that are known: see --sim-library.
using library_patterns = std::vector<std::string>;

/// For a finding that ended its kernel. Its heading gains the user's source line, if that is known.
[[nodiscard]] message word_with_line(const finding& found, const library_patterns& libraries);

}  // namespace ktest::detail::sim::tools::report
