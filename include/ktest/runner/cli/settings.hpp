// What the command line and the environment ask of a run.
#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <ktest/codegen/model/settings.hpp>
#include <ktest/core/shape.hpp>

namespace ktest::detail::runner {

inline constexpr double default_timeout_seconds = 60;
inline constexpr int most_jobs = 256;

/// Of the loop that --sim-schedules puts around a test.
inline constexpr const char* schedule_label = "sim-seed";

enum class exit_status { nothing_failed = 0, something_failed = 1, wrong_usage = 2, nothing_checked = 77 };

/// Ends the run with exit_status::wrong_usage.
struct usage_error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class report_format { console, tap, junit };

struct settings {
  std::string program;  // as it was called

  bool help = false;
  bool list = false;
  std::vector<std::string> tests;
  std::map<std::string, std::string> doctest_options;  // by their long names

  bool compile_only = false;
  bool require_gpu = false;
  bool no_skips = false;
  int device = 0;
  unsigned long long seed = 0;
  std::vector<core::extent> group_sizes;
  std::optional<double> timeout;
  bool no_isolation = false;
  int jobs = 1;
  int shard = 1;
  int shards = 1;
  std::map<std::string, std::string> simulator;  // its settings, as "device" for --sim-device; it reads them itself

  codegen::settings code;
  report_format format = report_format::console;
  std::string out;

  /// doctest's --no-skip, which is not ktest's --no-skips.
  [[nodiscard]] bool runs_marked_skips() const {
    const auto found = doctest_options.find("no-skip");
    return found != doctest_options.end() && found->second == "1";
  }
};

}  // namespace ktest::detail::runner
