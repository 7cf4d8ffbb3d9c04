// What a running test reports. Each event is sent as it happens, so nothing is lost if the process dies.
// To add one, declare it here and handle it in result_builder.hpp.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <ktest/core/failure.hpp>
#include <ktest/runner/report/record.hpp>
#include <ktest/runner/report/result.hpp>

namespace ktest::detail::runner::report {

/// Identifies an iteration. For each enclosing loop it has two numbers: which loop that is within its parent, and the
/// iteration's index in it.
using iteration_path = std::vector<std::size_t>;

/// Where a fresh worker continues a test after a trap or a fault.
struct resume_point {
  std::size_t repetition = 0;            // a test is repeated for each file that includes it, and for each schedule
  iteration_path after{};                // empty to begin that repetition
  std::vector<iteration_path> faults{};  // the iterations that have faulted in it
};

struct device_loss {
  bool ends_loops = false;  // the iterations after this one will not run
  bool continues = false;
  resume_point from{};
};

struct time_allowance {
  long long milliseconds = 0;
  bool restarts_clock = true;

  static time_allowance of(double seconds, bool restarts_clock = true) {
    constexpr double forever = 1e9;
    return {__builtin_llround((seconds < forever ? seconds : forever) * 1000), restarts_clock};
  }
};

enum class iteration_end { unchecked, checked, abandoned };

/// How an earlier test in the same worker may have decided this one's result.
enum class interference { none, leaked_memory, leftover_thread };

/// Whether tests can launch, as found by the process that would launch them.
struct device_report {
  enum class state { unneeded, ready, absent, broken };

  state what = state::unneeded;
  std::string text;  // its name, why there is none, or what is wrong
};

inline void transfer(field_cursor& fields, resume_point& it) { fields(it.repetition, it.after, it.faults); }
inline void transfer(field_cursor& fields, device_loss& it) { fields(it.ends_loops, it.continues, it.from); }
inline void transfer(field_cursor& fields, time_allowance& it) { fields(it.milliseconds, it.restarts_clock); }
inline void transfer(field_cursor& fields, device_report& it) { fields(it.what, it.text); }
inline void transfer(field_cursor& fields, iteration& it) { fields(it.what, it.label, it.value, it.is_last); }
inline void transfer(field_cursor& fields, core::listing& it) { fields(it.title, it.text); }
inline void transfer(field_cursor& fields, core::failure& it) {
  fields(it.file, it.line, it.heading, it.detail, it.thread, it.of_check, it.map);
}

inline constexpr message<time_allowance> time_allowed{'I'};
inline constexpr message<> checked{'J'};    // the test's first check was executed
inline constexpr message<> assembled{'K'};  // its code was assembled, and not run
inline constexpr message<> used_seed{'L'};  // it generated its first random data
inline constexpr message<core::failure> failed{'M'};
inline constexpr message<std::string> skipped{'N'};
inline constexpr message<std::string> noted{'O'};
inline constexpr message<core::listing> listed{'P'};
inline constexpr message<core::listing> blessed{'Q'};  // under --bless: a snapshot's path, and its new text
inline constexpr message<iteration> entered{'R'};
inline constexpr message<iteration_end> left{'S'};
inline constexpr message<device_loss> lost_device{'T'};              // this process cannot use the device again
inline constexpr message<std::string> ran_only_setup{'U'};           // and why; the test is skipped whatever it checked
inline constexpr message<std::string> matched_filter{'V'};           // such as "--param=n=3"
inline constexpr message<std::vector<std::size_t>> suppressed{'W'};  // more hidden findings, for each suppression
inline constexpr message<core::failure> failed_outside_test{'X'};
inline constexpr message<interference> needs_rerun{'Y'};  // in a fresh worker
inline constexpr message<> needs_fresh_worker{'Z'};       // for the tests after this one
inline constexpr message<std::string> inconclusive{'E'};  // it is skipped for this reason, even if it goes on to crash

/// Any thread may send.
class event_sink {
 public:
  virtual void send(const record& event) = 0;

 protected:
  ~event_sink() = default;
};

}  // namespace ktest::detail::runner::report
