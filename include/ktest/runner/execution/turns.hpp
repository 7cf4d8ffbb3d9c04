// Which turn of which loop a test is in, so that a fresh worker can go on where a trap or a fault ended the last.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <utility>
#include <vector>

#include <ktest/runner/observer.hpp>

namespace ktest::detail::runner {

/// The test itself is the outermost turn.
class turn_stack {
 public:
  explicit turn_stack(turn_path resume_after)
      : resume_after_(std::move(resume_after)), replaying_(!resume_after_.empty()) {}

  /// Holds for the current turn and all inside it.
  void expect_trap() { turns_.back().expects_trap = true; }
  [[nodiscard]] bool expects_trap() const { return turns_.back().expects_trap; }

  /// A turn with loops inside leaves the trapping to their turns.
  [[nodiscard]] bool owes_trap() const { return expects_trap() && turns_.back().inner_turns == 0; }

  void note_subcase() { turns_.back().has_subcases = true; }
  [[nodiscard]] bool has_subcases() const { return turns_.back().has_subcases; }

  /// Whether the body is still on its way to where the last worker ended, doing again what that one has reported.
  [[nodiscard]] bool is_replaying() const { return replaying_; }

  /// False, entering nothing, for a turn that can be left out and that an earlier worker has run.
  [[nodiscard]] bool enter(bool expects_own_trap, bool can_be_left_out) {
    const bool traps = expects_own_trap || expects_trap();
    path_.push_back(turns_.back().inner_turns++);
    if (path_ == resume_after_) replaying_ = false;
    if ((traps || can_be_left_out) && has_run()) {
      path_.pop_back();
      return false;
    }
    turns_.push_back({traps});
    return true;
  }

  void leave() {
    turns_.pop_back();
    path_.pop_back();
  }

  [[nodiscard]] const turn_path& path() const { return path_; }

 private:
  struct turn {
    bool expects_trap = false;
    std::size_t inner_turns = 0;
    bool has_subcases = false;
  };

  /// A turn around the last one that ran is not over yet.
  [[nodiscard]] bool has_run() const {
    const bool around =
        path_.size() < resume_after_.size() && std::equal(path_.begin(), path_.end(), resume_after_.begin());
    return !around && path_ <= resume_after_;
  }

  turn_path resume_after_;
  std::atomic<bool> replaying_;  // any of the test's threads may ask
  turn_path path_;
  std::vector<turn> turns_{turn{}};
};

}  // namespace ktest::detail::runner
