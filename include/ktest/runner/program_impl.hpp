// From the arguments to the exit status: as a worker, or as the supervisor of a run.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/runner/cli/command_line.hpp>
#include <ktest/runner/execution/simulation.hpp>
#include <ktest/runner/isolation/in_process_executor.hpp>
#include <ktest/runner/isolation/isolated_executor.hpp>
#include <ktest/runner/isolation/worker.hpp>
#include <ktest/runner/isolation/worker_pool.hpp>
#include <ktest/runner/program.hpp>
#include <ktest/runner/supervisor.hpp>
#include <ktest/support/file.hpp>

namespace ktest::detail::runner {

/// A standard stream that the caller left closed would otherwise give its number to a pipe or to the report.
inline void reserve_standard_streams() {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
}

[[nodiscard]] inline cli::exit_status print(const std::string& text) {
  report::destination::standard_output().write(text);
  return cli::exit_status::nothing_failed;
}

/// One environment serves a GPU program and its simulated twin, so only the twin reads the simulator's variables.
[[nodiscard]] inline const char* read_variable(const char* name) {
  const bool needs_simulator = support::starts_with(name, "KTEST_SIM_") || name == std::string_view("KTEST_COVERAGE");
  return needs_simulator && execution::find_simulator() == nullptr ? nullptr : std::getenv(name);
}

[[nodiscard]] inline cli::settings adopt_settings(const std::vector<std::string>& arguments) {
  cli::settings run;
  cli::read_settings(arguments, read_variable, run);
  execution::configure_simulator(run);
  return run;
}

/// After a usage error, an earlier run's report must not remain in --out's file and read as a pass.
inline void discard_old_report(const std::vector<std::string>& arguments) {
  cli::settings run;
  const auto ignoring_errors = [](const auto& step) {
    try {
      step();
    } catch (const cli::usage_error&) {  // NOLINT(bugprone-empty-catch): the caller already has an error to report
    }
  };
  ignoring_errors(
      [&] { cli::read_settings(arguments, [](const char* name) -> const char* { return std::getenv(name); }, run); });
  if (!run.out.empty() && !run.list && !run.help) ignoring_errors([&] { const report::reporters unfinished(run); });
}

[[nodiscard]] inline cli::exit_status supervise(const std::vector<std::string>& arguments) {
  reserve_standard_streams();
  std::fflush(stdout);
  cli::settings run;
  try {
    run = adopt_settings(arguments);
  } catch (const cli::usage_error&) {
    discard_old_report(arguments);
    throw;
  }
  if (run.help) return print(cli::help_text(run.program));
  if (run.list) run.out.clear();
  // Before anything else can fail, so that an earlier run's report is gone.
  const report::reporters reports(run);
  if (const std::string missing = support::proc_error(); !missing.empty()) throw cli::usage_error(missing);
  const execution::catalog& all = execution::program_catalog(run);
  const std::vector<std::size_t> chosen = execution::choose_tests(all, run);
  if (run.list) {
    std::string names;
    for (const std::size_t index : chosen) names += format::printable(all[index].name()) + "\n";
    return print(names);
  }

  if (const core::simulator* const simulator = execution::find_simulator()) {
    if (const char* const error = simulator->begin_coverage()) throw cli::usage_error(error);
  }
  if (run.no_isolation) {
    isolation::in_process_executor here(all, chosen, run);
    return supervisor(run, reports, here).run(all, chosen);
  }
  const isolation::interruption signals;
  if (run.jobs > 1) {
    isolation::worker_pool pool(arguments, all, chosen, run);
    return supervisor(run, reports, pool).run(all, chosen);
  }
  isolation::isolated_executor workers(arguments, all, chosen, run);
  return supervisor(run, reports, workers).run(all, chosen);
}

inline bool has_started = false;

int run_program(int argc, const char* const* argv) {
  has_started = true;
  try {
    if (const auto channel = isolation::take_worker_channel()) isolation::worker(*channel).serve(adopt_settings);
    return static_cast<int>(supervise({argv, argv + argc}));
  } catch (const cli::usage_error& error) {
    std::fprintf(stderr, "ktest: %s\n", format::printable(error.what()).c_str());
    return static_cast<int>(cli::exit_status::wrong_usage);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ktest: the run cannot go on: %s\n", error.what());
    return static_cast<int>(cli::exit_status::something_failed);
  }
}

void execution::exit_with_usage_error(const std::string& message) {
  std::fflush(stdout);
  std::fprintf(stderr, "ktest: %s\n", message.c_str());
  // Once the run has started, the report in --out's file is its own.
  if (!has_started && std::getenv(isolation::worker_variable) == nullptr)
    discard_old_report(support::words_at_start("cmdline"));
  std::_Exit(static_cast<int>(cli::exit_status::wrong_usage));
}

}  // namespace ktest::detail::runner
