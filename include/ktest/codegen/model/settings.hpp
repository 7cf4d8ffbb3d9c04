// What the runner passes to a test of generated code.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include <ktest/core/code_kinds.hpp>
#include <ktest/core/location.hpp>

namespace ktest::detail::codegen {
inline namespace model {

struct settings {
  std::string cuda_path{};                           // --cuda-path: if set, only its bin folder is searched for tools
  std::vector<core::view> shown{};                   // --show
  std::vector<std::string> further_architectures{};  // --arch
  bool blesses = false;                              // --bless
  std::string compiler{};                            // --compiler
  std::vector<std::string> compiler_flags{};         // --compiler-flags
  std::string source_root{};                         // --source-root
  std::size_t tools_at_once = 1;                     // how many compilers may run in parallel
};

/// Where a test is declared, and how that file was compiled.
struct test_site {
  core::location where;
  core::translation_unit unit{};
};

struct time_limit {
  double seconds = 0;                    // for one test; 0 means no limit
  std::function<void(double)> extend{};  // moves the running test's deadline to this many seconds from now

  /// The time allowed for work that serves several tests. The deadline moves beyond it, so that a tool that takes too
  /// long is killed and reported here, before the supervisor kills the worker.
  [[nodiscard]] double allow_for(std::size_t tests) const {
    if (seconds <= 0) return __builtin_inf();
    const double allowed = seconds * static_cast<double>(tests);
    if (extend) extend(allowed + seconds);
    return allowed;
  }

  /// Gives the running test its full time again, after work that is shared with other tests.
  void restart() const {
    if (seconds > 0 && extend) extend(seconds);
  }
};

}  // namespace model
}  // namespace ktest::detail::codegen
