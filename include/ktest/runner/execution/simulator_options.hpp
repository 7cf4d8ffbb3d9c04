// The options that only the simulator can honour: passing them on, and what they add to a test's report.
#pragma once

#include <string>
#include <string_view>

#include <ktest/core/simulator_options.hpp>
#include <ktest/runner/execution/running_test.hpp>
#include <ktest/runner/execution/simulation.hpp>

namespace ktest::detail::runner::execution {

/// They apply to the launches from now on, so the device must be idle.
inline void use_options(running_test& test, core::simulator_options wanted) {
  if (const core::simulator* const simulator = find_simulator()) {
    wanted.counts_accesses = test.run.shows_memory;
    const bool counts = wanted.counts_accesses || wanted.forbids_bank_conflicts || wanted.least_coalescing > 0;
    if (counts && test.run.schedules.first_seed != 0)
      test.record.note("bank conflicts and coalescing were not counted: only --sim-seed=0 runs a warp in lockstep");
    test.uses_edge_groups = test.uses_edge_groups || wanted.edge_groups != 0;
    return simulator->set_options(wanted);
  }
  const auto ignore = [&](bool is_wanted, const char* name) {
    if (is_wanted) test.record.note("ktest::" + std::string(name) + " needs the simulator, so the test ran without it");
  };
  ignore(wanted.forbids_bank_conflicts, "no_bank_conflicts");
  ignore(wanted.least_coalescing > 0, "min_coalescing");
  ignore(wanted.requires_finite, "finite");
  ignore(wanted.edge_groups != 0, "edge_groups");
}

/// After a synchronisation.
inline void note_partial_launches(running_test& test) {
  const core::simulator* const simulator = find_simulator();
  if (simulator == nullptr || !test.uses_edge_groups) return;
  const std::string launches = simulator->take_partial_launches();
  if (launches.empty()) return;
  for (const std::string_view each : support::lines(launches))
    test.record.note("ktest::edge_groups: " + std::string(each));
  test.has_left_out_groups = true;
}

/// At the test's end: its coverage, and what --show=margins and --show=memory print.
inline void report_measurements(running_test& test) {
  const core::simulator* const simulator = find_simulator();
  if (const char* const error = simulator != nullptr ? simulator->write_coverage() : nullptr)
    test.fail(failure_at(test.where(), error));
  if (const std::string margins = test.margins.text(); !margins.empty())
    test.record.send(report::listed({"margins", margins}));
  if (!test.run.shows_memory) return;
  if (simulator != nullptr) {
    const std::string table = simulator->take_access_counts();
    if (!table.empty()) test.record.send(report::listed({"memory accesses", table}));
  } else if (test.self.needs_device()) {
    test.record.note("--show=memory needs the simulator");
  }
}

}  // namespace ktest::detail::runner::execution
