// Implements the table through which a ktest program controls the simulator. core/simulator.hpp describes it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <ktest/core/simulator.hpp>
#include <ktest/sim/device/call.hpp>
#include <ktest/sim/device/coverage.hpp>
#include <ktest/sim/device/leaks.hpp>
#include <ktest/sim/tools/edges/tool.hpp>

namespace ktest::detail::sim::device {

/// The process, locked for as long as this lives.
class locked_process {
 public:
  process* operator->() const { return &process::instance(); }

  /// The live allocation that holds all of these bytes, or null.
  [[nodiscard]] allocation* find(const void* first, std::size_t bytes) const {
    allocation* const found = (*this)->device ? (*this)->device->memory.find(first) : nullptr;
    return found != nullptr && found->whole.holds(number_of(first), bytes) ? found : nullptr;
  }

 private:
  std::lock_guard<fair_mutex> held_{process::instance().lock};
};

inline void report_leaks() {
  if (calls_are_forbidden) return;
  call now("", default_stream::legacy);
  process& host = now.host();
  if (!host.device || !host.configured().engine.wanted.leak || host.device->queue.failure.code != error::none) return;
  host.findings.collect(find_leaks(*host.device, host.findings.lines, host.leak_check_began));
}

/// For a program's end: finds the host's writes that raced with work which it never waited for.
inline void check_host_at_exit() {
  if (calls_are_forbidden || exit_state::instance().process_with_device != ::getpid()) return;
  call now("", default_stream::legacy);
  if (now.host().device) now.host().device->queue.races.check_host(true);
}

struct control_functions {
  static void begin_leak_check() { locked_process()->leak_check_began = new_handle(); }

  static void rename(const void* inside, const char* name) {
    const locked_process host;
    if (allocation* const found = host.find(inside, 0)) found->name = name;
  }

  static const char* set(const char* name, const char* value) {
    static std::string& message = *new std::string;
    const locked_process host;
    try {
      host->change_setting(name, value);
      return nullptr;
    } catch (const wrong_setting& mistake) {
      return (message = mistake.what()).c_str();
    }
  }

  static void report_to(reporter::receiver* receive, void* context) {
    const std::lock_guard<std::recursive_mutex> no_delivery(process::instance().findings.delivery);
    locked_process()->findings.report_to(receive, context);
  }

  static void confine(const void* first, std::size_t bytes, const char* name) {
    const locked_process host;
    allocation* const found = host.find(first, bytes);
    if (found == nullptr) return;
    found->usable = {number_of(first), bytes, found->whole.at(number_of(first))};
    found->name = name;
    note_undefined(host->device->state, *found);
  }

  static void exempt(const void* inside) {
    const locked_process host;
    if (allocation* const found = host.find(inside, 0)) note_exempt(host->device->state, *found);
  }

  static core::simulator_schedules take_over() {
    exit_state::instance().runner_repeats = exit_state::instance().runner_reports = true;
    const locked_process host;
    return {host->configured().engine.seed, host->configured().schedules};
  }

  static void select_seed(std::uint64_t seed) { locked_process()->select_seed(seed); }

  static bool list_unwritten(const void* first, std::size_t bytes, void (*receive)(std::size_t, std::size_t, void*),
                             void* context) {
    const locked_process host;
    allocation* const found = host.find(first, bytes);
    if (found == nullptr || host_can_reach(found->kind) || found->is_exempt) return false;
    if (!host->device->state.asked.wanted.uninit) return false;
    for (const region& run : find_unwritten(host->device->state, *found, number_of(first), bytes)) {
      receive(run.address - number_of(first), run.size, context);
    }
    return true;
  }

  static const char* disabled_check(std::size_t index) { return locked_process()->configured().disabled_check(index); }

  static core::simulator_suppression suppression_at(std::size_t index) {
    const locked_process host;
    const std::vector<suppression>& all = *host->configured().suppressions;
    if (index >= all.size()) return {};
    return {all[index].text.c_str(), all[index].hidden};
  }

  static std::uint64_t failed_allocations() { return locked_process()->failed_allocations(); }

  static const char* faulted_kernel() {
    const locked_process host;
    const bool has_one = host->device && !host->device->queue.failure.kernel_name.empty();
    return has_one ? host->device->queue.failure.kernel_name.c_str() : nullptr;
  }

  static void set_element_bytes(const void* inside, std::size_t bytes) {
    const locked_process host;
    if (allocation* const found = host.find(inside, 0)) found->element_bytes = bytes;
  }

  static void number_launches_from(std::uint64_t first) { locked_process()->number_launches_from(first); }

  static void describe_running(void (*receive)(const char*, const char*, void*), void* context) {
    ++pause_requests;  // a running kernel holds the lock
    const locked_process host;
    --pause_requests;
    if (!host->device) return;
    for (const finding& each : host->device->queue.describe_running()) {
      const tools::report::message text = tools::report::word(each);
      receive(text.heading.c_str(), text.detail.c_str(), context);
    }
  }

  static void set_rows(const void* inside, std::size_t row_bytes, std::size_t pitch) {
    const locked_process host;
    allocation* const found = host.find(inside, 0);
    if (found == nullptr || row_bytes == 0) return;
    found->row_bytes = row_bytes;
    found->pitch = pitch;
  }

  static bool fill(void* first, std::size_t bytes, const void* pattern, std::size_t pattern_bytes) {
    const locked_process host;
    allocation* const found = host.find(first, bytes);
    if (found == nullptr || found->kind != memory_kind::device || bytes < memory::least_mapped_bytes) return false;
    note_defined(host->device->state, *found);
    return memory::fill_lazily(found->whole.at(number_of(first)), bytes,
                               {static_cast<const char*>(pattern), pattern_bytes});
  }

  static void set_options(const core::simulator_options& wanted) { locked_process()->set_options(wanted); }

  /// The text lasts until the next call of this function.
  static const char* kept(const std::string& text) {
    static std::string& latest = *new std::string;
    return (latest = text).c_str();
  }

  static const char* take_partial_launches() {
    const locked_process host;
    return kept(host->device ? std::exchange(tools::left_out_blocks(host->device->state).notes, "") : "");
  }

  static bool has_left_out(const void* inside) {
    const locked_process host;
    const allocation* const found = host.find(inside, 0);
    return found != nullptr && tools::left_out_blocks(host->device->state).is_partial(*found);
  }

  static bool has_read_left_out() { return tools::edges::this_test.host_has_read; }

  static void exempt_copy(const void* to) {
    const locked_process host;
    tools::edges::this_test.exempt_target = to;
  }

  static bool forget_left_out() {
    const locked_process host;
    tools::edges::this_test.host_has_read = false;
    if (!host->device) return false;
    tools::edges::tool& state = tools::left_out_blocks(host->device->state);
    state.forget_freed(host->device->state.memory);
    return !state.partial.empty();
  }

  static const char* take_access_counts() {
    const locked_process host;
    return kept(host->device ? tools::take_access_counts(host->device->state) : "");
  }

  static const char* start_coverage() {
    const locked_process host;
    const std::string error = begin_coverage(process::instance());
    return error.empty() ? nullptr : kept(error);
  }

  static const char* write_coverage() {
    const locked_process host;
    const std::string error = tools::coverage::write_file(false);
    return error.empty() ? nullptr : kept(error);
  }
};

inline constexpr core::simulator control_table{
    core::simulator::current_version,
    control_functions::set,
    control_functions::report_to,
    control_functions::confine,
    control_functions::exempt,
    control_functions::take_over,
    control_functions::select_seed,
    control_functions::list_unwritten,
    control_functions::disabled_check,
    control_functions::suppression_at,
    control_functions::failed_allocations,
    control_functions::faulted_kernel,
    control_functions::begin_leak_check,
    report_leaks,
    control_functions::rename,
    control_functions::set_element_bytes,
    control_functions::number_launches_from,
    control_functions::describe_running,
    control_functions::set_rows,
    control_functions::fill,
    control_functions::set_options,
    control_functions::take_partial_launches,
    control_functions::take_access_counts,
    control_functions::start_coverage,
    control_functions::write_coverage,
    control_functions::has_left_out,
    control_functions::has_read_left_out,
    control_functions::exempt_copy,
    control_functions::forget_left_out,
};

}  // namespace ktest::detail::sim::device
