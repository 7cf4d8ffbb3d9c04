// Which source lines stand for a finding: those that tell it from other findings, and those that its heading names.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/sim/tools/report/wording.hpp>
#include <ktest/support/glob.hpp>

namespace ktest::detail::sim::tools::report {

/// The pattern may leave out the leading folders.
[[nodiscard]] inline bool is_path_named(const std::string& pattern, std::string_view path) {
  return support::glob_matches(pattern, path) || support::glob_matches("*/" + pattern, path);
}

/// Whether the file is a header of the system, of the toolkit or of ktest.
[[nodiscard]] inline bool is_system_header(std::string_view file) {
  for (const std::string_view each :
       {"/usr/include/*", "*/bin/../*", "*/cuda/include/*", "*/cuda-1?.?/include/*", "*/targets/*-linux/include/*",
        "*/include/cccl/*", "*/include/hip/*", "*/lib/clang/*/include/*", "*include/ktest/*"}) {
    if (support::glob_matches(each, file)) return true;
  }
  return false;
}

/// Whether it is such a header, one of a well-known library, or one of a library that the user has named.
[[nodiscard]] inline bool is_library_header(std::string_view file, const library_patterns& named = {}) {
  if (is_system_header(file)) return true;
  for (const std::string_view each :
       {"*include/cutlass/*", "*include/cute/*", "*include/rocprim/*", "*include/hipcub/*"}) {
    if (support::glob_matches(each, file)) return true;
  }
  for (const std::string& each : named) {
    if (is_path_named(each, file) || is_path_named(each + (each.back() == '/' ? "*" : "/*"), file)) return true;
  }
  return false;
}

/// Entries of one backtrace, the innermost first.
using entry_list = std::vector<const stack_entry*>;

[[nodiscard]] inline bool is_same_line(const stack_entry* one, const stack_entry* other) {
  return one->line == other->line && one->file == other->file;
}

/// Each line that the user wrote, once. If there is none, the innermost line; and nothing without line information.
[[nodiscard]] inline entry_list users_lines(const backtrace& trace, const library_patterns& libraries) {
  entry_list lines;
  const stack_entry* innermost = nullptr;
  for (const stack_entry& each : trace.entries) {
    if (each.file.empty()) continue;
    if (innermost == nullptr) innermost = &each;
    bool is_wanted = !is_library_header(each.file, libraries);
    for (const stack_entry* const earlier : lines) is_wanted &= !is_same_line(earlier, &each);
    if (is_wanted) lines.push_back(&each);
  }
  if (lines.empty() && innermost != nullptr) lines.push_back(innermost);
  return lines;
}

[[nodiscard]] inline std::string line_text(const stack_entry& entry) {
  return entry.file.substr(entry.file.rfind('/') + 1) + ":" + std::to_string(entry.line);
}

/// "sum.cu:7", or "sum.cu:7 or sum.cu:9" if the line information does not say which.
[[nodiscard]] inline std::string line_text(const stack_entry& chosen, const backtrace& trace) {
  if (!chosen.is_uncertain) return line_text(chosen);
  std::string text;
  for (const stack_entry& each : trace.entries) {
    if (each.is_uncertain && !each.is_inlined && (text + " ").find(line_text(each) + " ") == std::string::npos)
      text += (text.empty() ? "" : " or ") + line_text(each);
  }
  return text;
}

[[nodiscard]] inline std::string both_places(const std::string& one, const std::string& other) {
  if (one == other || other.empty()) return one;
  return one.empty() ? other : one + " and " + other;
}

struct source_places {
  std::string identity;  // the same whichever of two accesses came first, and in every instance of a template
  std::string heading;   // "sum.cu:7 and sum.cu:9"
  std::string caller;    // the outermost line, for two findings that would otherwise have the same heading
};

/// Two accesses are a bug of the innermost function that leads to both. So the callers that they share are ignored, and
/// the heading has the lines in that function. For a single place it has the innermost line that the user wrote.
[[nodiscard]] inline source_places places_of(const std::vector<thread_action>& accesses,
                                             const library_patterns& libraries) {
  const backtrace* const traces[] = {&accesses.front().where, &accesses.back().where};
  entry_list lines[] = {users_lines(*traces[0], libraries), users_lines(*traces[1], libraries)};
  const bool are_same = std::equal(lines[0].begin(), lines[0].end(), lines[1].begin(), lines[1].end(), is_same_line);
  while (!are_same && lines[0].size() > 1 && lines[1].size() > 1 && is_same_line(lines[0].back(), lines[1].back())) {
    for (entry_list& each : lines) each.pop_back();
  }

  source_places sides[2];
  for (std::size_t side = 0; side < 2; ++side) {
    const backtrace& trace = *traces[side];
    if (lines[side].empty()) {
      if (!trace.statement.empty())  // the host has no PTX
        sides[side].heading = "PTX statement " + std::to_string(trace.statement_index);
      sides[side].identity = (trace.entries.empty() ? "" : trace.entries.front().function) + sides[side].heading;
      continue;
    }
    for (const stack_entry* const each : lines[side])
      sides[side].identity += each->file + ":" + std::to_string(each->line) + " ";
    sides[side].heading = line_text(are_same ? *lines[side].front() : *lines[side].back(), trace);
    sides[side].caller = line_text(are_same ? *lines[side].back() : *lines[side].front(), trace);
  }
  const auto& [one, other] = sides;
  return {std::min(one.identity, other.identity) + "\n" + std::max(one.identity, other.identity),
          both_places(one.heading, other.heading), both_places(one.caller, other.caller)};
}

}  // namespace ktest::detail::sim::tools::report
