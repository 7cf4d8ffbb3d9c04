// What the command line and the environment ask of a run.
#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <ktest/codegen/model/settings.hpp>
#include <ktest/core/shape.hpp>
#include <ktest/core/simulator.hpp>

namespace ktest::detail::runner::cli {

inline constexpr double default_timeout_seconds = 60;
inline constexpr int most_jobs = 256;

/// The label of the loop that --sim-schedules puts around a test.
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
  std::vector<std::string> params;                     // each is LABEL=VALUE
  std::map<std::string, std::string> doctest_options;  // by their long names

  bool compile_only = false;
  bool require_gpu = false;
  bool no_skips = false;
  int device = 0;
  unsigned long long seed = 0;
  std::vector<core::extent> group_sizes;
  std::optional<double> timeout;
  int abort_after = 0;  // failures; 0 for no limit
  bool no_isolation = false;
  int jobs = 1;
  int shard = 1;
  int shards = 1;
  std::map<std::string, std::string> simulator;  // as "device" for --sim-device; the simulator parses the values

  core::simulator_schedules schedules{0, 1};  // as the simulator understood them
  codegen::settings code;
  report_format format = report_format::console;
  std::string out;
  bool duration = false;
  bool no_capture = false;
  bool shows_margins = false;
  bool shows_memory = false;
  std::string dump;  // a folder

  /// Empty if it was not given.
  [[nodiscard]] std::string doctest_option(const char* name) const {
    const auto found = doctest_options.find(name);
    return found != doctest_options.end() ? found->second : "";
  }

  /// doctest's --no-skip, which is not ktest's --no-skips.
  [[nodiscard]] bool runs_marked_skips() const { return doctest_option("no-skip") == "1"; }

  /// Whether a program reads standard output, so that tests must not print there.
  [[nodiscard]] bool output_is_parsed() const { return format != report_format::console && out.empty(); }
};

}  // namespace ktest::detail::runner::cli
