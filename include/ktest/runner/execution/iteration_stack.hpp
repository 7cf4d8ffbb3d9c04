// Which iteration of which loop a test is in, so that a fresh worker can continue after a trap or a fault.
//
// The fresh worker runs the body from its start. It skips the iterations that have trapped as expected, and in a loop
// that has faulted, all that have run. It repeats the rest, since later code may depend on them.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <ktest/runner/report/events.hpp>

namespace ktest::detail::runner::execution {

/// The test itself is the outermost level, and the statement of a KTEST_REQUIRE_TRAP is a loop of one iteration.
class iteration_stack {
 public:
  enum class trap { unexpected, in_each_iteration, in_statement };

  explicit iteration_stack(report::resume_point from) : from_(std::move(from)), is_replaying_(!from_.after.empty()) {}

  /// For the current iteration and all inside it.
  void expect_trap() { levels_.back().expected = trap::in_each_iteration; }
  [[nodiscard]] trap expected_trap() const { return levels_.back().expected; }

  /// Whether ktest::expect_trap applies to this iteration itself, and not to the iterations of loops inside it.
  [[nodiscard]] bool must_trap() const {
    return expected_trap() == trap::in_each_iteration && levels_.back().loops == 0;
  }

  void note_subcase() { levels_.back().has_subcases = true; }
  [[nodiscard]] bool has_subcases() const { return levels_.back().has_subcases; }

  [[nodiscard]] bool is_in_loop() const { return !path_.empty(); }
  [[nodiscard]] bool is_resumed() const { return !from_.after.empty(); }
  [[nodiscard]] std::size_t fault_count() const { return from_.faults.size(); }

  /// Whether the body is repeating what an earlier worker has already reported.
  [[nodiscard]] bool is_replaying() const { return is_replaying_; }

  /// Before enter(), for every iteration. Returns false if an earlier one of this loop had the same text.
  bool announce(std::size_t index, const std::string& text) {
    level& parent = levels_.back();
    if (index == 0) {
      ++parent.loops;
      parent.texts.clear();
    }
    return parent.texts.emplace(text, index).second;
  }

  /// Returns false, and enters nothing, for an iteration that is skipped because an earlier worker has run it.
  [[nodiscard]] bool enter(std::size_t index, trap own) {
    const trap expected = std::max(own, expected_trap());
    path_.push_back(levels_.back().loops);
    const bool loop_has_faulted =
        std::any_of(from_.faults.begin(), from_.faults.end(), [&](const auto& fault) { return encloses(fault); });
    path_.push_back(index);
    const bool has_run = is_replaying_ && !encloses(from_.after);
    if (path_ == from_.after) is_replaying_ = false;
    if (has_run && (expected != trap::unexpected || loop_has_faulted)) {
      path_.resize(path_.size() - 2);
      return false;
    }
    levels_.push_back({expected});
    return true;
  }

  void leave() {
    levels_.pop_back();
    path_.resize(path_.size() - 2);
  }

  /// Where to continue if the device is lost now.
  [[nodiscard]] report::resume_point resume_point(bool is_fault) const {
    report::resume_point next{from_.repetition, path_, from_.faults};
    // Loops inside a KTEST_REQUIRE_TRAP end with it.
    for (std::size_t depth = levels_.size() - 1; depth > 1 && levels_[depth - 1].expected == trap::in_statement;
         --depth) {
      next.after.resize(next.after.size() - 2);
    }
    if (is_fault) next.faults.push_back(next.after);
    return next;
  }

 private:
  struct level {
    trap expected = trap::unexpected;
    std::size_t loops = 0;  // that have begun inside it
    bool has_subcases = false;
    std::map<std::string, std::size_t> texts{};  // of the latest loop's values
  };

  /// Whether the current path is a proper prefix of `other`.
  [[nodiscard]] bool encloses(const report::iteration_path& other) const {
    return path_.size() < other.size() && std::equal(path_.begin(), path_.end(), other.begin());
  }

  report::resume_point from_;
  std::atomic<bool> is_replaying_;  // any of the test's threads may ask
  report::iteration_path path_;
  std::vector<level> levels_{level{}};
};

}  // namespace ktest::detail::runner::execution
