// Reads a compiler's output: its diagnostics without the echoed source, and whether a failure was due to the source.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/support/glob.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen::sources {

struct diagnostics {
  std::string text{};
  std::string text_without_errors{};  // the warnings, and the names of the files with errors
  bool has_source_error = false;      // an error has a source location, or comes from ptxas
  std::string other_cause{};          // why it failed, if not for what the source says
  std::string unknown_target{};       // the line that says that the architecture is not known
  std::string missing_toolkit{};
};

enum class line_kind { other, noise, warning, error, missing_file, bad_flag, crash, unknown_target, missing_toolkit };

/// The first match decides. An error with a source location may quote the user's words, so those patterns come early.
inline constexpr struct {
  std::string_view pattern;
  line_kind kind;
} line_kinds[] = {
    {"<built-in>:*'hip/hip_runtime.h' file not found", line_kind::missing_toolkit},
    {"*: fatal error: *: No such file or directory", line_kind::missing_file},
    {"*: fatal error: '*' file not found", line_kind::missing_file},
    {"*: error: '*' file not found with *", line_kind::missing_file},
    {"*): *error: cannot open source file *", line_kind::missing_file},
    {"*): catastrophic error: out of memory*", line_kind::crash},
    {"<command?line>*: error: *", line_kind::bad_flag},
    {"ptxas: fatal: Ptx assembly aborted*", line_kind::noise},
    {"ptxas: fatal: Internal*", line_kind::crash},
    {"ptxas: fatal: Unknown option*", line_kind::bad_flag},
    {"ptxas: fatal: Value '*' is not defined for option*", line_kind::bad_flag},

    {"?*(*): error*", line_kind::error},
    {"?*(*): Error*", line_kind::error},
    {"?*(*): catastrophic error*", line_kind::error},
    {"At end of source: error*", line_kind::error},
    {"?*:*: error: *", line_kind::error},
    {"?*:*: fatal error: *", line_kind::error},
    {"error: *:*:*: *", line_kind::error},
    {"ptxas: error: *", line_kind::error},
    {"ptxas: fatal: *", line_kind::error},

    {"*internal compiler error*", line_kind::crash},
    {"*): internal error*", line_kind::crash},
    {"PLEASE submit a bug report*", line_kind::crash},
    {"LLVM ERROR*", line_kind::crash},
    {"* due to signal*", line_kind::crash},
    {"Segmentation fault*", line_kind::crash},
    {"Aborted*", line_kind::crash},
    {"Killed*", line_kind::crash},

    {"nvcc fatal *Unsupported gpu architecture*", line_kind::unknown_target},
    {"*error: unsupported * gpu architecture*", line_kind::unknown_target},
    {"*error: unknown target CPU*", line_kind::unknown_target},
    {"*error: invalid target ID*", line_kind::unknown_target},
    {"*error: GPU arch * is supported by *", line_kind::unknown_target},
    {"*error: cannot find CUDA installation*", line_kind::missing_toolkit},
    {"*error: cannot find libdevice*", line_kind::missing_toolkit},
    {"*error: cannot find HIP runtime*", line_kind::missing_toolkit},
    {"*error: cannot find ROCm device library*", line_kind::missing_toolkit},
    {"nvcc fatal *", line_kind::bad_flag},
    {"Command-line error*", line_kind::bad_flag},
    {"*: error: unrecognized command*", line_kind::bad_flag},
    {"*: error: unknown argument*", line_kind::bad_flag},

    {"* detected in the compilation of *", line_kind::noise},
    {"* generated.", line_kind::noise},
    {"* generated when compiling for *", line_kind::noise},
    {"?ompilation terminated.", line_kind::noise},
    {"Remark: The warnings can be suppressed*", line_kind::noise},
    {"*: error: ptxas command failed*", line_kind::noise},
    {"cc1plus: * being treated as errors", line_kind::noise},
    {"ptxas: info: Compile time*", line_kind::noise},
    {"*: Warning*", line_kind::warning},
    {"*: remark*", line_kind::warning},
    {"ptxas: info: *", line_kind::warning},
    {"nvcc warning*", line_kind::warning},
};

[[nodiscard]] inline line_kind kind_of(std::string_view line) {
  const std::size_t error = std::min(line.find(": error"), line.find(": fatal"));
  if (line.find(": warning") < error) return line_kind::warning;
  if (line.find(": note") < error) return line_kind::other;
  for (const auto& [pattern, kind] : line_kinds) {
    if (support::glob_matches(pattern, line)) return kind;
  }
  return line_kind::other;
}

/// Whether it is a numbered line of source, as GCC and clang echo them.
[[nodiscard]] inline bool is_echo(std::string_view line) {
  const std::size_t bar = line.find_first_not_of(" +0123456789");
  return bar != 0 && bar != std::string_view::npos && line[bar] == '|';
}

/// What nvcc's front end prints below a line of source.
[[nodiscard]] inline bool is_caret(std::string_view line) {
  return support::contains(line, "^") && line.find_first_not_of(" \t^~") == std::string_view::npos;
}

/// "ptxas /tmp/x.ptx, line 23; error   : text" becomes "ptxas: error: text", since that file is not the user's.
[[nodiscard]] inline std::string with_plain_origin(std::string_view line) {
  const std::size_t colon = line.find(" : ");
  if (!support::starts_with(line, "ptxas ") || colon == std::string_view::npos) return std::string(line);
  const std::string_view origin = support::trim(line.substr(0, colon));
  return "ptxas: " + std::string(origin.substr(origin.rfind(' ') + 1)) + ": " + std::string(line.substr(colon + 3));
}

[[nodiscard]] inline diagnostics read_diagnostics(std::string_view output) {
  diagnostics result;
  const std::vector<std::string_view> lines = support::lines(output);
  bool within_warning = false;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const bool is_source =
        is_echo(lines[at]) || is_caret(lines[at]) || (at + 1 < lines.size() && is_caret(lines[at + 1]));
    const std::string line = with_plain_origin(support::trim_end(lines[at]));
    switch (is_source || line.empty() ? line_kind::noise : kind_of(line)) {
      case line_kind::noise: continue;
      case line_kind::other: break;
      case line_kind::warning: within_warning = true; break;
      case line_kind::error:
        within_warning = false;
        result.has_source_error = true;
        result.text_without_errors.append(line, 0, line.find_first_of("(:")).push_back('\n');
        break;
      case line_kind::missing_file: result.other_cause = "an include is missing"; break;
      case line_kind::bad_flag: result.other_cause = "a flag is wrong"; break;
      case line_kind::crash: result.other_cause = "the compiler crashed"; break;
      case line_kind::unknown_target: result.unknown_target = line; break;
      case line_kind::missing_toolkit: result.missing_toolkit = line; break;
    }
    result.text.append(line).push_back('\n');
    if (within_warning) result.text_without_errors.append(line).push_back('\n');
  }
  return result;
}

}  // namespace ktest::detail::codegen::sources
