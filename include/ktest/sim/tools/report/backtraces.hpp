// A thread and its backtrace, in words.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include <ktest/sim/model/source_name.hpp>
#include <ktest/sim/tools/report/source_places.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::tools::report {

[[nodiscard]] inline std::string kernel_text(const std::string& mangled) {
  return shortened(binary::reported_name(mangled));
}

[[nodiscard]] inline std::string thread_text(const thread_action& done) {
  return "group (" + to_text(done.block) + "), thread (" + to_text(done.thread) + ")\n";
}

/// A line for the instruction, and one for each call that led there, inlined or not.
[[nodiscard]] inline std::string backtrace_text(const backtrace& trace) {
  std::string text = "PTX: " + trace.statement + "\n";
  bool has_lines = false;
  bool follows_inlined = false;
  int calls = 0;
  for (const stack_entry& each : trace.entries) {
    calls -= each.is_alternative ? 1 : 0;
    if (calls == backtrace::complete_calls) break;
    const std::string name = each.is_kernel ? kernel_text(each.function) : source_name(each.function);
    // The kernel that wraps a device test's body is ktest's own.
    const bool is_wrapper = follows_inlined && name == "the test's body" && is_library_header(each.file);
    if (!each.file.empty() && !is_wrapper) {
      text += each.is_alternative ? "or inlined at "
              : follows_inlined   ? "inlined at "
              : calls == 0        ? "at "
                                  : "called at ";
      text += each.file + ":" + std::to_string(each.line) + ", in " + name + "\n";
    }
    if (each.file.empty() && trace.calls > 1) text += (calls == 0 ? "in " : "called in ") + name + "\n";
    has_lines |= !each.file.empty();
    follows_inlined = each.is_inlined;
    calls += each.is_inlined ? 0 : 1;
  }
  if (calls < trace.calls)
    return text + "and " + support::counted(static_cast<unsigned>(trace.calls - calls), "more caller") + "\n";
  return has_lines ? text : text + "(build with " + line_flag + " to see the source line)\n";
}

[[nodiscard]] inline std::string indented(const backtrace& trace) {
  return support::indent(backtrace_text(trace), "  ");
}

}  // namespace ktest::detail::sim::tools::report
