// Passes tests of generated code to codegen, and reports its verdicts.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include <ktest/codegen/codegen.hpp>
#include <ktest/runner/execution/catalog.hpp>
#include <ktest/runner/execution/placeholder_device.hpp>
#include <ktest/runner/execution/running_test.hpp>

namespace ktest::detail::runner::execution {

class code_tests {
 public:
  code_tests(const catalog& all, const std::vector<std::size_t>& upcoming, const cli::settings& run)
      : all_(all), upcoming_(upcoming), run_(run) {}

  /// A KTEST_EXPECT_* test, or one file of a suite.
  void check(running_test& test, const core::code_test& described, const report::device_report& device,
             double seconds) {
    const codegen::test_site site{test.self.entry->where, test.self.entry->unit};
    const suite_member* const member = test.self.member;
    if (member != nullptr && !member->problem.heading.empty()) {
      return test.fail(failure_at(site.where, member->problem.heading, member->problem.detail));
    }
    const codegen::time_limit limit = limit_of(test, seconds);
    forward(test, member != nullptr ? code(device).check_suite_file(member->path, described.expectations, site, limit)
                                    : code(device).check(described, site, limit));
  }

  /// A device test: what --show asks for, and where nothing is launched, whether it assembles.
  void inspect(running_test& test, const report::device_report& device, double seconds) {
    const core::test_entry& entry = *test.self.entry;
    const codegen::time_limit limit = limit_of(test, seconds);
    if (!run_.code.shown.empty()) forward(test, code(device).list(entry.kernel, limit));
    if (device.what != report::device_report::state::absent) return;
    codegen::verdict verdict = code(device).assemble(entry.kernel, entry.where, limit);
    if (!verdict.skip_reason.empty()) verdict.skip_reason += ", not run: " + device.text;
    forward(test, verdict);
  }

  /// The resources of every kernel of the program. That may take as long as a test of each.
  void survey(report::event_sink& to, const report::device_report& device) {
    const codegen::time_limit limit{run_.timeout.value_or(cli::default_timeout_seconds) * 10, [&](double seconds) {
                                      to.send(report::time_allowed(report::time_allowance::of(seconds)));
                                    }};
    limit.restart();
    const codegen::verdict verdict = code(device).list_all_resources(limit);
    for (const std::string& note : verdict.notes) to.send(report::noted(note));
    for (const core::listing& table : verdict.listings)
      to.send(report::listed({"the resources of every kernel", table.text}));
  }

 private:
  static codegen::time_limit limit_of(running_test& test, double seconds) {
    return {seconds,
            [&test](double more) { test.record.send(report::time_allowed(report::time_allowance::of(more))); }};
  }

  static void forward(running_test& test, const codegen::verdict& verdict) {
    if (verdict.checked) test.pass();
    if (verdict.assembled) test.record.send(report::assembled());
    for (const core::failure& failure : verdict.failures) test.fail(verdict.checked ? failed_check(failure) : failure);
    for (const std::string& note : verdict.notes) test.record.send(report::noted(note));
    for (const core::listing& listing : verdict.listings) test.record.send(report::listed(listing));
    for (const core::listing& snapshot : verdict.blessings) test.record.send(report::blessed(snapshot));
    if (!verdict.skip_reason.empty()) test.record.send(report::skipped(verdict.skip_reason));
  }

  /// The checker learns of all upcoming tests first, so that each module is assembled once.
  [[nodiscard]] codegen::checker& code(const report::device_report& device) {
    if (code_) return *code_;
    codegen::settings chosen = run_.code;
    chosen.tools_at_once = static_cast<std::size_t>(std::max(1L, ::sysconf(_SC_NPROCESSORS_ONLN) / run_.jobs));
    code_ = codegen::make_checker(program_registry().kernels, chosen);

    const placeholder_device placeholder;
    for (const std::size_t index : upcoming_) {
      const test& coming = all_[index];
      if (!coming.assembles_own_code(device.what == report::device_report::state::absent) ||
          coming.is_marked_skip(run_))
        continue;
      try {
        coming.needs_device() ? code_->will_assemble(coming.entry->kernel) : code_->will_check(describe(coming).code);
      } catch (...) {  // NOLINT(bugprone-empty-catch): it is thrown again when that test runs, and fails it
      }
    }
    return *code_;
  }

  const catalog& all_;
  const std::vector<std::size_t>& upcoming_;
  const cli::settings& run_;
  std::unique_ptr<codegen::checker> code_;
};

}  // namespace ktest::detail::runner::execution
