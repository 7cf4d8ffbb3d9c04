// Where findings go: to a ktest program's receiver, or else to standard error and into the exit status.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <ktest/core/simulator.hpp>
#include <ktest/sim/engine.hpp>
#include <ktest/sim/runtime/ending.hpp>
#include <ktest/sim/tools/report/finding_counts.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::runtime {

class reporter {
 public:
  using receiver = void(const core::simulator_finding&, void*);

  std::shared_ptr<std::vector<tools::report::suppression>> suppressions;

  void report_to(receiver* receive, void* context) {
    receive_ = receive;
    context_ = context;
    received_ = {};
    epilogue::instance().has_receiver = true;
  }

  /// One that comes with an error of the runtime's.
  void report(const finding& found) { pass_on({tools::report::word(found), true}); }

  /// Takes those that checks have made while a kernel went on. A receiver hears of each in every launch, under one
  /// heading, so that a test can say at which sizes it fails.
  void collect(std::vector<finding> checked) {
    if (checked.empty()) return;
    const std::lock_guard<std::mutex> held(epilogue::instance().mutex);
    tools::report::finding_counts& counts = receive_ != nullptr ? received_ : epilogue::instance().printed;
    for (const tools::report::counted_message& each : counts.add(std::move(checked), *suppressions)) {
      if (each.is_new || receive_ != nullptr) pass_on({each, false});
    }
  }

  /// Explains an error that a GPU would give too. A ktest program has its own words for those.
  void advise(const std::string& text) const {
    if (receive_ == nullptr) say(text);
  }

  /// Within a call, since the receiver must never be called on a thread of the simulator's own.
  void deliver() {
    for (const auto& [found, comes_with_error] : std::exchange(undelivered_, {})) {
      if (receive_ == nullptr) {
        print(found);
      } else {
        receive_({found.heading.c_str(), found.detail.c_str(), comes_with_error, found.kind}, context_);
      }
    }
  }

 private:
  struct message {
    tools::report::message found;
    bool comes_with_error;
  };

  void pass_on(message next) {
    if (receive_ == nullptr) return print(next.found);
    undelivered_.push_back(std::move(next));
  }

  static void print(const tools::report::message& found) {
    std::fprintf(stderr, "%s\n%s", found.heading.c_str(), support::indent(found.detail, "  ").c_str());
    if (epilogue::instance().finder.exchange(::getpid()) == 0) std::at_quick_exit(end_if_anything_was_found);
  }

  receiver* receive_ = nullptr;
  void* context_ = nullptr;
  tools::report::finding_counts received_;
  std::vector<message> undelivered_;
};

}  // namespace ktest::detail::sim::runtime
