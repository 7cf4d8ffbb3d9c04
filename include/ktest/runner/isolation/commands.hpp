// What the supervisor and a worker say to each other, besides a test's events.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <ktest/runner/execution/case_runner.hpp>
#include <ktest/runner/report/events.hpp>

namespace ktest::detail::runner::isolation {

/// Tells a process that it is a worker, and the numbers of its two pipes.
inline constexpr const char* worker_variable = "KTEST_INTERNAL_WORKER";

struct worker_setup {
  std::vector<std::string> arguments;
  std::vector<std::size_t> upcoming;  // the tests that it may be asked to run
};

struct worker_greeting {
  report::device_report device;
  std::size_t catalog_digest = 0;
};

inline void transfer(report::field_cursor& fields, worker_setup& it) { fields(it.arguments, it.upcoming); }
inline void transfer(report::field_cursor& fields, worker_greeting& it) { fields(it.device, it.catalog_digest); }

// From the supervisor.
inline constexpr report::message<worker_setup> set_up{'A'};
inline constexpr report::message<execution::run_request> run_test{'B'};
inline constexpr report::message<> list_kernels{'C'};
inline constexpr report::message<std::string> recent_output{'D'};  // the answer to `aborting`

// From the worker.
inline constexpr report::message<worker_greeting> ready{'F'};
inline constexpr report::message<> finished{'G'};
inline constexpr report::message<> aborting{'H'};

}  // namespace ktest::detail::runner::isolation
