// Assertions on the host, from whichever thread, and comparisons of single numbers.
#pragma once

#include <cstddef>
#include <exception>
#include <mutex>
#include <string>
#include <string_view>

#include <ktest/core/harness.hpp>
#include <ktest/data/mismatches.hpp>
#include <ktest/runner/execution/running_test.hpp>
#include <ktest/runner/execution/synchronization.hpp>

namespace ktest::detail::runner::execution {

/// Whether an assertion's text is only that a runtime call succeeds.
[[nodiscard]] inline bool checks_call_success(std::string_view text) {
  for (const char* const sign :
       {"== cudaSuccess", "cudaSuccess ==", "== hipSuccess", "hipSuccess ==", "KTEST_REQUIRE_SUCCESS("}) {
    if (support::contains(text, sign)) return true;
  }
  return false;
}

/// `test` is null between tests, where a check that holds counts for nothing.
inline void pass_check(running_test* test, const char* text) {
  if (test == nullptr) return;
  if (!current_test::is_own_thread() && test->leftovers.include_this_thread()) ++test->leftovers.checks;
  test->has_real_check || !checks_call_success(text) ? test->pass() : test->record.check();
}

/// Returns whether --abort-after now asks for the test to end, and this thread can end it.
inline bool report_failed_check(running_test* test, const core::failure& failure) {
  if (test == nullptr) {
    this_process->events.send(report::failed_outside_test(failure));
    return false;
  }
  if (test->leftovers.include_this_thread())
    test->record.send(report::needs_rerun(report::interference::leftover_thread));
  test->fail(failure);
  return test->is_aborted() && current_test::is_own_thread() && std::uncaught_exceptions() == 0;
}

inline void fail_check(running_test* test, const core::failure& failure, bool is_required = false) {
  if (!report_failed_check(test, with_context(failure)) && !is_required) return;
  test != nullptr ? test->stop() : end_case();
}

/// Whether a check with this text may depend on left-out groups. See `running_test::has_read_left_out`.
[[nodiscard]] inline bool may_depend_on_left_out(const running_test* test, std::string_view text) {
  if (test == nullptr || !test->has_read_left_out()) return false;
  return !checks_call_success(text) || support::contains(text, "&&") || support::contains(text, "||");
}

/// Returns whether the check at this site is skipped.
[[nodiscard]] inline bool skips_check(running_test* test, const char* site) {
  if (!may_depend_on_left_out(test, site)) return false;
  test->skip_check(failure_at_site(site, ""));
  return true;
}

inline void fail_assertion(running_test* test, const core::failure& failure, bool is_required) {
  if (test == nullptr || !test->has_read_left_out()) return fail_check(test, failure, is_required);
  test->skip_check(failure);
  if (is_required) test->stop();
}

inline void note_only_nans(running_test& test, const char* site) {
  test.record.note(placed_heading(failure_at_site(site, "")) + "\n  passed, but every value on both sides is NaN");
}

inline void check_near(running_test* test, const char* site, core::number actual, core::number expected,
                       const core::tolerance& given) {
  const core::tolerance allowed = data::tolerance_for(actual.type, given);
  if (!data::makes_sense(allowed)) return fail_check(test, format::invalid_tolerance(site, allowed));
  if (skips_check(test, site)) return;
  const unsigned poison_sizes = test != nullptr ? test->poison.poison_sizes() : 0;
  const auto text_of = [&](core::number value) {
    return (data::poison_size(value) & poison_sizes) != 0 ? "unwritten" : format::number_text(value);
  };
  if (((data::poison_size(actual) | data::poison_size(expected)) & poison_sizes) != 0) {
    return fail_check(test, failure_at_site(site, text_of(actual) + " against " + text_of(expected)));
  }
  if (test != nullptr && test->run.shows_margins) test->margins.add(site, actual, expected, allowed);
  if (!data::is_near(actual, expected, allowed)) {
    return fail_check(test, failure_at_site(site, format::distance_text(actual, expected, allowed)));
  }
  pass_check(test, "");
  if (test == nullptr) return;
  const std::lock_guard lock(test->comparisons_mutex);
  test->scalar_comparisons[site] |= data::is_nan(actual) ? 0U : 1U;
}

inline void require_success(running_test* test, const char* site, int error_code) {
  if (error_code == 0) return pass_check(test, site);
  const core::status error = program_registry().backend->explain(error_code);
  if (test == nullptr) return fail_check(test, failure_at_site(site, error_text(error)), true);
  if (error.kind == core::error_kind::out_of_memory) test->lacked_memory = true;
  const core::failure cause = with_context(failure_at_site(site, error_text(error)));
  collect(*test, test->where(), {&cause});
  test->stop();
}

}  // namespace ktest::detail::runner::execution
