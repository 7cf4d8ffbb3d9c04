// What the runner hands to a test of generated code, and what it gets back.
#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <ktest/core/failure.hpp>

namespace ktest::detail::codegen {

struct settings {
  std::string cuda_path{};  // when set, tools are looked for only in its bin folder
  bool show_ptx = false;
};

struct time_limit {
  double seconds = 0;                    // of one test; 0 for none
  std::function<void(double)> extend{};  // moves the running test's deadline to so many seconds from now

  /// How long work that serves so many tests may take. The deadline moves beyond that, so that a tool which overruns
  /// is killed and named here before the supervisor kills the worker.
  [[nodiscard]] double allow_for(std::size_t tests) const {
    if (seconds <= 0) return std::numeric_limits<double>::infinity();
    const double allowed = seconds * static_cast<double>(tests);
    if (extend) extend(allowed + seconds);
    return allowed;
  }

  /// Gives the running test its own time anew, after shared work.
  void restart() const {
    if (seconds > 0 && extend) extend(seconds);
  }
};

struct listing {
  std::string title;  // "copy<float, 4> for sm_75"
  std::string text;   // exactly what the checks see
};

/// Failed if it has failures; else skipped if it has a reason; else passed if something was checked.
struct verdict {
  std::vector<core::failure> failures{};
  std::string skip_reason{};
  bool checked = false;
  bool assembled = false;
  std::vector<listing> listings{};
  std::vector<std::string> notes{};
};

/// Ends a test as failed. what() is the heading.
struct failed : std::runtime_error {
  failed(const std::string& heading, std::string cause_and_remedy)
      : std::runtime_error(heading), detail(std::move(cause_and_remedy)) {}

  std::string detail;
};

/// Ends a test as skipped. what() is the reason.
struct skipped : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace ktest::detail::codegen
