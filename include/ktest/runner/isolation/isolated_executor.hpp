// Runs tests in a long-lived worker, and replaces it when it dies, hangs or loses the device.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include <ktest/runner/execution/catalog.hpp>
#include <ktest/runner/isolation/commands.hpp>
#include <ktest/runner/isolation/interruption.hpp>
#include <ktest/runner/isolation/test_executor.hpp>
#include <ktest/runner/isolation/worker_process.hpp>
#include <ktest/support/number.hpp>

namespace ktest::detail::runner::isolation {

class isolated_executor final : public test_executor {
 public:
  isolated_executor(const std::vector<std::string>& arguments, const execution::catalog& all,
                    const std::vector<std::size_t>& chosen, const cli::settings& run)
      : arguments_(arguments),
        chosen_(chosen),
        digest_(execution::digest_of(all)),
        start_up_seconds_(std::max(least_start_up_seconds, run.timeout.value_or(0))),
        echo_to_(!run.no_capture          ? -1
                 : run.output_is_parsed() ? STDERR_FILENO
                                          : STDOUT_FILENO) {}

  [[nodiscard]] report::device_report probe() override {
    report::result_builder start_up;
    if (!start_worker(0, start_up)) before_first_test_.append(std::move(start_up));
    return device_;
  }

  void survey(report::result_builder& result) override {
    if (!worker_) return;
    worker_->send(list_kernels());
    if (!follow(finished.kind, "listing the kernels", result)) {
      before_first_test_.fail("the kernels could not be listed before this test");
    }
  }

  void run(std::size_t position, std::size_t most_failures, report::result_builder& result) override {
    if (before_first_test_.failure_count() > 0)
      return result.append(std::exchange(before_first_test_, report::result_builder()));
    if (interrupted_) return result.skip("not run: the run was interrupted");
    const double start = monotonic_seconds();
    for (report::resume_point from; !interrupted_ && (worker_ || start_worker(position, result));) {
      requests_ = {};
      worker_->send(
          run_test({chosen_[position], most_failures - std::min(most_failures, result.failure_count()), from}));
      follow(finished.kind, "the test", result);

      const requests wanted = std::exchange(requests_, {});
      if (wanted.has_lost_device) worker_.reset();
      if (wanted.rerun != report::interference::none) {
        worker_.reset();
        result.start_again(wanted.rerun);
        from = {};
      } else if (wanted.loss.continues) {
        from = wanted.loss.from;
      } else {
        if (wanted.fresh_worker) close(result);
        break;
      }
    }
    result.set_seconds(monotonic_seconds() - start);
  }

  /// A leak checker or a static destructor can still fail when the worker exits.
  void close(report::result_builder& result) override {
    result.append(std::exchange(before_first_test_, report::result_builder()));
    if (!worker_) return;
    worker_->hang_up();
    const wait_end how = await(0, start_up_seconds_, result);
    const support::ending ending = worker_->kill();
    worker_.reset();
    if (how != wait_end::death || !ending.succeeded())
      report_end(how, ending, "the program's exit after the last test", result);
  }

 private:
  /// For a worker to start or exit, and for the driver to start and compile PTX. That is not part of any test's time.
  static constexpr double least_start_up_seconds = 120;
  static constexpr double partial_results_seconds = 1;
  /// One poll is much shorter. A longer step means that the supervisor was suspended, as by Ctrl-Z, and is not counted.
  static constexpr double longest_step_seconds = 0.2;

  enum class wait_end { record, death, timeout, interruption, corruption };

  /// What the worker has asked for during one run of a test.
  struct requests {
    bool has_lost_device = false;
    report::device_loss loss{};
    report::interference rerun = report::interference::none;
    bool fresh_worker = false;
    bool is_inconclusive = false;
  };

  /// Passes events to the result, until a record of the wanted kind arrives or something else ends the wait.
  [[nodiscard]] wait_end await(char wanted, double seconds, report::result_builder& result, bool heeds_signals = true) {
    try {
      double elapsed = 0;
      for (double last = monotonic_seconds(); !heeds_signals || !interruption::has_come();) {
        const bool has_record = worker_->receive(received_);
        pass_on_output(result);
        const double now = monotonic_seconds();
        elapsed += std::min(now - std::exchange(last, now), longest_step_seconds);
        if (!has_record && worker_->is_gone()) return wait_end::death;
        if (has_record && received_.kind == wanted) return wait_end::record;
        if (has_record && received_.kind == report::time_allowed.kind) {
          const report::time_allowance time = report::time_allowed.read(received_);
          seconds = static_cast<double>(time.milliseconds) / 1000;
          if (time.restarts_clock) elapsed = 0;
        } else if (has_record) {
          note_request(received_);
          result.handle(received_);
        }
        if (elapsed <= seconds) continue;
        if (heeds_signals) exceeded_seconds_ = seconds;
        return wait_end::timeout;
      }
    } catch (const report::corrupt_record&) {
      return wait_end::corruption;
    }
    return wait_end::interruption;
  }

  void pass_on_output(report::result_builder& result) {
    const std::string bytes = worker_->take_output();
    echo_to_ < 0 ? result.add_output(bytes) : static_cast<void>(support::write_all(echo_to_, bytes));
  }

  void note_request(const report::record& event) {
    if (event.kind == report::needs_rerun.kind) requests_.rerun = report::needs_rerun.read(event);
    if (event.kind == report::needs_fresh_worker.kind) requests_.fresh_worker = true;
    if (event.kind == report::inconclusive.kind) requests_.is_inconclusive = true;
    if (event.kind != report::lost_device.kind) return;
    requests_.has_lost_device = true;
    requests_.loss = report::lost_device.read(event);
  }

  /// As await(), but any other end is reported as a failure of `who`, and the worker is killed.
  bool follow(char wanted, const std::string& who, report::result_builder& result) {
    const wait_end how = await(wanted, start_up_seconds_, result);
    if (how == wait_end::record) return true;
    if (how == wait_end::timeout || how == wait_end::interruption) {
      worker_->hang_up();
      static_cast<void>(await(wanted, partial_results_seconds, result, false));
    }
    const support::ending ending = worker_->kill();
    worker_.reset();
    // A process that has lost the device, or that runs on unknown values, often crashes, and that tells nothing new.
    const bool is_explained = requests_.has_lost_device || requests_.is_inconclusive;
    if (!is_explained || how == wait_end::interruption) report_end(how, ending, who, result);
    return false;
  }

  void report_end(wait_end how, const support::ending& ending, const std::string& who, report::result_builder& result) {
    switch (how) {
      case wait_end::timeout:
        return result.fail(who + " timed out after " + support::shortest_text(exceeded_seconds_) + " s",
                           "if it needs longer, give it ktest::timeout(seconds), or pass --timeout=SECONDS");
      case wait_end::interruption:
        interrupted_ = true;
        requests_ = {};
        return result.fail("the run was interrupted");
      case wait_end::corruption:
        return result.fail(who + " wrote to a file descriptor that belongs to ktest",
                           "look for a write to one that was closed, or never opened");
      default:
        return result.fail(
            who + (ending.signal != 0 ? " crashed: its process " : " did not finish: its process ") + ending.describe(),
            "to see where, run it under a debugger with --no-isolation");
    }
  }

  bool start_worker(std::size_t position, report::result_builder& result) {
    try {
      worker_ = std::make_unique<worker_process>();
    } catch (const std::system_error& error) {
      result.fail("no worker could be started", std::string(error.what()) + "\n--no-isolation does without one");
      return false;
    }
    worker_->send(set_up({arguments_, {chosen_.begin() + static_cast<std::ptrdiff_t>(position), chosen_.end()}}));
    if (!follow(ready.kind, "the program's start-up", result)) return false;
    const worker_greeting greeting = ready.read(received_);
    if (greeting.catalog_digest != digest_) {
      worker_.reset();
      result.fail("the program's tests changed while it ran", "was a file added to a suite, or removed? Run it again");
      return false;
    }
    device_ = greeting.device;
    return true;
  }

  const std::vector<std::string>& arguments_;
  const std::vector<std::size_t>& chosen_;
  std::size_t digest_;
  double start_up_seconds_;
  int echo_to_;  // the descriptor for --no-capture, or -1
  std::unique_ptr<worker_process> worker_;
  report::device_report device_;
  report::result_builder before_first_test_;  // if this fails, so does the first test
  report::record received_;
  requests requests_;
  double exceeded_seconds_ = 0;
  bool interrupted_ = false;
};

}  // namespace ktest::detail::runner::isolation
