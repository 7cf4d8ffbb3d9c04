// Runs tests for the supervisor: in workers, or in its own process.
#pragma once

#include <cstddef>
#include <ctime>

#include <ktest/runner/report/events.hpp>
#include <ktest/runner/report/result_builder.hpp>

namespace ktest::detail::runner::isolation {

class test_executor {
 public:
  test_executor() = default;
  test_executor(const test_executor&) = delete;
  test_executor& operator=(const test_executor&) = delete;
  virtual ~test_executor() = default;

  [[nodiscard]] virtual report::device_report probe() = 0;

  /// Lists the resources of every kernel, before the first test.
  virtual void survey(report::result_builder& result) = 0;

  /// Runs the test at this position among the chosen ones, until it has failed `most_failures` times. Positions only
  /// increase.
  virtual void run(std::size_t position, std::size_t most_failures, report::result_builder& result) = 0;

  /// Ends the run. If that goes wrong, the last test is marked as failed.
  virtual void close(report::result_builder& last) = 0;
};

[[nodiscard]] inline double monotonic_seconds() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

}  // namespace ktest::detail::runner::isolation
