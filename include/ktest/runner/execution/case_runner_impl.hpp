// Runs one test at a time as a doctest case: once for each file that includes it, and for each schedule.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <ktest/runner/execution/case_runner.hpp>
#include <ktest/runner/execution/code_tests.hpp>
#include <ktest/runner/execution/doctest_events.hpp>
#include <ktest/runner/execution/leak_watch.hpp>
#include <ktest/runner/execution/loops.hpp>
#include <ktest/runner/execution/placeholder_device.hpp>
#include <ktest/runner/execution/sweeps.hpp>

namespace ktest::detail::runner::execution {

class doctest_case_runner final : public case_runner {
 public:
  doctest_case_runner(const catalog& all, const std::vector<std::size_t>& upcoming, const cli::settings& run,
                      report::event_sink& events)
      : all_(all), upcoming_(upcoming), run_(run), events_(events) {
    doctest_options inside_a_test;
    for (const auto& [name, value] : run.doctest_options) {
      if (support::starts_with(name, "subcase") || name == "case-sensitive") inside_a_test[name] = value;
    }
    doctest::registerReporter<forwarding_reporter>("ktest-forward", 0, true);
    configure(context_, "ktest-forward", inside_a_test);
    active = this;
    this_process = &process_;
  }
  doctest_case_runner(const doctest_case_runner&) = delete;
  doctest_case_runner& operator=(const doctest_case_runner&) = delete;
  ~doctest_case_runner() override { this_process = nullptr; }

  static inline doctest_case_runner* active = nullptr;

  /// Starting the driver takes time, so tests of generated code alone do without. A simulator is always named.
  [[nodiscard]] const report::device_report& probe() override {
    if (std::exchange(has_probed_, true)) return probed_;
    bool is_needed = run_.require_gpu || find_simulator() != nullptr;
    for (const std::size_t index : upcoming_) is_needed = is_needed || all_[index].needs_device();
    return is_needed ? probed_ = device_.report() : probed_;
  }

  void survey() override { code_.survey(events_, probe()); }

  void run(const run_request& request) override {
    const test& which = all_[request.test];
    // A decorator that counts failures would count those of every repetition.
    const bool can_repeat = which.doctest_case->m_expected_failures == 0;
    const bool launches = !run_.compile_only && (which.entry == nullptr || which.needs_device());
    const std::size_t schedules = can_repeat && launches ? run_.schedules.count : 1;
    const std::size_t copies = can_repeat ? 1 + which.other_copies.size() : 1;

    std::size_t failures = 0;
    for (report::resume_point from = request.from; from.repetition < copies * schedules; from = {from.repetition + 1}) {
      const std::size_t copy = from.repetition / schedules;
      const test chosen{which.doctest_case, copy == 0 ? which.entry : which.other_copies[copy - 1], which.member};
      const auto test = std::make_shared<running_test>(chosen, run_, device_, events_, from);
      test->most_failures = request.most_failures - failures;
      test->has_more_repetitions = from.repetition + 1 < copies * schedules;

      const report::iteration file{report::iteration::kind::value, "file",
                                   copies > 1 ? chosen.entry->unit.main_file : ""};
      if (copies > 1 && !test->selected.admits(file, copy)) continue;
      const std::uint64_t seed = run_.schedules.first_seed + from.repetition % schedules;
      if (const core::simulator* const simulator = find_simulator()) simulator->select_seed(seed);
      if (copies > 1) test->record.enter(file);
      if (schedules > 1)
        test->record.enter({report::iteration::kind::value, cli::schedule_label, std::to_string(seed)});
      const bool can_continue = run_once(test);
      if (schedules > 1) test->record.leave();
      if (copies > 1) test->record.leave();
      failures += test->failure_count;
      if (!can_continue || test->is_aborted()) break;
    }
    ++tests_run_;
  }

  bool report_partial_results() override {
    running_test* const test = current_test::find();
    if (test == nullptr) return false;
    if (const launch::device_session* const open = device_.session()) report_assertions(*test, open->log().peek());
    test->streams.note_failure();
    test->streams.report_all();
    if (const core::simulator* const simulator = find_simulator()) {
      const auto receive = [](const char* heading, const char* detail, void* context) {
        auto& hung = *static_cast<running_test*>(context);
        hung.fail(failure_at(hung.where(), heading, detail));
      };
      simulator->describe_running(receive, test);
    }
    return true;
  }

  void report_abort(const core::status& cause) override {
    if (running_test* const test = current_test::find(); test != nullptr && device_.session() != nullptr) {
      launch::sync_result found;
      found.log.failures = device_.session()->log().peek();
      found.error = cause;
      found.context_lost = true;
      return report_sync_result(*test, found, test->where(), nullptr);
    }
    const bool lacks_code = cause.kind == core::error_kind::no_code;
    events_.send(report::failed({"", 0, device_access::cannot_start(cause).text,
                                 lacks_code ? "build with an --offload-arch for each GPU of this machine" : ""}));
    events_.send(report::lost_device());
  }

  void run_body(running_test& test) {
    const bool launches = test.self.needs_device() && prepare_device(test);
    const core::description description = read_arguments(test, launches);
    // The clock starts once the device has. doctest enters the body again for each subcase.
    if (!std::exchange(test.clock_started, true)) start_clock(test);

    const core::test_entry& entry = *test.self.entry;
    if (!test.self.needs_device()) return code_.check(test, description.code, probe(), time_limit(test));
    if (entry.kind == core::test_kind::device) {
      code_.inspect(test, device_.report(), time_limit(test));
      if (device_.report().what == report::device_report::state::absent) return;
    }
    require_session(test);
    if (entry.kind == core::test_kind::device) return run_device_test(test, entry.kernel);
    enforce_needs(test, test.options, nullptr);
    if (test.options.expects_trap) test.iterations.expect_trap();
    use_options(test, test.options.simulated);
    entry.body();
  }

 private:
  /// Returns false if this process should not run the test's further repetitions.
  bool run_once(const std::shared_ptr<running_test>& shared) {
    running_test& test = *shared;
    // In the first test of a worker no earlier one can interfere, so a test runs at most twice.
    const bool can_rerun = tests_run_ > 0 && !run_.no_isolation;
    if (can_rerun) test.leftovers.find();
    set_current(shared);
    use_options(test, {});
    if (test.self.entry == nullptr) {
      // A plain TEST_CASE may launch kernels that assert, so the log has to be bound.
      prepare_device(test);
      prepare_log(test);
      start_clock(test);
    }
    context_.setOption("abort-after", 0);
    const core::simulator* const simulator = find_simulator();
    if (simulator != nullptr) simulator->begin_leak_check();
    run_case(context_, *test.self.doctest_case);
    finish(test);
    // A body that was ended early had no chance to release anything.
    if (simulator != nullptr && !test.is_stopped && test.failure_count == 0) simulator->report_leaks();
    const bool leaves_partial_results = simulator != nullptr && simulator->forget_left_out();
    set_current(nullptr);
    report_suppressions();

    const bool uses_device = test.self.entry == nullptr || test.self.needs_device();
    const bool only_leftovers_checked = test.leftovers.checks > 0 && test.leftovers.checks == test.record.check_count();
    if (only_leftovers_checked && test.failure_count == 0) {
      events_.send(report::needs_rerun(report::interference::leftover_thread));
    } else if (can_rerun && uses_device && leaks_.may_have_starved(test)) {
      events_.send(report::needs_rerun(report::interference::leaked_memory));
    } else if (test.is_capturing || leaves_partial_results || (uses_device && leaks_.has_leaked_much(device_))) {
      events_.send(report::needs_fresh_worker());
    }
    return !test.record.is_closed() && !test.is_capturing;
  }

  /// Between tests the simulator prints a finding itself, and makes the process's exit fail.
  static void set_current(const std::shared_ptr<running_test>& test) {
    const auto receive = [](const core::simulator_finding& finding, void* /*context*/) {
      if (running_test* const running = current_test::find()) report_finding(*running, finding);
    };
    if (test != nullptr) current_test::set(test);
    if (const core::simulator* const simulator = find_simulator())
      simulator->report_to(test != nullptr ? +receive : nullptr, nullptr);
    current_test::set(test);
  }

  void report_suppressions() {
    const core::simulator* const simulator = find_simulator();
    std::vector<std::size_t> added;
    for (std::size_t i = 0; simulator != nullptr && simulator->suppression(i).text != nullptr; ++i) {
      if (i == suppressed_.size()) suppressed_.push_back(0);
      added.push_back(simulator->suppression(i).hidden - suppressed_[i]);
      suppressed_[i] += added[i];
    }
    if (!added.empty()) events_.send(report::suppressed(added));
  }

  bool prepare_device(running_test& test) {
    launch::device_session* const session = device_.open();
    if (session == nullptr) return false;
    static_cast<void>(session->select());  // a failure shows at the next synchronisation
    if (test.clock_started) return true;
    if (!session->heap().empty()) test.poison.note_buffer();
    leaks_.begin_test(device_);
    return true;
  }

  [[nodiscard]] double time_limit(const running_test& test) const {
    const double decorated = test.self.doctest_case->m_timeout;
    return test.options.timeout.value_or(decorated > 0 ? decorated
                                                       : run_.timeout.value_or(cli::default_timeout_seconds));
  }

  void start_clock(running_test& test) const {
    test.record.send(report::time_allowed(report::time_allowance::of(time_limit(test))));
  }

  [[nodiscard]] static core::description read_arguments(running_test& test, bool launches) {
    std::optional<placeholder_device> placeholder;
    if (!launches) placeholder.emplace();
    core::description description = describe(test.self);
    if (launches || !placeholder->was_taken()) {
      reject_mistakes(test, description.options);
      test.options = launch::make_request(description.options);
    }
    return description;
  }

  /// These launches do not count as checks, so that a body with no assertion does not pass.
  static void run_device_test(running_test& test, const void* kernel) {
    const core::sweep_plan plan = plan_sweep(test, kernel, {});
    void* no_arguments[] = {nullptr};
    for (std::size_t index = 0; index < plan.shapes.size(); ++index) {
      if (!enter_configuration(test, plan, index)) continue;
      launch_and_wait(test, kernel, plan.shapes[index], no_arguments, false);
      leave_iteration(test);
    }
  }

  const catalog& all_;
  const std::vector<std::size_t>& upcoming_;
  const cli::settings& run_;
  report::event_sink& events_;
  device_access device_{program_registry(), run_};
  process_state process_{device_, events_};
  doctest::Context context_;
  code_tests code_{all_, upcoming_, run_};
  leak_watch leaks_;
  report::device_report probed_;
  bool has_probed_ = false;
  std::size_t tests_run_ = 0;
  std::vector<std::size_t> suppressed_;  // as reported so far
};

std::unique_ptr<case_runner> make_case_runner(const catalog& all, const std::vector<std::size_t>& upcoming,
                                              const cli::settings& run, report::event_sink& events) {
  return std::unique_ptr<case_runner>(new doctest_case_runner(all, upcoming, run, events));
}

void run_current_test() { doctest_case_runner::active->run_body(*current_test::find()); }

}  // namespace ktest::detail::runner::execution
