// The state of the test that is running, and how it fails, skips and stops.
#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <ktest/core/location.hpp>
#include <ktest/launch/request.hpp>
#include <ktest/runner/cli/settings.hpp>
#include <ktest/runner/execution/catalog.hpp>
#include <ktest/runner/execution/device_access.hpp>
#include <ktest/runner/execution/doctest_bridge.hpp>
#include <ktest/runner/execution/iteration_stack.hpp>
#include <ktest/runner/execution/launch_numbers.hpp>
#include <ktest/runner/execution/leftover_threads.hpp>
#include <ktest/runner/execution/margins.hpp>
#include <ktest/runner/execution/poison_tracker.hpp>
#include <ktest/runner/execution/random_state.hpp>
#include <ktest/runner/execution/recorder.hpp>
#include <ktest/runner/execution/selection.hpp>
#include <ktest/runner/execution/simulation.hpp>
#include <ktest/runner/execution/stream_report.hpp>
#include <ktest/runner/format/failures.hpp>
#include <ktest/runner/format/place_text.hpp>

namespace ktest::detail::runner::execution {

using format::error_text;
using format::failed_check;
using format::failure_at;
using format::failure_at_site;

/// Set while an INFO or a CAPTURE is evaluated for a failure. It may use the device, and must not cause more failures.
inline thread_local bool is_evaluating_context = false;

/// Appends the INFOs and CAPTUREs that are in scope.
[[nodiscard]] inline core::failure with_context(core::failure failure) {
  if (std::exchange(is_evaluating_context, true)) return failure;
  if (const std::string context = context_text(); !context.empty())
    failure.detail = std::string(support::trim_end(failure.detail)) + context.substr(failure.detail.empty() ? 1 : 0);
  is_evaluating_context = false;
  return failure;
}

/// "file:line: heading"
[[nodiscard]] inline std::string placed_heading(const core::failure& failure) {
  return format::place_text({failure.file.c_str(), failure.line}) + ": " + failure.heading;
}

struct running_test {
  running_test(test which, const cli::settings& run_settings, device_access& device_of_process,
               report::event_sink& events, report::resume_point from)
      : self(std::move(which)),
        run(run_settings),
        device(device_of_process),
        record(events),
        iterations(std::move(from)) {}

  const test self;
  const cli::settings& run;
  device_access& device;
  const core::simulator* const simulator = find_simulator();
  recorder record;
  iteration_stack iterations;
  selection selected{run, record};
  random_state random{run.seed};
  launch_numbers launches;
  stream_report streams{record};
  poison_tracker poison;
  leftover_threads leftovers;
  margin_table margins;

  /// Held while the device is used. Assertions never take it, so a stream's callback can make them during a wait.
  std::recursive_mutex device_mutex;

  launch::request options;                         // the test's own, which are the defaults of its sweeps
  std::vector<core::simulator_options> simulated;  // of each open iteration
  bool has_swept = false;                          // a sweep had a configuration
  std::string empty_sweep;                         // why one had none
  std::string awaited_launch;  // describes the ktest::launch that is being awaited, if a trap is expected
  bool has_more_repetitions = false;
  bool clock_started = false;

  std::size_t most_failures = 0;  // for --abort-after
  std::atomic<std::size_t> failure_count{0};
  std::atomic<bool> has_real_check{false};     // beyond checks that a runtime call succeeds
  std::atomic<bool> has_fresh_finding{false};  // one came with an error since the last synchronisation
  std::atomic<bool> missed_unwritten{false};   // a finding of that kind was put down to a stopped thread
  std::atomic<bool> must_stop{false};          // at the next synchronisation
  std::atomic<bool> is_stopped{false};
  std::atomic<bool> is_inconclusive{false};  // it has used what groups that did not run would have written
  std::atomic<bool> has_skipped_check{false};
  bool uses_edge_groups = false;
  bool has_left_out_groups = false;
  bool is_capturing = false;  // the last synchronisation met an open stream capture
  bool lacked_memory = false;

  /// Sites of KTEST_CHECK_NEAR, with 1 for those that have compared anything but NaNs.
  std::map<const void*, std::size_t> scalar_comparisons;
  std::mutex comparisons_mutex;

  [[nodiscard]] core::location where() const { return self.where(); }
  [[nodiscard]] bool is_aborted() const { return failure_count >= most_failures; }

  /// A check of something other than a runtime call's success has passed.
  void pass() {
    has_real_check = true;
    record.check();
  }

  void fail(const core::failure& failure) {
    if (accept(failure)) record.send(report::failed(failure));
  }

  /// Counts a failure. Returns false if it is not to be reported.
  [[nodiscard]] bool accept(const core::failure& failure) {
    if (is_evaluating_context || is_inconclusive || is_aborted() || (failure.of_check && iterations.is_replaying()))
      return false;
    if (++failure_count >= most_failures) must_stop = true;
    streams.note_failure();
    return true;
  }

  /// Whether the host has read what groups that ktest::edge_groups left out may have been meant to write. Any value
  /// on the host may then be wrong, so a check neither passes nor fails.
  [[nodiscard]] bool has_read_left_out() const { return simulator != nullptr && simulator->has_read_left_out(); }

  /// In the place of its result. The test goes on, and ends as skipped unless something else fails.
  void skip_check(const core::failure& check) {
    if (has_skipped_check.exchange(true)) return;
    record.send(report::skipped(placed_heading(check) +
                                " may depend on groups that ktest::edge_groups left out, since the host can read what "
                                "they may write; use KTEST_CHECK_RANGE on a buffer or a tensor"));
  }

  /// What it finds from now on is not reported, and neither is a crash.
  void give_up(const std::string& reason) {
    must_stop = is_inconclusive = true;
    record.send(report::inconclusive(reason));
  }

  /// Instead of handing such values to the test. An INFO may still show them.
  void refuse_left_out(const core::failure& read) {
    if (is_evaluating_context) return;
    give_up(placed_heading(read) +
            " depends on groups that ktest::edge_groups left out; use KTEST_CHECK_RANGE on a buffer or a tensor");
    stop_if_due();
  }

  [[noreturn]] void fail_and_stop(const core::failure& failure) {
    has_read_left_out() ? skip_check(failure) : fail(failure);
    stop();
  }

  [[noreturn]] void skip(const std::string& reason) {
    record.send(report::skipped(reason));
    stop();
  }

  /// Ends the body early. What it has not done yet, such as an expected trap, is then not required.
  [[noreturn]] void stop() {
    if (!is_evaluating_context) is_stopped = true;
    end_case();
  }

  /// doctest evaluates each CAPTURE while an exception leaves its scope, and a second exception would end the process.
  void stop_if_due() {
    if (must_stop && !is_evaluating_context && std::uncaught_exceptions() == 0) stop();
  }
};

/// The test that is running in this process. Any thread may ask for it.
class current_test {
 public:
  /// Null between tests. The test is kept alive until this thread's next call.
  [[nodiscard]] static running_test* find() {
    if (is_own_thread_) return slot().get();
    static thread_local std::shared_ptr<running_test> kept;
    const std::lock_guard lock(mutex_);
    return (kept = slot()).get();
  }

  /// On the thread that runs the tests.
  static void set(std::shared_ptr<running_test> test) {
    is_own_thread_ = true;
    const std::lock_guard lock(mutex_);
    slot().swap(test);
  }

  [[nodiscard]] static bool is_own_thread() { return is_own_thread_; }

 private:
  /// Never destroyed: a static buffer's destructor asks for it.
  static std::shared_ptr<running_test>& slot() {
    static auto& only = *new std::shared_ptr<running_test>;
    return only;
  }

  static inline thread_local bool is_own_thread_ = false;
  static inline std::mutex mutex_;
};

/// What outlives each test. Null unless this process runs tests.
struct process_state {
  device_access& device;
  report::event_sink& events;
};
inline process_state* this_process = nullptr;

}  // namespace ktest::detail::runner::execution
