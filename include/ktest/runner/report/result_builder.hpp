// Turns a test's events, from however many workers, into its result.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/runner/report/captured_output.hpp>
#include <ktest/runner/report/events.hpp>
#include <ktest/runner/report/loop_summary.hpp>
#include <ktest/runner/report/result.hpp>

namespace ktest::detail::runner::report {

inline constexpr std::size_t most_failures = 200;  // distinct ones, for one test
inline constexpr std::size_t most_notes = 200;

/// What doctest's decorators and the command line say about a test's failures and skips.
struct verdict_rules {
  bool should_fail = false;
  bool may_fail = false;
  std::size_t expected_failures = 0;
  bool no_output = false;
  bool no_skips = false;
};

class result_builder {
 public:
  /// `blank` has the test's name and place.
  explicit result_builder(test_result blank = {}) : result_(std::move(blank)) {}

  /// Throws corrupt_record if the record is not an event.
  void handle(const record& event) {
    switch (event.kind) {
      case checked.kind: return check();
      case assembled.kind: return count_as_work();
      case failed.kind: return fail(failed.read(event));
      case skipped.kind: return skip(skipped.read(event));
      case inconclusive.kind: return skip(inconclusive.read(event));
      case noted.kind: return note(noted.read(event));
      case listed.kind: return list(listed.read(event));
      case entered.kind: return enter(entered.read(event));
      case left.kind: return leave(left.read(event));
      case suppressed.kind: return add_suppressed(suppressed.read(event));
      case blessed.kind: return blessings_.push_back(blessed.read(event));
      case matched_filter.kind: return result_.matched_filters.push_back(matched_filter.read(event));
      case failed_outside_test.kind: return add_failure_of_other_test({failed_outside_test.read(event)});
      case used_seed.kind: result_.used_seed = true; return;
      case ran_only_setup.kind: ran_only_setup_ = true; return skip(ran_only_setup.read(event));
      case lost_device.kind: return lose_device(lost_device.read(event));
      case time_allowed.kind:
      case needs_rerun.kind:
      case needs_fresh_worker.kind: return;  // these concern only the executor
      default: throw corrupt_record();
    }
  }

  void check() { result_.has_checked = true; }
  void count_as_work() { result_.did_work = true; }
  void add_output(std::string_view bytes) { output_.append(bytes); }
  void set_seconds(double seconds) { result_.seconds = seconds; }

  void skip(const std::string& reason) {
    if (result_.skip_reason.empty()) result_.skip_reason = reason;
  }

  void note(const std::string& text) {
    std::vector<std::string>& notes = result_.notes;
    if (notes.size() > most_notes || std::count(notes.begin(), notes.end(), text) != 0) return;
    notes.push_back(notes.size() == most_notes ? "further notes are left out" : text);
  }

  /// A failure that is not a check's: a crash, a timeout or an interruption.
  void fail(std::string heading, std::string detail = "") {
    fail(core::failure{result_.file, result_.line, std::move(heading), std::move(detail)});
  }

  /// Takes over what failed, and what was printed, before the test's start or after its end.
  void append(result_builder outside) {
    for (const merged_failure& each : outside.result_.failures) fail(each.first);
    for (const merged_failure& each : outside.result_.failures_of_other_tests) add_failure_of_other_test(each);
    add_output(outside.output_.take());
  }

  /// Forgets the first attempt, before the test runs again in a fresh worker. Its failures are mentioned if the
  /// second attempt has none.
  void start_again(interference cause) {
    result_builder fresh(result_.blank());
    fresh.result_.failures_of_other_tests = std::move(result_.failures_of_other_tests);
    fresh.first_attempt_ = std::move(result_.failures);
    fresh.interference_ = cause;
    *this = std::move(fresh);
  }

  [[nodiscard]] bool has_checked() const { return result_.has_checked; }
  [[nodiscard]] std::size_t failure_count() const { return result_.failure_count; }
  [[nodiscard]] std::vector<core::listing> take_blessings() { return std::exchange(blessings_, {}); }

  [[nodiscard]] test_result conclude(const verdict_rules& rules) && {
    if (failure_count() == 0) mention_first_attempt();
    result_.did_work = failure_count() > 0 || (!ran_only_setup_ && (result_.did_work || result_.has_checked));
    result_.status = judge(rules);
    if (result_.status == test_status::skipped && rules.no_skips) {
      fail("the test was skipped, and --no-skips was given", result_.skip_reason);
      result_.status = test_status::failed;
    }
    while (!inside_.empty()) leave(iteration_end::abandoned);
    result_.loops = loops_.text(result_.status);

    // A kernel that fails an assert() as it should prints a line for every thread.
    const bool trapped_as_expected = has_lost_device_ && result_.status == test_status::passed;
    const bool unwanted = rules.no_output && result_.status != test_status::failed;
    if (!trapped_as_expected && !unwanted) result_.output = output_.take();
    return std::move(result_);
  }

 private:
  void fail(const core::failure& failure) {
    ++result_.failure_count;
    is_excusable_ = is_excusable_ && failure.of_check;
    loops_.add_failure(inside_);
    failed_depth_ = inside_.size();

    const std::string key = failure.file + '\0' + std::to_string(failure.line) + '\0' + failure.heading;
    if (failure_indices_.count(key) == 0) {
      if (result_.failures.size() >= most_failures && failure.of_check) {
        return note("only the first " + std::to_string(most_failures) + " failures are shown");
      }
      failure_indices_.emplace(key, result_.failures.size());
      result_.failures.push_back({failure, inside_});
    }
    merged_failure& merged = result_.failures[failure_indices_.at(key)];
    ++merged.count;
    const iteration* group = nullptr;
    for (const iteration& each : inside_) group = each.what == iteration::kind::group ? &each : group;
    std::vector<std::string>& sizes = merged.group_sizes;
    if (group != nullptr && std::count(sizes.begin(), sizes.end(), group->value) == 0) sizes.push_back(group->value);
  }

  void add_failure_of_other_test(const merged_failure& failure) {
    if (result_.failures_of_other_tests.size() < most_failures) result_.failures_of_other_tests.push_back(failure);
  }

  /// Two parts of a suite's file may show the same text, and so does a test that runs under several schedules.
  void list(const core::listing& listing) {
    if (known_listings_.emplace(listing.title + '\0' + listing.text, 0).second) result_.listings.push_back(listing);
  }

  void add_suppressed(const std::vector<std::size_t>& counts) {
    for (std::size_t i = 0; i < counts.size(); ++i) {
      if (i == result_.suppressed.size()) result_.suppressed.push_back(0);
      result_.suppressed[i] += counts[i];
    }
  }

  void enter(const iteration& which) {
    inside_.push_back(which);
    if (which.what != iteration::kind::subcase) loops_.enter(which, ++loop_depth_);
  }

  void leave(iteration_end how) {
    if (inside_.empty()) return;
    const iteration& which = inside_.back();
    if (how != iteration_end::abandoned) {
      loops_.add(which, how == iteration_end::checked ? loop_summary::score::passed : loop_summary::score::unchecked);
    } else if (failed_depth_ == inside_.size()) {
      loops_.end_early(which);
    }
    if (which.what != iteration::kind::subcase) --loop_depth_;
    inside_.pop_back();
    failed_depth_ = std::min(failed_depth_, inside_.size());
  }

  void lose_device(const device_loss& loss) {
    has_lost_device_ = true;
    if (failed_depth_ == inside_.size() && failure_count() > 0) loops_.cut_below(loop_depth_);
    const bool is_abandoned = loss.ends_loops && failure_count() > 0;
    while (!inside_.empty()) leave(is_abandoned ? iteration_end::abandoned : iteration_end::checked);
  }

  void mention_first_attempt() {
    for (const merged_failure& each : first_attempt_) {
      if (interference_ == interference::leftover_thread) {
        add_failure_of_other_test({each.first});
      } else {
        note("it ran again in a fresh process, since earlier tests may have leaked memory. At first it failed with: " +
             each.first.heading);
      }
    }
  }

  [[nodiscard]] test_status judge(const verdict_rules& rules) {
    if (!is_excusable_) return test_status::failed;
    if (failure_count() > 0) {
      if (rules.should_fail || failure_count() == rules.expected_failures) {
        result_.notes.emplace_back("it failed, as its decorator says that it should");
        return test_status::passed;
      }
      if (!rules.may_fail) return test_status::failed;
      result_.skip_reason = "it failed, which doctest::may_fail allows";
      return test_status::skipped;
    }
    if (!result_.has_checked) skip("checked nothing");
    if (!result_.skip_reason.empty()) return test_status::skipped;
    if (!rules.should_fail && rules.expected_failures == 0) return test_status::passed;
    fail("nothing failed, though its decorator says that something should");
    return test_status::failed;
  }

  test_result result_;
  std::vector<iteration> inside_;
  std::size_t loop_depth_ = 0;    // how many of those are not subcases
  std::size_t failed_depth_ = 0;  // how many of those have failed, from the outermost
  loop_summary loops_;
  captured_output output_;
  std::vector<core::listing> blessings_;
  std::map<std::string, std::size_t> known_listings_;
  std::map<std::string, std::size_t> failure_indices_;  // by file, line and heading
  std::vector<merged_failure> first_attempt_;
  interference interference_ = interference::none;
  bool is_excusable_ = true;
  bool has_lost_device_ = false;
  bool ran_only_setup_ = false;
};

}  // namespace ktest::detail::runner::report
