// What the simulator does when the program exits: it says what it did not check, sets the exit status after a finding,
// or starts the program again under the next schedule.
#pragma once

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/sim/device/configuration.hpp>
#include <ktest/sim/device/messages.hpp>
#include <ktest/sim/tools/report/finding_counts.hpp>
#include <ktest/support/file.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::device {

/// It has a mutex of its own, since the program may exit while another thread is inside a call.
struct exit_state {
  // A forked child inherits all this, but has found nothing and does not restart. Hence the process ids.
  const pid_t first_process = ::getpid();
  std::atomic<pid_t> process_with_finding{0};
  const std::string first_folder = support::real_path(".");

  std::atomic<bool> runner_repeats{false};
  std::atomic<bool> runner_reports{false};

  std::mutex mutex;
  pid_t process_with_device = 0;
  configuration used;
  tools::report::finding_counts printed;

  /// Never destroyed.
  [[nodiscard]] static exit_state& instance() {
    static exit_state& only = *new exit_state;
    return only;
  }
};

inline void say_what_was_not_checked(const configuration& used) {
  std::string names;
  for (std::size_t index = 0; const char* const name = used.disabled_check(index); ++index) {
    names.append(index > 0 ? ", " : "").append(name);
  }
  if (!names.empty()) say("these checks were off: " + names);
  for (const suppression& each : *used.suppressions) {
    const std::string count = each.hidden == 0 ? "no" : std::to_string(each.hidden);
    say("the suppression '" + each.text + "' hid " + count + (each.hidden == 1 ? " finding" : " findings"));
  }
}

/// Does not return if there was a finding.
inline void print_summary() {
  exit_state& state = exit_state::instance();
  const bool has_finding = state.process_with_finding == ::getpid();
  // A signal handler may exit while its thread holds the mutex.
  if (const std::unique_lock<std::mutex> held(state.mutex, std::try_to_lock); held) {
    if (has_finding) {
      for (const std::string& line : state.printed.totals()) say(line);
    }
    if (state.process_with_device == ::getpid() && !state.runner_reports) say_what_was_not_checked(state.used);
  }
  if (has_finding) exit_now(status_after_finding);
}

[[nodiscard]] inline std::vector<char*> null_terminated(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t index = 0; index < words.size(); ++index) pointers[index] = words[index].data();
  return pointers;
}

/// Uses the arguments, environment and folder that the process began with. The number of schedules left comes from that
/// environment too, so that a program which sets the variable itself still comes to an end.
inline void restart_with_next_seed(const exit_state& state) {
  constexpr std::string_view count_prefix = "KTEST_SIM_SCHEDULES=";
  const std::string seed_prefix = "KTEST_SIM_SEED=";
  std::vector<std::string> variables{seed_prefix + std::to_string(state.used.engine.seed + 1)};
  std::uint64_t count = 1;
  for (const std::string& each : support::words_at_start("environ")) {
    if (support::starts_with(each, count_prefix)) {
      count = support::parse_integer<std::uint64_t>(each.substr(count_prefix.size())).value_or(1);
    } else if (!support::starts_with(each, seed_prefix)) {
      variables.push_back(each);
    }
  }
  if (count <= 1) return;
  variables.push_back(std::string(count_prefix) + std::to_string(count - 1));
  std::vector<std::string> arguments = support::words_at_start("cmdline");
  std::fflush(nullptr);
  say("running again with " + variables.front());
  if (::chdir(state.first_folder.c_str()) == 0) {
    ::execve(support::real_path("/proc/self/exe").c_str(), null_terminated(arguments).data(),
             null_terminated(variables).data());
  }
  exit_for_wrong_usage("cannot start the program again: " + std::string(std::strerror(errno)));
}

/// A front end calls this before the program's first constructor.
inline void before_program() {
  static_cast<void>(exit_state::instance());
  std::at_quick_exit(print_summary);
}

/// A front end calls this after the program's last destructor. A handler that is added so late runs after those of all
/// shared libraries, so every stream and coverage file is written first.
inline void after_program(void (*report_leaks)()) {
  const exit_state& state = exit_state::instance();
  const bool has_notes = state.used.disabled_check(0) != nullptr || !state.used.suppressions->empty();
  if (state.process_with_finding == 0 && state.used.schedules == 1 && !has_notes && !state.used.engine.wanted.leak)
    return;
  const auto at_exit = [](int status, void* check) {
    const exit_state& last = exit_state::instance();
    if (last.process_with_device == ::getpid() && !last.runner_reports) reinterpret_cast<void (*)()>(check)();
    print_summary();
    const bool repeats = last.used.schedules > 1 && !last.runner_repeats && last.first_process == ::getpid();
    if (status == 0 && repeats) restart_with_next_seed(last);
  };
  ::on_exit(at_exit, reinterpret_cast<void*>(report_leaks));
}

}  // namespace ktest::detail::sim::device
