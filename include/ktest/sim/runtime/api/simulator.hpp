// The table through which a ktest program steers the simulator.
#pragma once

#include <cstddef>
#include <cstring>
#include <mutex>
#include <string>

#include <ktest/core/simulator.hpp>
#include <ktest/sim/runtime/call.hpp>

namespace ktest::detail::sim::runtime {

inline const char* change_setting(const char* name, const char* value) {
  process& host = process::instance();
  const std::lock_guard<turnstile> held(host.lock);
  try {
    host.change_setting(name, value);
    return nullptr;
  } catch (const wrong_setting& error) {
    host.complaint = error.what();
    return host.complaint.c_str();
  }
}

inline void report_to(reporter::receiver* receive, void* context) {
  process& host = process::instance();
  const std::lock_guard<turnstile> held(host.lock);
  host.findings.report_to(receive, context);
}

inline void confine(const void* first, std::size_t bytes, const char* name) {
  process& host = process::instance();
  const std::lock_guard<turnstile> held(host.lock);
  allocation* const found = host.device ? host.device->memory.find(first) : nullptr;
  if (found == nullptr || !found->whole.holds(number_of(first), bytes)) return;
  found->usable = {number_of(first), bytes, found->whole.at(number_of(first))};
  found->name = name;
  host.device->memory.forget_content(*found);
}

inline void exempt(const void* inside) {
  process& host = process::instance();
  const std::lock_guard<turnstile> held(host.lock);
  allocation* const found = host.device ? host.device->memory.find(inside) : nullptr;
  if (found != nullptr) note_exempt(host.device->state, *found);
}

inline core::simulator_schedules take_over() {
  process& host = process::instance();
  const std::lock_guard<turnstile> held(host.lock);
  epilogue::instance().is_taken_over = true;
  return {host.configured().asked.seed, host.configured().schedules};
}

inline void select_seed(std::uint64_t seed) {
  process& host = process::instance();
  const std::lock_guard<turnstile> held(host.lock);
  host.select_seed(seed);
}

inline bool list_unwritten(const void* first, std::size_t bytes, void (*receive)(std::size_t, std::size_t, void*),
                           void* context) {
  process& host = process::instance();
  const std::lock_guard<turnstile> held(host.lock);
  allocation* const found = host.device ? host.device->memory.find(first) : nullptr;
  if (found == nullptr || !found->whole.holds(number_of(first), bytes)) return false;
  if (host_can_reach(found->kind) || found->is_exempt || !host.device->state.asked.wanted.uninit) return false;
  for (const region& run : find_unwritten(host.device->state, *found, number_of(first), bytes)) {
    receive(run.address - number_of(first), run.size, context);
  }
  return true;
}

inline const char* disabled_check(std::size_t index) {
  process& host = process::instance();
  const std::lock_guard<turnstile> held(host.lock);
  const std::vector<const char*> names = disabled_checks(host.configured().asked.wanted);
  return index < names.size() ? names[index] : nullptr;
}

inline core::simulator_suppression suppression_at(std::size_t index) {
  process& host = process::instance();
  const std::lock_guard<turnstile> held(host.lock);
  const std::vector<suppression>& all = *host.configured().suppressions;
  if (index >= all.size()) return {};
  return {all[index].text.c_str(), all[index].hidden};
}

inline std::size_t heap_bytes_in_use() {
  process& host = process::instance();
  const std::lock_guard<turnstile> held(host.lock);
  return host.device ? host.device->state.memory.used_bytes(memory_kind::heap) : 0;
}

inline constexpr core::simulator simulator_table{core::simulator::current_version,
                                                 change_setting,
                                                 report_to,
                                                 confine,
                                                 exempt,
                                                 take_over,
                                                 select_seed,
                                                 list_unwritten,
                                                 disabled_check,
                                                 suppression_at,
                                                 heap_bytes_in_use};

inline void get_export_table(call&, const void** result, const cudaUUID_t* id) {
  if (std::memcmp(given(id).bytes, core::simulator::id, sizeof id->bytes) != 0) {
    throw unsupported_use("a private table of NVIDIA's driver, which libraries such as cuBLAS need");
  }
  given(result) = &simulator_table;
}

}  // namespace ktest::detail::sim::runtime
