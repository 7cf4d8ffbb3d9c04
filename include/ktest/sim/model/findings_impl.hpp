// Defines the functions of grid.hpp and sites.hpp that collect the facts of a finding. They run rarely.
#pragma once

#include <algorithm>
#include <cstdarg>
#include <cstddef>
#include <cstdlib>
#include <memory>
#include <new>
#include <string>
#include <vector>

#include <ktest/ptx/source_lines.hpp>
#include <ktest/sim/model/sites.hpp>
#include <ktest/sim/model/source_name.hpp>

namespace ktest::detail::sim::model {

std::string to_text(const index3& index) {
  return std::to_string(index[0]) + "," + std::to_string(index[1]) + "," + std::to_string(index[2]);
}

void stop_kernel(int lane, fault_kind error) { throw lane_fault{{error}, lane}; }

void stop_with(int lane, fault_kind error, finding_kind kind, const char* format, ...) {
  char* formatted = nullptr;
  std::va_list arguments;
  va_start(arguments, format);
  const int length = ::vasprintf(&formatted, format, arguments);
  va_end(arguments);
  if (length < 0) throw std::bad_alloc();
  const std::string text = formatted;
  std::free(formatted);
  const std::size_t end = text.find('\n');
  throw lane_fault{{error, finding{kind, text.substr(0, end), end == std::string::npos ? "" : text.substr(end + 1)}},
                   lane};
}

/// With each run of white space as one space.
[[nodiscard]] inline std::string statement_text(const function& callee, const instruction& at) {
  if (at.statement >= callee.source().body.size()) return "}";
  std::string text;
  for (const char next : callee.source().body[at.statement].text) {
    const bool is_space = static_cast<unsigned char>(next) <= ' ';
    if (!is_space || text.back() != ' ') text += is_space ? ' ' : next;
  }
  return shortened(text);
}

/// Adds the next outer call, with the functions that were inlined into it.
inline void add_call(backtrace& trace, const function& callee, const instruction& at) {
  if (trace.calls++ == 0) {
    trace.statement = statement_text(callee, at);
    trace.statement_index = at.statement;
  }
  const stack_entry own{std::string(callee.self->name), "", 0, false, callee.is_kernel()};
  const auto lines = ptx::source_lines(callee.self->home->parsed, callee.source(), at.statement);
  if (lines.empty()) trace.entries.push_back(own);
  for (const ptx::source_line& each : lines) {
    trace.entries.push_back(each.inlined_function.empty() ? own : stack_entry{each.inlined_function});
    trace.entries.back().file = each.file;
    trace.entries.back().line = each.line;
    trace.entries.back().is_inlined = &each != &lines.back();
  }
}

thread_action action_of(const warp_state& warp, int lane, const call_frame& frame, const instruction& at) {
  thread_action result{warp.block->id, thread_index(*warp.grid, warp.index, lane)};
  std::vector<const instruction*> listed;
  const instruction* next = &at;
  for (const call_frame* in = &frame; in != nullptr; next = in->call, in = in->caller) {
    if (result.where.calls >= backtrace::complete_calls && std::count(listed.begin(), listed.end(), next) != 0) {
      ++result.where.calls;
      continue;
    }
    add_call(result.where, *in->callee, *next);
    listed.push_back(next);
  }
  return result;
}

site_table& site_table::of(const kernel& entry) {
  if (!entry.entry->sites) entry.entry->sites = std::make_shared<site_table>();
  return *entry.entry->sites;
}

backtrace site_table::backtrace_of(site_number number) const {
  backtrace trace;
  // A caller was numbered before its callee, so one pass from the end finds all of them.
  for (std::size_t index = calls_.size(); number != 0 && index-- > 0;) {
    const call_chain& chain = calls_[index];
    if (chain.first > number) continue;
    add_call(trace, *chain.callee, chain.callee->decoded->instructions[number - chain.first]);
    number = chain.called_at;
  }
  return trace;
}

std::string name_of(const shared_variable& variable) {
  if (variable.declared != nullptr) return "the shared variable " + source_name(variable.declared->name);
  return variable.address == dynamic_shared_address ? "the dynamic shared memory" : "the reserved shared memory";
}

}  // namespace ktest::detail::sim::model
