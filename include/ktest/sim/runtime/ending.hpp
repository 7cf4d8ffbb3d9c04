// How a program ends: with the status of a finding, or by starting again under its next schedule.
#pragma once

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/sim/tools/report/finding_counts.hpp>
#include <ktest/support/file.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::runtime {

inline constexpr int status_after_finding = 66;
inline constexpr int status_for_wrong_usage = 2;

[[noreturn]] inline void end_process(int status) {
  std::fflush(nullptr);
  ::_exit(status);
}

inline void say(const std::string& text) { std::fprintf(stderr, "ktest-sim: %s\n", text.c_str()); }

[[noreturn]] inline void stop_for_wrong_usage(const std::string& text) {
  say(text);
  end_process(status_for_wrong_usage);
}

/// What is left to do when the program has ended. It is never destroyed, and needs no lock of the runtime's.
struct epilogue {
  // As the process began. A child that it forks does not start again.
  const pid_t original = ::getpid();
  const std::string folder = support::real_path(".");

  std::atomic<pid_t> finder{0};  // the process that printed a finding: a child that it forks has found nothing
  std::atomic<unsigned> schedules{1};
  std::atomic<std::uint64_t> seed{0};
  std::mutex mutex;
  tools::report::finding_counts printed;
  std::atomic<bool> is_taken_over{false};
  std::atomic<bool> has_receiver{false};
  pid_t user = 0;
  std::vector<const char*> disabled_checks;
  std::shared_ptr<std::vector<tools::report::suppression>> suppressions;

  [[nodiscard]] static epilogue& instance() {
    static epilogue& only = *new epilogue;
    return only;
  }
};

inline void say_what_was_not_checked(epilogue& last) {
  const std::unique_lock<std::mutex> held(last.mutex, std::try_to_lock);
  if (!held || last.user != ::getpid() || last.is_taken_over || last.has_receiver) return;
  const std::vector<std::string> names(last.disabled_checks.begin(), last.disabled_checks.end());
  if (!names.empty()) say("these checks were off: " + support::join(names, ", "));
  for (const tools::report::suppression& each : *last.suppressions) {
    const std::string count = each.hidden == 0 ? "no" : std::to_string(each.hidden);
    say("the suppression '" + each.text + "' hid " + count + (each.hidden == 1 ? " finding" : " findings"));
  }
}

inline void end_if_anything_was_found() {
  epilogue& last = epilogue::instance();
  say_what_was_not_checked(last);
  if (last.finder != ::getpid()) return;
  if (last.mutex.try_lock()) {  // a signal's handler may exit while it is held
    for (const std::string& line : last.printed.totals()) say(line);
  }
  end_process(status_after_finding);
}

[[nodiscard]] inline std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t index = 0; index < words.size(); ++index) pointers[index] = words[index].data();
  return pointers;
}

/// With the arguments, environment and folder that it began with. The count comes from there too, so that a program
/// that sets the variable itself still comes to an end.
inline void start_next_schedule(const epilogue& last) {
  constexpr std::string_view count_prefix = "KTEST_SIM_SCHEDULES=";
  const std::string seed_prefix = "KTEST_SIM_SEED=";
  std::vector<std::string> variables{seed_prefix + std::to_string(last.seed + 1)};
  unsigned count = 1;
  for (const std::string& each : support::words_at_start("environ")) {
    if (support::starts_with(each, count_prefix)) {
      count = support::parse_integer<unsigned>(each.substr(count_prefix.size())).value_or(1);
    } else if (!support::starts_with(each, seed_prefix)) {
      variables.push_back(each);
    }
  }
  if (count <= 1) return;
  variables.push_back(std::string(count_prefix) + std::to_string(count - 1));
  std::vector<std::string> arguments = support::words_at_start("cmdline");
  std::fflush(nullptr);
  say("running again with " + variables.front());
  if (::chdir(last.folder.c_str()) == 0) {
    ::execve(support::real_path("/proc/self/exe").c_str(), pointers_to(arguments).data(),
             pointers_to(variables).data());
  }
  stop_for_wrong_usage("cannot start the program again: " + std::string(std::strerror(errno)));
}

/// For the last of the destructors. A handler that is added then runs after those of all shared libraries too, so
/// that every stream and coverage file is written first.
inline void arrange_the_end() {
  if (epilogue::instance().finder == 0 && epilogue::instance().user == 0) return;
  const auto at_last = [](int status, void*) {
    end_if_anything_was_found();
    const epilogue& last = epilogue::instance();
    if (status == 0 && last.schedules > 1 && !last.is_taken_over && last.original == ::getpid())
      start_next_schedule(last);
  };
  ::on_exit(at_last, nullptr);
}

}  // namespace ktest::detail::sim::runtime
