// The start and the end of each iteration, of a KTEST_REQUIRE_TRAP, and of the whole test.
#pragma once

#include <cstddef>
#include <exception>
#include <mutex>
#include <string>

#include <ktest/runner/execution/assertions.hpp>
#include <ktest/runner/execution/running_test.hpp>
#include <ktest/runner/execution/synchronization.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::runner::execution {

inline constexpr const char* trap_needs_isolation =
    "not run: after a trap only a new process can use the device, and --no-isolation starts none";

/// Returns false if the iteration is skipped. `identity` seeds its random data. `sweep` has a sweep's options.
[[nodiscard]] inline bool enter_iteration(running_test& test, report::iteration which, const std::string& identity,
                                          std::size_t index, const launch::request* sweep = nullptr) {
  // What was launched before the iteration is not its failure.
  synchronize(test, test.where());
  const std::lock_guard lock(test.device_mutex);
  if (index == 0) test.launches.begin_loop();
  const std::string place = "[" + std::to_string(index) + "]";
  if (support::contains(which.value, "{?}")) which.value = place;
  if (!test.iterations.announce(index, which.value)) which.value += " " + place;
  if (which.what == report::iteration::kind::value && !test.selected.admits(which, index)) return false;
  using trap = iteration_stack::trap;
  const bool expects_trap = sweep != nullptr && sweep->expects_trap;
  if (!test.iterations.enter(index, expects_trap ? trap::in_each_iteration : trap::unexpected)) return false;
  const core::simulator_options outer = test.simulated.empty() ? test.options.simulated : test.simulated.back();
  use_options(test, test.simulated.emplace_back(sweep != nullptr ? sweep->simulated : outer));
  test.record.enter(which);
  test.random.enter(identity);
  test.launches.enter(identity);
  return true;
}

[[nodiscard]] inline bool enter_seed(running_test& test, unsigned long long seed, std::size_t index,
                                     std::size_t count) {
  const std::string text = std::to_string(seed);
  if (!enter_iteration(test, {report::iteration::kind::value, "seed", text, index + 1 == count}, text, index))
    return false;
  test.record.use_seed();
  test.random.reseed(seed);
  prepare_log(test);
  return true;
}

inline void report_missing_trap(running_test& test, const core::failure& failure) {
  if (!test.has_left_out_groups) return test.fail(failure);
  test.record.send(report::skipped("no kernel trapped, but a group that ktest::edge_groups left out might have"));
}

inline void fail_if_trap_is_missing(running_test& test) {
  if (test.iterations.must_trap() && !test.must_stop)
    report_missing_trap(test, failure_at(test.where(), "ktest::expect_trap(): no kernel trapped"));
}

inline void leave_iteration(running_test& test) {
  const std::lock_guard lock(test.device_mutex);
  const bool is_unwinding = test.record.is_unwinding();
  collect(test, test.where());
  if (!is_unwinding) fail_if_trap_is_missing(test);
  if (test.self.is(core::test_kind::device)) test.streams.report_test_stream();
  test.record.leave(test.must_stop);
  test.iterations.leave();
  test.random.leave();
  test.launches.leave();
  test.simulated.pop_back();
  use_options(test, test.simulated.empty() ? test.options.simulated : test.simulated.back());
  prepare_log(test);
  if (!is_unwinding) test.stop_if_due();
}

/// Returns false if the statement is skipped, because it has trapped in an earlier worker.
[[nodiscard]] inline bool enter_required_trap(running_test& test) {
  require_session(test);
  if (test.run.no_isolation) test.skip(trap_needs_isolation);
  synchronize(test, test.where());
  const std::lock_guard lock(test.device_mutex);
  test.iterations.announce(0, "");
  return test.iterations.enter(0, iteration_stack::trap::in_statement);
}

inline void leave_required_trap(running_test& test, const char* site) {
  const std::lock_guard lock(test.device_mutex);
  collect(test, test.where());
  test.iterations.leave();
  if (std::uncaught_exceptions() > 0) return;
  if (!test.must_stop) report_missing_trap(test, with_context(failure_at_site(site, "no kernel trapped")));
  test.stop();
}

/// After the body, however it ended.
inline void finish(running_test& test) {
  collect(test, test.where(), {nullptr, data::guard_scope::all});
  if (test.is_capturing) report_assertions(test, test.device.session()->log().peek());
  if (test.iterations.is_replaying()) test.fail(failure_at(test.where(), cannot_resume));
  if (test.iterations.fault_count() > 0 && test.failure_count > 0) {
    test.record.note(
        "after a fault the test continued in a fresh process, without the work of the iterations up to it");
  }
  for (const auto& [site, has_compared_numbers] : test.scalar_comparisons) {
    if (has_compared_numbers == 0) note_only_nans(test, static_cast<const char*>(site));
  }

  const bool may_lack_checks = !test.iterations.is_resumed() && !test.is_stopped;
  if (const std::string reason = may_lack_checks ? test.selected.reason_to_skip(test.has_real_check) : "";
      !reason.empty()) {
    test.record.send(report::ran_only_setup(reason));
  }
  if (!test.empty_sweep.empty() && !test.has_swept) {
    test.record.send(report::skipped(test.empty_sweep));
  } else if (!test.is_stopped) {
    fail_if_trap_is_missing(test);
  }
  test.streams.report_test_stream();
  report_measurements(test);
}

}  // namespace ktest::detail::runner::execution
