// The supervisor: has the chosen tests run, judges them, and owns every report. It launches nothing.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <ktest/runner/catalogue.hpp>
#include <ktest/runner/cli/replay.hpp>
#include <ktest/runner/report/console.hpp>
#include <ktest/runner/report/junit.hpp>
#include <ktest/runner/report/tap.hpp>
#include <ktest/runner/results/blessing.hpp>
#include <ktest/runner/results/result_builder.hpp>
#include <ktest/runner/simulation.hpp>
#include <ktest/runner/venue.hpp>

namespace ktest::detail::runner {

using reporters = std::vector<std::unique_ptr<reporter>>;

[[nodiscard]] inline reporters make_reporters(const settings& run) {
  reporters made;
  destination to = run.out.empty() ? destination::standard_output() : destination::file(run.out);
  switch (run.format) {
    case report_format::console:
      made.push_back(std::make_unique<console_reporter>(std::move(to), !run.no_isolation));
      break;
    case report_format::tap: made.push_back(std::make_unique<tap_reporter>(std::move(to))); break;
    case report_format::junit: made.push_back(std::make_unique<junit_reporter>(std::move(to), run.program)); break;
  }
  if (!run.out.empty()) {
    made.push_back(std::make_unique<console_reporter>(destination::standard_output(), !run.no_isolation));
  }
  return made;
}

[[nodiscard]] inline std::string device_line(const device_report& device, bool simulated) {
  if (device.what == device_report::state::ready) {
    return simulated ? "simulating " + device.text + " on the CPU" : "running on " + device.text;
  }
  return device.text + (device.what == device_report::state::absent ? ", so nothing is launched" : "") +
         (simulated ? "; this program simulates CUDA" : "");
}

[[nodiscard]] inline exit_status status_of(const core::run_totals& totals, report_format format) {
  if (totals.failed > 0) return exit_status::something_failed;
  // Meson takes 77 from a TAP test for an error, and sees the skips in the report anyway.
  return totals.did_work || format == report_format::tap ? exit_status::nothing_failed : exit_status::nothing_checked;
}

class supervisor {
 public:
  supervisor(const settings& run, const reporters& reports, venue& place)
      : run_(run), reports_(reports), place_(place) {}

  [[nodiscard]] exit_status run(const catalogue& all, const std::vector<std::size_t>& chosen) {
    const device_report device = place_.probe();
    // The tests that need the device bear its failure. If there are none, it stands alone.
    const auto bears_failure = [&](std::size_t index) {
      return all[index].needs_device() && !all[index].is_marked_skip(run_);
    };
    const bool stands_alone =
        device.what == device_report::state::broken && std::none_of(chosen.begin(), chosen.end(), bears_failure);

    const run_outline outline{chosen.size() + (stands_alone ? 1 : 0), device_line(device, find_simulator() != nullptr),
                              survey()};
    for (const auto& report : reports_) report->begin_run(outline);
    if (stands_alone) report_device_failure(device);
    for (std::size_t position = 0; position < chosen.size(); ++position) {
      run_test(all[chosen[position]], position, position + 1 == chosen.size());
    }
    for (const auto& report : reports_) report->end_run(totals_);
    // Subcases are found only by running, and the checks around them would pass a misspelt filter.
    if (run_.doctest_options.count("subcase") != 0 && !entered_subcase_ && totals_.passed > 0 && totals_.failed == 0) {
      throw usage_error("no subcase matches --subcase=" + run_.doctest_options.at("subcase"));
    }
    return status_of(totals_, run_.format);
  }

 private:
  /// Where no test is singled out, --show=resources is about the whole program.
  [[nodiscard]] std::string survey() {
    if (std::count(run_.code.shown.begin(), run_.code.shown.end(), core::view::resources) == 0 || !run_.tests.empty() ||
        run_.doctest_options.count("test-case") != 0)
      return "";
    result_builder builder({});
    builder.checked();
    place_.survey(builder);
    return result_text(std::move(builder).conclude({}));
  }

  void report_device_failure(const device_report& device) {
    core::test_result blank;
    blank.name = "the device";
    blank.file = run_.program;
    result_builder builder = begin(std::move(blank));
    builder.ended_badly(device.text);
    end(std::move(builder).conclude({}));
  }

  void run_test(const test& which, std::size_t position, bool is_last) {
    const doctest::TestCaseData& data = *which.doctest_case;
    result_builder builder = begin(blank_result(which));
    which.is_marked_skip(run_) ? builder.skipped("marked doctest::skip; --no-skip runs it")
                               : place_.run(position, builder);
    bless(builder, data.m_name, *snapshots_);
    if (is_last) place_.close(builder);

    const auto expected_failures = static_cast<std::size_t>(std::max(data.m_expected_failures, 0));
    core::test_result result = std::move(builder).conclude(
        {data.m_should_fail, data.m_may_fail, expected_failures, data.m_no_output, run_.no_skips});
    if (result.status == core::test_status::failed) result.replay = replay_command(run_, result);
    end(result);
  }

  [[nodiscard]] result_builder begin(core::test_result blank) {
    for (const auto& report : reports_) report->begin_test(blank.name);
    return result_builder(std::move(blank));
  }

  void end(const core::test_result& result) {
    using status = core::test_status;
    ++(result.status == status::passed   ? totals_.passed
       : result.status == status::failed ? totals_.failed
                                         : totals_.skipped);
    totals_.did_work = totals_.did_work || result.did_work;
    entered_subcase_ = entered_subcase_ || result.entered_subcase;
    for (const auto& report : reports_) report->end_test(result);
  }

  const settings& run_;
  const reporters& reports_;
  venue& place_;
  std::unique_ptr<codegen::snapshot_writer> snapshots_ = codegen::make_snapshot_writer();
  core::run_totals totals_;
  bool entered_subcase_ = false;
};

}  // namespace ktest::detail::runner
