// The key for a test's next random data. Any thread of the test may ask for one.
#pragma once

#include <cstddef>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/data/random_keys.hpp>

namespace ktest::detail::runner::execution {

/// Each iteration has its own sequence of keys, so a replay that skips other iterations still sees the same data.
class random_state {
 public:
  explicit random_state(unsigned long long seed) : levels_{{data::random_keys(seed), seed, ""}} {}

  /// doctest enters the body again for each subcase, and a replay may skip those too.
  void restart() {
    const std::lock_guard lock(mutex_);
    levels_.front().keys = data::random_keys(levels_.front().seed);
  }

  void enter(std::string_view identity) {
    const std::lock_guard lock(mutex_);
    levels_.push_back({levels_.back().keys.inside(identity), levels_.back().seed, std::string(identity)});
  }

  /// Gives the innermost iteration the keys that it would have in a run with this seed.
  void reseed(unsigned long long seed) {
    const std::lock_guard lock(mutex_);
    data::random_keys keys(seed);
    for (std::size_t index = 1; index < levels_.size(); ++index) keys = keys.inside(levels_[index].identity);
    levels_.back().keys = keys;
    levels_.back().seed = seed;
  }

  [[nodiscard]] unsigned long long seed() {
    const std::lock_guard lock(mutex_);
    return levels_.back().seed;
  }

  void leave() {
    const std::lock_guard lock(mutex_);
    levels_.pop_back();
  }

  [[nodiscard]] data::word next_key() {
    const std::lock_guard lock(mutex_);
    return levels_.back().keys.next();
  }

 private:
  struct level {
    data::random_keys keys;
    unsigned long long seed;
    std::string identity;
  };

  std::vector<level> levels_;
  std::mutex mutex_;
};

}  // namespace ktest::detail::runner::execution
