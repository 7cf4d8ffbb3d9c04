// Notices a test that ran only its set-up: because a loop had no values, or because the filters left out its subcases
// or its iterations.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include <ktest/runner/cli/filters.hpp>
#include <ktest/runner/execution/recorder.hpp>
#include <ktest/runner/report/events.hpp>

namespace ktest::detail::runner::execution {

class selection {
 public:
  selection(const cli::settings& run, recorder& record)
      : run_(run), record_(record), patterns_(cli::subcase_patterns(run)), unmatched_patterns_(patterns_.size()) {}

  /// Whether --param lets this iteration run.
  [[nodiscard]] bool admits(const report::iteration& which, std::size_t index) {
    bool is_filtered = false;
    bool is_chosen = false;
    for (const std::string& param : run_.params) {
      is_filtered = is_filtered || cli::is_for_loop(param, which.label);
      if (!cli::selects(param, which.label, which.value, index)) continue;
      is_chosen = true;
      note_match("--param=" + param);
    }
    label_state& label = state_of(which.label);
    label.has_run = label.has_run || is_chosen || !is_filtered;
    if (!is_filtered) return true;
    if (index == 0) label.left_out.clear();
    if (!is_chosen) label.left_out.push_back(which.value);
    return is_chosen;
  }

  void note_empty_loop(const std::string& label) {
    state_of(label);
    record_.note(no_values(label));
  }

  /// The body has reached a subcase that doctest does not enter, now or at all.
  void meet_subcase() { (open_subcases_.empty() ? has_subcases_ : open_subcases_.back().has_children) = true; }

  void enter_subcase(const std::string& name) {
    meet_subcase();
    open_subcases_.emplace_back();
    for (const std::string& pattern : patterns_) {
      if (cli::matches_subcase(run_, pattern, name) && note_match("--subcase=" + pattern)) --unmatched_patterns_;
    }
  }

  void leave_subcase(bool has_checked) {
    has_run_leaf_ = has_run_leaf_ || !open_subcases_.back().has_children;
    has_checked_in_subcase_ = has_checked_in_subcase_ || has_checked;
    open_subcases_.pop_back();
  }

  /// Why the test counts as not run, or nothing. `has_real_check` is false if it only checked that calls succeed.
  [[nodiscard]] std::string reason_to_skip(bool has_real_check) const {
    const bool filters_subcases = !patterns_.empty() || !run_.doctest_option("subcase-exclude").empty();
    if (filters_subcases && has_subcases_ && !has_run_leaf_ && (!has_checked_in_subcase_ || unmatched_patterns_ > 0)) {
      return "--subcase or --subcase-exclude leaves out its subcases";
    }
    for (const label_state& each : labels_) {
      if (each.has_run) continue;
      if (!each.left_out.empty()) {
        return "--param matches none of " +
               report::values_text({report::iteration::kind::value, each.label, ""}, each.left_out);
      }
      if (!has_real_check) return "checked nothing: " + no_values(each.label);
    }
    return "";
  }

 private:
  struct label_state {
    std::string label;
    bool has_run = false;
    std::vector<std::string> left_out{};  // by --param, in the latest loop
  };

  struct subcase {
    bool has_children = false;
  };

  static std::string no_values(const std::string& label) { return "the loop over " + label + " has no values"; }

  label_state& state_of(const std::string& label) {
    const std::size_t index = label_indices_.emplace(label, labels_.size()).first->second;
    if (index == labels_.size()) labels_.push_back({label});
    return labels_[index];
  }

  /// Returns whether this is the first match.
  bool note_match(const std::string& filter) {
    if (!matched_filters_.emplace(filter, 0).second) return false;
    record_.send(report::matched_filter(filter));
    return true;
  }

  const cli::settings& run_;
  recorder& record_;
  std::vector<label_state> labels_;
  std::map<std::string, std::size_t> label_indices_;
  std::map<std::string, std::size_t> matched_filters_;

  std::vector<std::string> patterns_;
  std::size_t unmatched_patterns_;
  std::vector<subcase> open_subcases_;
  bool has_subcases_ = false;
  bool has_run_leaf_ = false;
  bool has_checked_in_subcase_ = false;
};

}  // namespace ktest::detail::runner::execution
