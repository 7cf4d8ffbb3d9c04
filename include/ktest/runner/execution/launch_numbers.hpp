// Where the simulator starts to number a test's launches. Its random schedules vary with that number.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <ktest/data/random_keys.hpp>
#include <ktest/runner/execution/simulation.hpp>

namespace ktest::detail::runner::execution {

/// Each iteration, and the code after each loop, has its own numbers. So a replay that skips other iterations still
/// gets the same schedules.
class launch_numbers {
 public:
  /// doctest enters the body again for each subcase, and a replay may skip those too.
  void restart() {
    firsts_ = {0};
    apply();
  }

  void begin_loop() { firsts_.back() = data::random_keys(firsts_.back()).next(); }

  void enter(std::string_view identity) {
    firsts_.push_back(data::random_keys(firsts_.back()).inside(identity).next());
    apply();
  }

  void leave() {
    firsts_.pop_back();
    apply();
  }

 private:
  void apply() const {
    if (const core::simulator* const simulator = find_simulator()) simulator->number_launches_from(firsts_.back());
  }

  std::vector<std::uint64_t> firsts_{0};  // of the test, and of each open iteration
};

}  // namespace ktest::detail::runner::execution
