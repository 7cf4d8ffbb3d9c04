// A place in the user's source.
#pragma once

namespace ktest::detail::core {

struct location {
  const char* file = "";
  int line = 0;

  /// As a default argument, the place of the call.
  static constexpr location here(const char* file = __builtin_FILE(), int line = __builtin_LINE()) {
    return {file, line};
  }
};

}  // namespace ktest::detail::core
