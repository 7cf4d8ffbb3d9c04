// The supervisor: has an executor run the chosen tests, and writes the reports. It launches nothing itself.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <ktest/runner/execution/catalog.hpp>
#include <ktest/runner/execution/simulation.hpp>
#include <ktest/runner/isolation/test_executor.hpp>
#include <ktest/runner/report/blessing.hpp>
#include <ktest/runner/report/replay.hpp>
#include <ktest/runner/report/reporters.hpp>
#include <ktest/runner/report/run_builder.hpp>

namespace ktest::detail::runner {

[[nodiscard]] inline std::string device_line(const report::device_report& device, bool simulated) {
  if (device.what == report::device_report::state::ready) {
    return simulated ? "simulating " + device.text + " on the CPU" : "running on " + device.text;
  }
  return device.text + (device.what == report::device_report::state::absent ? ", so nothing is launched" : "") +
         (simulated ? "; this program has the simulator" : "");
}

class supervisor {
 public:
  supervisor(const cli::settings& run, const report::reporters& reports, isolation::test_executor& executor)
      : run_(run), reports_(reports), executor_(executor) {}

  [[nodiscard]] cli::exit_status run(const execution::catalog& all, const std::vector<std::size_t>& chosen) {
    using state = report::device_report::state;
    const report::device_report device = executor_.probe();
    bool needs_device = false;
    for (const std::size_t index : chosen)
      needs_device |= all[index].needs_device() && !all[index].is_marked_skip(run_);
    // A broken device fails the tests that need it. If there are none, it gets a result of its own.
    const bool reports_device = device.what == state::broken && !needs_device;

    const report::run_outline outline{chosen.size() + (reports_device ? 1 : 0),
                                      device_line(device, execution::find_simulator() != nullptr),
                                      support::join(execution::disabled_checks(), ", "), survey()};
    for (const auto& each : reports_) each->begin_run(outline);
    if (reports_device) {
      report::result_builder builder({"the device", "", run_.program});
      builder.fail(device.text);
      end_test(std::move(builder).conclude({}));
    }
    for (std::size_t position = 0; position < chosen.size(); ++position) {
      run_test(all[chosen[position]], position, position + 1 == chosen.size());
    }

    const std::string unmatched = whole_run_.unmatched_filter(device.what == state::absent && needs_device);
    if (const report::test_result own = whole_run_.own_result(unmatched); !own.failures.empty()) end_test(own);
    const report::run_summary summary = whole_run_.summary(execution::suppression_lines());
    for (const auto& each : reports_) each->end_run(summary);
    if (!unmatched.empty()) throw cli::usage_error(unmatched);
    return whole_run_.exit_status();
  }

 private:
  /// If no test is singled out, --show=resources covers the whole program.
  [[nodiscard]] std::string survey() {
    const bool is_shown = std::count(run_.code.shown.begin(), run_.code.shown.end(), core::view::resources) != 0;
    if (!is_shown || !run_.tests.empty() || !run_.doctest_option("test-case").empty()) return "";
    report::result_builder builder;
    builder.check();
    executor_.survey(builder);
    return report::result_text(std::move(builder).conclude({}));
  }

  void run_test(const execution::test& which, std::size_t position, bool is_last) {
    const doctest::TestCaseData& data = *which.doctest_case;
    for (const auto& each : reports_) each->begin_test(data.m_name);
    report::result_builder builder(execution::blank_result(which));
    const bool is_aborted = whole_run_.is_aborted();
    if (is_aborted) {
      builder.skip("not run: --abort-after=" + std::to_string(run_.abort_after));
    } else if (which.is_marked_skip(run_)) {
      builder.skip("marked doctest::skip; --no-skip runs it");
    } else {
      executor_.run(position, which.most_failures(run_, whole_run_.failure_count()), builder);
    }
    report::bless(builder, data.m_name, *snapshots_);
    if (is_last && !is_aborted) executor_.close(builder);

    const auto expected_failures = static_cast<std::size_t>(std::max(data.m_expected_failures, 0));
    report::test_result result = std::move(builder).conclude(
        {data.m_should_fail, data.m_may_fail, expected_failures, data.m_no_output, run_.no_skips && !is_aborted});
    if (result.status == report::test_status::failed) result.replay = report::replay_command(run_, result);
    end_test(result);
  }

  void end_test(const report::test_result& result) {
    whole_run_.add(result);
    for (const auto& each : reports_) each->end_test(result);
  }

  const cli::settings& run_;
  const report::reporters& reports_;
  isolation::test_executor& executor_;
  report::run_builder whole_run_{run_};
  std::unique_ptr<codegen::snapshot_writer> snapshots_ = codegen::make_snapshot_writer();
};

}  // namespace ktest::detail::runner
