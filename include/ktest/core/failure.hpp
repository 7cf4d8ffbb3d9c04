// A failure and a listing, as data for the reporters.
#pragma once

#include <string>

namespace ktest::detail::core {

/// What a cell of a map holds: no mismatch, some, or nothing else.
inline constexpr char map_symbols[] = ".+#";

/// Shown as "file:line: heading", with the detail indented below it. Failures that agree in place and heading are
/// merged into one.
struct failure {
  std::string file;
  int line = 0;
  std::string heading;    // one line: the assertion or directive as written, or what happened
  std::string detail{};   // any number of lines: the values, the code around the place, the remedy
  std::string thread{};   // of a device assertion: the lowest thread that failed it, and how many others did
  bool of_check = false;  // a check failed, which is the only failure that a decorator can excuse
  std::string map{};      // of a tensor: lines of `map_symbols`, which a terminal shows in colour
};

/// Text that is shown below a test's result, such as generated code.
struct listing {
  std::string title;
  std::string text;
};

}  // namespace ktest::detail::core
