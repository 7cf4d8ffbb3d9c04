// Sends findings to a ktest program's receiver, or else to standard error.
#pragma once

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <ktest/core/simulator_finding.hpp>
#include <ktest/sim/device/exit.hpp>
#include <ktest/sim/engine.hpp>
#include <ktest/sim/tools/report/host_lines.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::device {

class reporter {
 public:
  using receiver = void(const core::simulator_finding&, void*);

  struct queued_finding {
    tools::report::message text;
    bool comes_with_error;
  };

  /// Held while the receiver runs or is changed. Take it before the process's lock, which the receiver may need.
  std::recursive_mutex delivery;

  tools::report::host_lines lines;

  void report_to(receiver* receive, void* context) {
    receive_ = receive;
    context_ = context;
    received_ = {};
    exit_state::instance().runner_reports = true;
  }

  /// For a finding that also makes a call fail.
  void report(const finding& found) {
    exit_state& state = exit_state::instance();
    const std::lock_guard<std::mutex> held(state.mutex);
    queue({tools::report::word_with_line(found, state.used.libraries), true});
  }

  /// For the findings of the checks, which do not stop a kernel. Each is printed only once, but a receiver gets it for
  /// every launch, so that a test can say at which sizes it fails.
  void collect(const std::vector<finding>& found) {
    if (found.empty()) return;
    exit_state& state = exit_state::instance();
    const std::lock_guard<std::mutex> held(state.mutex);
    tools::report::finding_counts& counts = receive_ != nullptr ? received_ : state.printed;
    for (const tools::report::counted_message& each :
         counts.add(found, *state.used.suppressions, state.used.libraries)) {
      if (each.is_new || receive_ != nullptr) queue({each, false});
    }
  }

  /// Explains an error that a GPU would return too. A ktest program has its own messages for those.
  void advise(const std::string& text) const {
    if (receive_ == nullptr) say(text);
  }

  /// Findings wait for a call, since the receiver must not run on a thread of the simulator's.
  [[nodiscard]] bool has_queued() const { return !queued_.empty(); }
  [[nodiscard]] std::vector<queued_finding> take_queued() { return std::exchange(queued_, {}); }

  /// The caller must not hold the process's lock.
  void deliver(const std::vector<queued_finding>& findings) {
    const std::lock_guard<std::recursive_mutex> held(delivery);
    for (const auto& [text, comes_with_error] : findings) {
      if (receive_ == nullptr) {
        print(text);
      } else {
        receive_(
            {text.heading.c_str(), text.detail.c_str(), comes_with_error, text.kind, text.follows_from_left_out_blocks},
            context_);
      }
    }
  }

 private:
  void queue(queued_finding next) {
    if (receive_ == nullptr) print(next.text);
    if (exit_state::instance().used.breaks && !std::exchange(has_broken_, true)) break_at(next.text);
    if (receive_ != nullptr) queued_.push_back(std::move(next));
  }

  /// For --sim-break. The receiver would get the finding only after the debugger has stopped the program.
  void break_at(const tools::report::message& text) const {
    if (receive_ != nullptr) write(text);
    sigset_t trap;
    ::sigemptyset(&trap);
    ::sigaddset(&trap, SIGTRAP);
    ::pthread_sigmask(SIG_UNBLOCK, &trap, nullptr);  // the simulator's own threads block it
    std::raise(SIGTRAP);
  }

  static void write(const tools::report::message& text) {
    std::fprintf(stderr, "%s\n%s", text.heading.c_str(), support::indent(text.detail, "  ").c_str());
  }

  static void print(const tools::report::message& text) {
    write(text);
    exit_state::instance().process_with_finding = ::getpid();
  }

  receiver* receive_ = nullptr;
  void* context_ = nullptr;
  tools::report::finding_counts received_;
  std::vector<queued_finding> queued_;
  bool has_broken_ = false;
};

}  // namespace ktest::detail::sim::device
