// Adds up the tests' results, and finds what is wrong with the run as a whole.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include <ktest/runner/cli/filters.hpp>
#include <ktest/runner/cli/settings.hpp>
#include <ktest/runner/report/result.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::runner::report {

class run_builder {
 public:
  explicit run_builder(const cli::settings& run) : run_(run) {}

  void add(const test_result& result) {
    ++(result.status == test_status::passed   ? totals_.passed
       : result.status == test_status::failed ? totals_.failed
                                              : totals_.skipped);
    if (result.status == test_status::failed) failure_count_ += result.failure_count;
    did_work_ = did_work_ || result.did_work;
    has_checked_ = has_checked_ || result.has_checked;
    for (const std::string& filter : result.matched_filters) {
      if (!has_matched(filter)) matched_filters_.push_back(filter);
    }
    for (const merged_failure& each : result.failures_of_other_tests) failures_outside_tests_.push_back(each);
    for (std::size_t i = 0; i < result.suppressed.size(); ++i) {
      if (i == suppressed_.size()) suppressed_.push_back(0);
      suppressed_[i] += result.suppressed[i];
    }
  }

  [[nodiscard]] std::size_t failure_count() const { return failure_count_; }

  [[nodiscard]] bool is_aborted() const {
    return run_.abort_after > 0 && failure_count_ >= static_cast<std::size_t>(run_.abort_after);
  }

  /// An error message if a --param or a --subcase pattern matched nothing. It is empty where a match may lie in code
  /// that did not run: in another shard, after a failure, or in a test that had no device.
  [[nodiscard]] std::string unmatched_filter(bool lacked_device) const {
    if (run_.shards > 1 || totals_.failed > 0) return "";
    for (const std::string& param : run_.params) {
      if (!lacked_device && !has_matched("--param=" + param))
        return "no loop has the label and value of --param=" + param;
    }
    for (const std::string& pattern : cli::subcase_patterns(run_)) {
      if (has_checked_ && !has_matched("--subcase=" + pattern)) return "no subcase matches --subcase=" + pattern;
    }
    return "";
  }

  /// The failures that belong to no test, as one more result.
  [[nodiscard]] test_result own_result(const std::string& unmatched_filter) const {
    test_result result{"the run", "", run_.program, 0, test_status::failed};
    result.failures = failures_outside_tests_;
    if (!result.failures.empty()) {
      result.notes.emplace_back("this failed after its test had ended: join a test's threads before it returns");
    }
    if (!unmatched_filter.empty()) result.failures.push_back({{"", 0, unmatched_filter}});
    return result;
  }

  /// `suppressions` are the lines of the simulator's file.
  [[nodiscard]] run_summary summary(const std::vector<std::string>& suppressions) const {
    run_summary result = totals_;
    for (std::size_t i = 0; i < suppressions.size(); ++i) {
      const std::size_t count = i < suppressed_.size() ? suppressed_[i] : 0;
      result.suppressions.push_back("the suppression '" + suppressions[i] + "' hid " +
                                    (count == 0 ? "no finding" : support::counted(count, "finding")));
    }
    return result;
  }

  [[nodiscard]] cli::exit_status exit_status() const {
    if (totals_.failed > 0) return cli::exit_status::something_failed;
    // Meson treats 77 from a TAP test as an error, and sees the skips in the report anyway.
    return did_work_ || run_.format == cli::report_format::tap ? cli::exit_status::nothing_failed
                                                               : cli::exit_status::nothing_checked;
  }

 private:
  [[nodiscard]] bool has_matched(const std::string& filter) const {
    return std::count(matched_filters_.begin(), matched_filters_.end(), filter) != 0;
  }

  const cli::settings& run_;
  run_summary totals_;
  std::size_t failure_count_ = 0;
  bool did_work_ = false;
  bool has_checked_ = false;
  std::vector<std::string> matched_filters_;
  std::vector<merged_failure> failures_outside_tests_;
  std::vector<std::size_t> suppressed_;
};

}  // namespace ktest::detail::runner::report
