// How a test went, as data for the reporters.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <ktest/core/failure.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::runner::report {

enum class test_status { passed, failed, skipped };

/// One iteration of a loop that the running test is inside.
struct iteration {
  enum class kind { group, value, subcase };

  kind what = kind::value;
  std::string label;  // kind::value
  std::string value;
  bool is_last = true;
};

/// "group size 7", "group sizes 7, 31", "n = 1000", "subcase empty": values of the loop that `loop` belongs to.
[[nodiscard]] inline std::string values_text(const iteration& loop, const std::vector<std::string>& values,
                                             bool with_label = true) {
  constexpr std::size_t most = 40;
  std::string text;
  for (std::size_t i = 0; i < values.size() && i < most; ++i) text += (i > 0 ? ", " : "") + values[i];
  if (values.size() > most) text += " and " + std::to_string(values.size() - most) + " more";
  if (!with_label) return text;
  switch (loop.what) {
    case iteration::kind::group: return (values.size() == 1 ? "group size " : "group sizes ") + text;
    case iteration::kind::value: return loop.label + " = " + text;
    default: return "subcase " + text;
  }
}

/// All failures of one assertion, represented by the first.
struct merged_failure {
  core::failure first;
  std::vector<iteration> inside{};  // outermost first
  std::size_t count = 0;
  std::vector<std::string> group_sizes{};
};

struct test_result {
  std::string name{};
  std::string suite{};
  std::string file{};
  int line = 0;

  test_status status = test_status::skipped;
  std::string skip_reason{};
  bool has_checked = false;
  bool did_work = false;  // something was checked or assembled, beyond the set-up of a test that did not run
  bool used_seed = false;
  double seconds = 0;

  std::vector<merged_failure> failures{};
  std::size_t failure_count = 0;  // before merging
  std::string loops{};            // lines that say which iterations failed and passed
  std::vector<std::string> notes{};
  std::vector<core::listing> listings{};
  std::string output{};  // what the test printed
  std::string replay{};  // a shell command

  // For the summary of the whole run.
  std::vector<std::string> matched_filters{};
  std::vector<std::size_t> suppressed{};
  std::vector<merged_failure> failures_of_other_tests{};

  /// With only the test's name and place.
  [[nodiscard]] test_result blank() const { return {name, suite, file, line}; }
};

struct run_summary {
  std::size_t passed = 0;
  std::size_t failed = 0;
  std::size_t skipped = 0;
  std::vector<std::string> suppressions{};  // a line for each, which says how many findings it hid
};

}  // namespace ktest::detail::runner::report
