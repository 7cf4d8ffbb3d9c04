// Waits for the device, and reports what has happened there: failed assertions, errors, findings and damaged guards.
#pragma once

#include <algorithm>
#include <exception>
#include <mutex>
#include <string>
#include <vector>

#include <ktest/codegen/codegen.hpp>
#include <ktest/core/simulator.hpp>
#include <ktest/launch/device_session.hpp>
#include <ktest/runner/execution/running_test.hpp>
#include <ktest/runner/execution/simulator_options.hpp>

namespace ktest::detail::runner::execution {

inline constexpr const char* cannot_resume =
    "the test cannot continue in a fresh process, because its loops differ between runs";

/// Each fault costs a fresh process, which on a GPU takes up to a second.
inline constexpr std::size_t most_faults = 100;

inline void fail_unless_ok(running_test& test, const core::status& status, const char* heading) {
  if (!status.ok()) test.fail(failure_at(test.where(), heading, error_text(status)));
}

/// Gives kernels the seed and the test's stream. These change only between tests and iterations and after a reset, when
/// the device is idle.
inline void prepare_log(running_test& test) {
  const std::lock_guard lock(test.device_mutex);
  launch::device_session* const open = test.device.session();
  if (open == nullptr || test.is_capturing) return;
  fail_unless_ok(test, open->log().set_seed(test.random.seed()), "cannot give the device its seed");
  // The simulator reports a kernel's comparison of unwritten values by itself.
  const unsigned poison_sizes = test.device.tracks_writes() ? 0 : test.poison.poison_sizes();
  fail_unless_ok(test, open->log().set_poison_sizes(poison_sizes), "cannot write to the assertion log");
  if (program_registry().has_streams)
    fail_unless_ok(test, program_streams().provide(*open), "cannot make the test's text stream");
}

/// Ends the test unless there is a device to use.
inline launch::device_session& require_session(running_test& test) {
  test.stop_if_due();
  if (launch::device_session* const open = test.device.open()) {
    prepare_log(test);
    return *open;
  }
  const report::device_report& device = test.device.report();
  if (device.what == report::device_report::state::absent) test.skip("not run: " + device.text);
  test.fail_and_stop(failure_at(test.where(), device.text));
}

[[nodiscard]] inline bool stopped_a_thread(const std::vector<launch::failed_assertion>& assertions) {
  return std::any_of(assertions.begin(), assertions.end(), [](const auto& assertion) { return assertion.required; });
}

/// For what may only follow from the missing work of a thread that KTEST_REQUIRE stopped. The test has failed anyway,
/// unless a decorator excuses that.
inline void withhold(running_test& test, const std::string& heading) {
  if (test.self.excuses_failures())
    test.record.note("not counted, since it may follow from the KTEST_REQUIRE: " + heading);
}

/// Whether a stopped thread can explain a finding. A test that is meant to fail gets less benefit of the doubt.
[[nodiscard]] inline bool may_follow_from_stop(running_test& test, core::finding_kind kind) {
  switch (kind) {
    case core::finding_kind::uninitialised: return test.missed_unwritten = true;
    case core::finding_kind::deadlock:
    case core::finding_kind::barrier_misuse: return true;
    case core::finding_kind::out_of_bounds:
    case core::finding_kind::misaligned: return !test.self.excuses_failures() || test.missed_unwritten;
    default: return false;
  }
}

/// Reports it at once, since the error that comes with it may end the process. Any thread may call this.
inline void report_finding(running_test& test, const core::simulator_finding& finding) {
  if (finding.comes_with_error) test.has_fresh_finding = true;
  if (finding.follows_from_left_out_groups)
    return test.give_up("the result depends on groups that ktest::edge_groups left out: " +
                        std::string(finding.heading));
  if (!finding.comes_with_error && test.iterations.is_replaying()) return;
  const launch::device_session* const open = test.device.session();
  if (open != nullptr && stopped_a_thread(open->log().peek()) && may_follow_from_stop(test, finding.kind)) {
    return withhold(test, finding.heading);
  }
  test.fail(with_context(failure_at(test.where(), finding.heading, finding.detail)));
}

inline void report_assertions(running_test& test, const std::vector<launch::failed_assertion>& assertions) {
  for (const launch::failed_assertion& assertion : assertions) {
    const core::failure failure =
        format::to_failure(assertion, *program_registry().backend, test.device.limits().warp_size);
    const bool is_misuse = assertion.site == core::bounds_site();
    test.fail(with_context(is_misuse ? failure_at(test.where(), failure.heading, failure.detail) : failure));
  }
}

/// Under ktest::expect_trap any launch may be the one that traps, so the result says which it was.
inline void report_expected_trap(running_test& test) {
  test.pass();
  if (test.iterations.expected_trap() == iteration_stack::trap::in_statement || test.self.is(core::test_kind::device))
    return;
  std::string launch = test.awaited_launch;
  if (const core::simulator* const simulator = find_simulator(); launch.empty() && simulator != nullptr) {
    if (const char* const kernel = simulator->faulted_kernel()) launch = "a launch of " + codegen::kernel_name(kernel);
  }
  test.record.note("trapped as expected: " + (launch.empty() ? "a launch that was not made by ktest::launch" : launch) +
                   (test.iterations.is_in_loop() ? "" : ", outside any loop"));
  if (test.iterations.has_subcases()) {
    test.fail(failure_at(test.where(), "the trap ended the test before its other subcases",
                         "use KTEST_REQUIRE_TRAP, after which the test continues"));
  }
}

inline void lose_device(running_test& test, bool is_fault) {
  const iteration_stack& iterations = test.iterations;
  if (iterations.is_replaying()) test.fail(failure_at(test.where(), cannot_resume));
  const bool can_continue = !test.run.no_isolation && !test.is_aborted();
  const bool resumes = can_continue && iterations.is_in_loop() && !iterations.is_replaying() &&
                       iterations.fault_count() + 1 < most_faults;
  report::resume_point from = iterations.resume_point(is_fault);
  if (!resumes) from = {from.repetition + 1};
  test.streams.report_all();
  test.record.lose_device({!resumes, resumes || (can_continue && test.has_more_repetitions), from});
  test.device.lose();
  test.must_stop = true;
}

/// `cause`, if given, is the failed check through which the test itself met an error that may be a fault.
inline void report_sync_result(running_test& test, const launch::sync_result& found, core::location where,
                               const core::failure* cause) {
  const bool error_is_explained = test.has_fresh_finding.exchange(false);
  const bool thread_stopped = stopped_a_thread(found.log.failures);
  if (test.device.session() != nullptr)
    fail_unless_ok(test, program_streams().drain(found), "cannot read a text stream");
  if (found.was_reset && !found.context_lost) prepare_log(test);
  if (found.error.kind == core::error_kind::out_of_memory) test.lacked_memory = true;
  if (found.log.checked) test.pass();
  if (found.log.used_seed) test.record.use_seed();
  report_assertions(test, found.log.failures);
  if (found.log.overflowed) {
    test.fail(failure_at(where, "more than " + std::to_string(core::log_sites) +
                                    " assertions failed on the device, and the rest are not shown"));
  }

  const bool expects_trap = test.iterations.expected_trap() != iteration_stack::trap::unexpected;
  const bool trapped_as_expected =
      expects_trap && !error_is_explained && found.context_lost && found.error.kind == core::error_kind::trapped;
  const auto report = [&](const core::failure& failure) {
    // Unlike a kernel's fault, the error of a call may come from a value on the host.
    if (!found.context_lost && test.has_read_left_out()) return test.skip_check(failure);
    thread_stopped ? withhold(test, failure.heading) : test.fail(failure);
  };
  if (trapped_as_expected) {
    report_expected_trap(test);
  } else {
    for (const data::guard_damage& damage : found.damage) report(with_context(format::to_failure(damage)));
    if (!error_is_explained && cause != nullptr) report(*cause);
    if (!error_is_explained && cause == nullptr && !found.error.ok()) {
      report(with_context(
          format::to_failure(found.error, found.context_lost, expects_trap, test.device.limits().made_by, where)));
    }
  }
  // The launches of a device test do not depend on each other, as the statements of a host body do.
  if (thread_stopped && !test.self.is(core::test_kind::device)) test.must_stop = true;
  test.missed_unwritten = false;
  if (found.context_lost) lose_device(test, !trapped_as_expected);
}

struct sync_options {
  const core::failure* cause = nullptr;  // see report_sync_result()
  data::guard_scope guards = data::guard_scope::recent;
  bool before_reset = false;
};

/// Synchronises without throwing, for destructors.
inline void collect(running_test& test, core::location where, sync_options how = {}) {
  if (is_evaluating_context) return;
  const std::lock_guard lock(test.device_mutex);
  launch::device_session* const open = test.device.session();
  launch::sync_result found = open != nullptr ? open->collect(how.guards) : launch::sync_result{};
  test.is_capturing = found.is_capturing;
  note_partial_launches(test);
  if (found.is_capturing) {
    if (how.cause != nullptr) return test.fail(*how.cause);
    // A failure or a skip that leaves a capture open is not a second mistake.
    if (test.is_stopped || test.failure_count > 0 || std::uncaught_exceptions() > 0) return;
    test.must_stop = true;
    return test.fail(
        failure_at(where, "a stream capture is open where ktest has to synchronise",
                   "end it before ktest::launch, to_host(), a buffer's destructor, or the end of a loop or the test"));
  }
  // A reset is a legal way to clear an error that a call has returned. No call returns that of a <<<>>> launch.
  const bool is_from_launch =
      found.error.kind == core::error_kind::refused || found.error.kind == core::error_kind::no_code;
  if (how.before_reset && !found.context_lost && !is_from_launch) found.error = {};
  report_sync_result(test, found, where, how.cause);
}

inline void synchronize(running_test& test, core::location where) {
  collect(test, where);
  test.stop_if_due();
}

/// After a call that failed: ends the test if a fault or a finding is the reason.
inline void stop_if_explained(running_test& test, core::location where) {
  const bool is_explained = test.has_fresh_finding;
  synchronize(test, where);
  if (is_explained) test.stop();
}

/// Ends the test on an error.
inline void require_ok(running_test& test, const core::status& status, core::location where,
                       const std::string& heading) {
  if (status.ok()) return;
  if (status.kind == core::error_kind::out_of_memory) test.lacked_memory = true;
  stop_if_explained(test, where);
  test.fail_and_stop(with_context(failure_at(where, heading, error_text(status))));
}

}  // namespace ktest::detail::runner::execution
