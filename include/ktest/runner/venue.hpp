// Where the supervisor has its tests run: in workers, or in its own process.
#pragma once

#include <cstddef>

#include <ktest/runner/observer.hpp>
#include <ktest/runner/results/result_builder.hpp>

namespace ktest::detail::runner {

class venue {
 public:
  venue() = default;
  venue(const venue&) = delete;
  venue& operator=(const venue&) = delete;
  virtual ~venue() = default;

  [[nodiscard]] virtual device_report probe() = 0;

  /// Runs the test at this position among the chosen ones. Positions only grow.
  virtual void run(std::size_t position, result_builder& result) = 0;

  /// After the last test, which is the nearest to bear what goes wrong now.
  virtual void close(result_builder& /*last*/) {}

  /// Whether the user has asked to stop, and a test has been failed for it.
  [[nodiscard]] virtual bool was_interrupted() const { return false; }
};

}  // namespace ktest::detail::runner
