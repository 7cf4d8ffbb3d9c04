// The report in the Test Anything Protocol, as Meson reads it.
#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include <ktest/runner/format/escape.hpp>
#include <ktest/runner/report/reporter.hpp>
#include <ktest/runner/report/result_text.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::runner::report {

class tap_reporter final : public reporter {
 public:
  tap_reporter(destination to, const cli::settings& run) : to_(std::move(to)), shows_duration_(run.duration) {
    to_.write_placeholder("TAP version 13\nBail out! " + std::string(unfinished_run) + "\n");
  }

  // The plan comes first, or a report that was cut short would pass.
  void begin_run(const run_outline& outline) override {
    planned_ = outline.tests;
    to_.write("TAP version 13\n1.." + std::to_string(planned_) + "\n" + run_lines(outline.lines(), "# "));
  }

  void end_test(const test_result& result) override {
    const std::string below =
        support::indent(result_text(result) + (shows_duration_ ? duration_line(result) : ""), "# ");
    if (number_ == planned_) {  // a failure of the whole run, which the plan could not foresee
      return to_.write(below + "Bail out! " + format::printable(heading_line(result.failures.front().first)) + "\n");
    }
    // Meson has no escape for '#', and would read what follows one as the directive.
    std::string line = (result.status == test_status::failed ? "not ok " : "ok ") + std::to_string(++number_) + " - " +
                       support::replace_all(format::printable(result.name), "#", format::escape_byte('#'));
    if (result.status == test_status::skipped) line += " # SKIP " + format::printable(result.skip_reason);
    to_.write(line + "\n" + below);
  }

  void end_run(const run_summary& totals) override {
    to_.write(run_lines(totals.suppressions, "# ") + "# " + totals_line(totals) + "\n");
  }

 private:
  destination to_;
  bool shows_duration_;
  std::size_t planned_ = 0;
  std::size_t number_ = 0;
};

}  // namespace ktest::detail::runner::report
