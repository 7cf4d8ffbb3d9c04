// Runs tests in this process, one at a time: in a worker, or under --no-isolation. case_runner_impl.hpp defines it.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include <ktest/core/backend.hpp>
#include <ktest/runner/cli/settings.hpp>
#include <ktest/runner/execution/catalog.hpp>
#include <ktest/runner/report/events.hpp>

namespace ktest::detail::runner::execution {

struct run_request {
  std::size_t test = 0;           // an index into the catalog
  std::size_t most_failures = 0;  // it stops after this many
  report::resume_point from{};
};

inline void transfer(report::field_cursor& fields, run_request& it) { fields(it.test, it.most_failures, it.from); }

class case_runner {
 public:
  virtual ~case_runner() = default;

  [[nodiscard]] virtual const report::device_report& probe() = 0;

  /// Lists the resources of every kernel.
  virtual void survey() = 0;

  virtual void run(const run_request& request) = 0;

  /// For another thread, when the test has timed out: reports what its kernels have stored so far. Returns false if no
  /// test is running.
  virtual bool report_partial_results() = 0;

  /// For another thread, when the runtime is aborting the process because of this error.
  virtual void report_abort(const core::status& cause) = 0;
};

/// `upcoming` are the tests that it may be asked to run. It keeps references to all four arguments.
[[nodiscard]] std::unique_ptr<case_runner> make_case_runner(const catalog& all,
                                                            const std::vector<std::size_t>& upcoming,
                                                            const cli::settings& run, report::event_sink& events);

}  // namespace ktest::detail::runner::execution
