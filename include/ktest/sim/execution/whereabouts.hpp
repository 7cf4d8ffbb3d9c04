// Where a lane is, in words: its kernel, group and thread, its source lines and callers, and its PTX.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/binary/common/kernel_name.hpp>
#include <ktest/ptx/source_lines.hpp>
#include <ktest/sim/decoding/source_name.hpp>
#include <ktest/sim/execution/state.hpp>
#include <ktest/support/glob.hpp>

namespace ktest::detail::sim {

[[nodiscard]] inline std::string axes_text(std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  return std::to_string(x) + "," + std::to_string(y) + "," + std::to_string(z);
}

[[nodiscard]] inline std::string group_text(const group& of) { return axes_text(of.id[0], of.id[1], of.id[2]); }

[[nodiscard]] inline std::string thread_text(const warp& of, int lane) {
  const thread_ids& ids = of.grid->threads[of.index];
  return axes_text(ids.along[0][lane], ids.along[1][lane], ids.along[2][lane]);
}

[[nodiscard]] inline std::string function_text(const function& of) {
  return of.is_kernel() ? shortened(binary::reported_name(of.self->name)) : source_name(of.self->name);
}

/// On one line.
[[nodiscard]] inline std::string statement_text(const function& of, const instruction& at) {
  if (at.statement >= of.source().body.size()) return "}";
  std::string text;
  for (const char next : of.source().body[at.statement].text) {
    const bool is_space = static_cast<unsigned char>(next) <= ' ';
    if (!is_space || text.back() != ' ') text += is_space ? ' ' : next;
  }
  return shortened(text);
}

/// The toolkit's and ktest's, which stand between a user's line and the instruction.
[[nodiscard]] inline bool is_library_header(std::string_view file) {
  constexpr std::array<std::string_view, 7> folders{
      "/usr/include/*",   "*/bin/../*",      "*/cuda/include/*", "*/cuda-1?.?/include/*", "*/targets/*-linux/include/*",
      "*/include/cccl/*", "*include/ktest/*"};
  return std::any_of(folders.begin(), folders.end(),
                     [&](std::string_view each) { return support::glob_matches(each, file); });
}

/// A line for the instruction, and one for each call that led there, inlined or not.
[[nodiscard]] inline std::string backtrace_text(const frame& innermost, const instruction& instruction_there) {
  constexpr int most_calls = 12;
  std::string text = "PTX: " + statement_text(*innermost.callee, instruction_there) + "\n";
  const instruction* at = &instruction_there;
  bool has_lines = false;
  for (const frame* in = &innermost; in != nullptr; at = in->call, in = in->caller) {
    if (innermost.depth - in->depth == most_calls)
      return text + "and " + support::counted(static_cast<unsigned>(in->depth) + 1, "more caller") + "\n";
    const function& callee = *in->callee;
    const auto lines = ptx::source_lines(callee.self->home->parsed, callee.source(), at->statement);
    std::string_view how = in == &innermost ? "at " : "called at ";
    for (const ptx::source_line& each : lines) {
      const std::string name =
          each.inlined_function.empty() ? function_text(callee) : source_name(each.inlined_function);
      // The kernel around a device test's body is ktest's.
      if (&each != &lines.front() && name == "the test's body" && is_library_header(each.file)) continue;
      text.append(how).append(each.file + ":" + std::to_string(each.line) + ", in " + name + "\n");
      how = "inlined at ";
    }
    if (lines.empty() && innermost.depth > 0)
      text += (in == &innermost ? "in " : "called in ") + function_text(callee) + "\n";
    has_lines |= !lines.empty();
  }
  return has_lines ? text : text + "(build with -lineinfo to see the source line)\n";
}

/// Its line is the innermost that the user wrote, so that not every atomicAdd is the same place.
[[nodiscard]] inline site site_of(const frame& innermost, const instruction& instruction_there) {
  site result{"", instruction_there.statement};
  const instruction* at = &instruction_there;
  for (const frame* in = &innermost; in != nullptr; at = in->call, in = in->caller) {
    const function& callee = *in->callee;
    for (const ptx::source_line& each : ptx::source_lines(callee.self->home->parsed, callee.source(), at->statement)) {
      if (!each.inlined_function.empty()) result.functions.push_back(each.inlined_function);
      if (!result.file.empty() && (!is_library_header(result.file) || is_library_header(each.file))) continue;
      result.file = each.file;
      result.line = each.line;
    }
    result.functions.emplace_back(callee.self->name);
  }
  return result;
}

inline void add_whereabouts(finding& found, const warp& of, int lane, const frame& in, const instruction& at) {
  found.summary += ", in " + function_text(*of.grid->entry.entry);
  found.detail +=
      "by group (" + group_text(*of.home) + "), thread (" + thread_text(of, lane) + ")\n" + backtrace_text(in, at);
}

}  // namespace ktest::detail::sim
