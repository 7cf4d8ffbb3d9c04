// Which iterations of a test's loops failed and passed: by label and value, and as combinations.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <ktest/runner/format/escape.hpp>
#include <ktest/runner/report/result.hpp>

namespace ktest::detail::runner::report {

class loop_summary {
 public:
  enum class score { unchecked, passed, failed };

  /// For each iteration that begins. `depth` is 1 in an outermost loop.
  void enter(const iteration& which, std::size_t depth) {
    if (which.what == iteration::kind::subcase) return;
    const std::size_t index = loop_indices_.emplace(key_of(which), loops_.size()).first->second;
    if (index == loops_.size()) loops_.push_back({which});
    loop& entered = loops_[index];
    entered.depth = std::max(entered.depth, depth);
    if (entered.scores.count(which.value) != 0 && entered.latest != which.value) entered.has_run_again = true;
    entered.latest = which.value;
  }

  /// A value that comes up again has failed if any of its iterations did, and otherwise passed if any did.
  void add(const iteration& which, score outcome) {
    if (which.what == iteration::kind::subcase) return;
    loop& to = loops_[loop_indices_.at(key_of(which))];
    const auto [entry, is_new] = to.scores.emplace(which.value, 0);
    if (is_new) to.values.push_back(which.value);
    entry->second = std::max(entry->second, static_cast<std::size_t>(outcome));
  }

  /// `inside` are the iterations around a failure, outermost first.
  void add_failure(const std::vector<iteration>& inside) {
    std::string outer;
    const iteration* innermost = nullptr;
    for (const iteration& each : inside) {
      if (each.what == iteration::kind::subcase) continue;
      add(each, score::failed);
      if (innermost != nullptr) outer += values_text(*innermost, {innermost->value}) + ", ";
      innermost = &each;
    }
    if (outer.empty()) return;
    const std::size_t index =
        combination_indices_.emplace(outer + key_of(*innermost), combinations_.size()).first->second;
    if (index == combinations_.size()) combinations_.push_back({*innermost, outer});
    loop& to = combinations_[index];
    if (!to.scores.emplace(innermost->value, 0).second) return;
    to.values.push_back(innermost->value);
    ++combination_count_;
  }

  /// The loops deeper than this did not run in some iteration that failed.
  void cut_below(std::size_t depth) { complete_depth_ = std::min(complete_depth_, depth); }

  /// A failed iteration was the end of its loop.
  void end_early(const iteration& last_run) {
    if (last_run.what == iteration::kind::subcase) return;
    cut_below(0);
    has_unrun_iterations_ = has_unrun_iterations_ || !last_run.is_last;
  }

  [[nodiscard]] std::string text(test_status status) const {
    std::string lines;
    for (const loop& each : loops_) lines += line_of(each, status);
    if (combination_count_ > 1) {
      constexpr std::size_t most = 40;
      lines += "failing combinations:\n";
      for (std::size_t i = 0; i < combinations_.size() && i < most; ++i) {
        const loop& each = combinations_[i];
        lines += "  " + format::printable(each.outer + values_text(each.first, each.values)) + "\n";
      }
      if (combinations_.size() > most) lines += "  and " + std::to_string(combinations_.size() - most) + " more\n";
    }
    return has_unrun_iterations_ ? lines + "the later iterations were not run\n" : lines;
  }

 private:
  /// All loops of one label; or in a combination, the innermost loop within one choice of the outer ones.
  struct loop {
    iteration first;
    std::string outer{};
    std::vector<std::string> values{};  // in the order in which they ended
    std::map<std::string, std::size_t> scores{};
    std::string latest{};
    std::size_t depth = 0;
    bool has_run_again = false;
  };

  static std::string key_of(const iteration& which) { return static_cast<char>(which.what) + which.label; }

  [[nodiscard]] std::string line_of(const loop& which, test_status status) const {
    std::vector<std::string> values[3];  // by score
    for (const std::string& value : which.values) values[which.scores.at(value)].push_back(value);
    const auto& [unchecked, passed, failed] = values;

    std::string line;
    const auto add_part = [&](const char* verb, const std::vector<std::string>& listed) {
      if (!listed.empty()) line += (line.empty() ? "" : "; ") + (verb + values_text(which.first, listed, line.empty()));
    };
    // A value that passed in one run of a loop may never have been reached in the run that failed.
    const bool is_complete = which.depth <= complete_depth_ || (which.depth == 1 && !which.has_run_again);
    add_part("fails at ", failed);
    if (!failed.empty() && is_complete) add_part("passes at ", passed);
    const bool matters = !failed.empty() || (status == test_status::passed && !passed.empty());
    if (matters && which.first.what == iteration::kind::group) add_part("checked nothing at ", unchecked);
    return line.empty() ? "" : format::printable(line) + "\n";
  }

  std::vector<loop> loops_;
  std::vector<loop> combinations_;
  std::map<std::string, std::size_t> loop_indices_;
  std::map<std::string, std::size_t> combination_indices_;
  std::size_t combination_count_ = 0;
  std::size_t complete_depth_ = SIZE_MAX;
  bool has_unrun_iterations_ = false;
};

}  // namespace ktest::detail::runner::report
