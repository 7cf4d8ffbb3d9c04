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
  return cut_short(text);
}

[[nodiscard]] inline ptx::source_map& source_map_of(const function& callee) {
  const linked_module& home = *callee.self->home;
  if (!home.lines) home.lines = std::make_shared<ptx::source_map>(home.parsed);
  return *home.lines;
}

/// Adds the next outer call, with the functions that were inlined into it.
inline void add_call(backtrace& trace, const function& callee, const instruction& at) {
  if (trace.calls++ == 0) {
    trace.statement = statement_text(callee, at);
    trace.statement_index = at.statement;
  }
  const stack_entry own{std::string(callee.self->name), "", 0, false, callee.is_kernel()};
  ptx::source_map& map = source_map_of(callee);
  const auto lines = map.lines_of(map.place_of(callee.source(), at.statement));
  if (lines.empty()) trace.entries.push_back(own);
  for (const ptx::source_line& each : lines) {
    const bool is_inlined = &each != &lines.back() && !(&each + 1)->is_alternative;
    const bool is_own = each.inlined_function.empty();
    trace.entries.push_back({is_own ? own.function : each.inlined_function, each.file, each.line, is_inlined,
                             is_own && own.is_kernel, each.is_uncertain, each.is_alternative});
  }
}

thread_action action_of(const warp_state& warp, int lane, const call_frame& frame, const instruction& at) {
  const auto alone = lock_if_parallel(*warp.grid);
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

void site_table::find_source_sites() {
  for (const call_chain& chain : calls_) {
    if (chain.first < source_sites_.size()) continue;
    source_sites_.resize(chain.first);
    std::unordered_map<std::uint64_t, std::uint32_t> firsts;  // by their place in the source
    ptx::source_map& map = source_map_of(*chain.callee);
    for (const instruction& each : chain.callee->decoded->instructions) {
      const auto own = static_cast<site_number>(source_sites_.size());
      const std::uint32_t place = map.place_of(chain.callee->source(), each.statement);
      source_sites_.push_back(place == 0 ? own : firsts.emplace(place, own).first->second);
    }
  }
}

bool site_table::is_in_loop(site_number number) const {
  for (std::size_t index = calls_.size(); number != 0 && index-- > 0;) {
    const call_chain& chain = calls_[index];
    if (chain.first > number) continue;
    const std::vector<instruction>& all = chain.callee->decoded->instructions;
    for (std::size_t later = number - chain.first; later < all.size(); ++later) {
      if (all[later].control == control_flow::branch && all[later].immediate <= number - chain.first) return true;
    }
    number = chain.called_at;
  }
  return false;
}

memory_place place_of(const warp_state& warp, const access_batch& batch, int lane) {
  const access_target own = batch.target_of(lane);
  if (own.home == nullptr) {
    const shared_variable& variable = warp.grid->shared_variables[own.variable];
    return {own.address, name_of(*warp.grid, variable, owner_of(warp, own).cluster_rank),
            static_cast<std::int64_t>(own.offset), variable.size};
  }
  const allocation& home = *own.home;
  return {own.address,        home.name,           static_cast<std::int64_t>(own.address - home.usable.address),
          home.usable.size,   address_error::none, 0,
          home.element_bytes, home.row_bytes,      home.pitch};
}

std::string name_of(const grid_state& grid, const shared_variable& variable, std::uint32_t cluster_rank) {
  const std::string owner =
      has_distributed_memory(grid) ? " in rank " + std::to_string(cluster_rank) + " of the cluster" : "";
  if (variable.declared != nullptr) return "the shared variable " + source_name(variable.declared->name) + owner;
  return (&variable == grid.shared_variables.data() ? "the reserved shared memory" : "the dynamic shared memory") +
         owner;
}

}  // namespace ktest::detail::sim::model
