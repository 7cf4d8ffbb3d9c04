// How a thread records an assertion. No thread ever waits for another here.
#pragma once

#include <ktest/core/assertion_log.hpp>
#include <ktest/device/capture.hpp>
#include <ktest/device/indices.hpp>
#include <ktest/device/portability.hpp>

namespace ktest::detail::device {

/// One for each file, since an inline __device__ variable needs -rdc. The runner points them all at the same log.
static __device__ core::assertion_log* bound_log;

template <class T>
__device__ volatile T& uncached(T& object) {
  return object;
}

/// The text is volatile so that this stays a loop. As a memcpy it costs every caller 90 registers under -rdc.
__device__ inline void describe_site(core::log_record& record, const volatile char* site, bool required) {
  KTEST_DETAIL_DO_NOT_UNROLL
  for (unsigned i = 0; i + 1 < core::log_site_bytes; ++i) {
    const char next = site[i];
    if (next == '\0') break;
    record.site[i] = next;
  }
  record.required = required;
  __threadfence_system();
  uncached(record.complete) = 1;
}

/// The slot of this assertion, or core::log_sites if it gets none.
__device__ inline unsigned claim_slot(core::assertion_log& log, const char* site, bool required) {
  const auto key = reinterpret_cast<unsigned long long>(site);
  KTEST_DETAIL_DO_NOT_UNROLL
  for (unsigned slot = 0; slot < core::log_sites; ++slot) {
    // Once a thread was stopped, an assertion that begins to fail may only be missing that thread's work.
    const unsigned long long claim = uncached(log.header.stopped) != 0 ? 0 : key;
    const unsigned long long owner = atomicCAS(&log.counters[slot].site, 0ULL, claim);
    if (owner == key) return slot;
    if (owner != 0) continue;
    if (claim == 0) return core::log_sites;
    log.header.failed = 1;
    describe_site(log.header.records[slot], site, required);
    return slot;
  }
  log.header.overflowed = 1;
  return core::log_sites;
}

__device__ inline KTEST_DETAIL_APART void count_failure(core::assertion_log& log, unsigned slot,
                                                        unsigned long long thread) {
  core::log_counter& counter = log.counters[slot];
  atomicAdd(&counter.failures, 1ULL);
  atomicOr(&counter.lanes, 1ULL << lane());
  if (thread >= core::log_known_threads) {
    counter.beyond_known_threads = 1;
    return;
  }
  const unsigned bit = 1U << (thread % 32);
  if ((atomicOr(&log.seen_threads[slot][thread / 32], bit) & bit) == 0) atomicAdd(&counter.threads, 1U);
}

/// A place for this thread's values if no lower thread has failed, so that a report does not depend on the schedule.
__device__ inline KTEST_DETAIL_APART core::log_sample* claim_sample(core::assertion_log& log, unsigned slot,
                                                                    unsigned long long thread) {
  core::log_counter& counter = log.counters[slot];
  // Of the lanes that arrive together, only the lowest still finds its own rank there.
  if (atomicMax(&counter.lowest_rank, ~thread) >= ~thread || uncached(counter.lowest_rank) != ~thread) return nullptr;
  const unsigned index = atomicAdd(&counter.samples, 1U);
  return index < core::log_samples ? &log.header.records[slot].samples[index] : nullptr;
}

/// Counts a failure, and returns the sample for this thread's values, if there is one. It is not inlined, and
/// takes no values, so that an assertion adds few instructions and registers to the kernel around it.
[[maybe_unused]] static __device__ KTEST_DETAIL_OUT_OF_LINE core::log_sample* begin_failure(const char* site,
                                                                                            bool required) {
  // With no log, as on another device, this faults. A trap would satisfy a test that expects one.
  core::assertion_log& log = in_global_memory(bound_log);

  const unsigned slot = claim_slot(log, site, required);
  if (required) uncached(log.header.stopped) = 1;
  if (slot == core::log_sites) return nullptr;
  const auto thread = static_cast<unsigned long long>(global_rank());
  count_failure(log, slot, thread);
  core::log_sample* const sample = claim_sample(log, slot, thread);
  if (sample != nullptr) {
    sample->by = {thread, {blockIdx.x, blockIdx.y, blockIdx.z}, {threadIdx.x, threadIdx.y, threadIdx.z}};
  }
  return sample;
}

__device__ inline void note_criterion(core::log_sample& sample, core::relation compared) { sample.compared = compared; }
__device__ inline void note_criterion(core::log_sample& sample, core::tolerance allowed) { sample.allowed = allowed; }

template <class Left, class Criterion, class Right>
__device__ void record_failure(const char* site, bool required, const Left& left, Criterion criterion,
                               const Right& right) {
  if (core::log_sample* const sample = begin_failure(site, required)) {
    capture<plain<Left>>(left, sample->left);
    capture<plain<Right>>(right, sample->right);
    note_criterion(*sample, criterion);
    __threadfence_system();
    uncached(sample->complete) = 1;
  }
  __threadfence_system();
  if (required) stop_thread();
}

__device__ inline unsigned long long take_seed() {
  bound_log->header.used_seed = 1;
  return bound_log->header.seed;
}

__device__ inline unsigned poison_sizes() { return bound_log != nullptr ? bound_log->header.poison_sizes : 0; }

__device__ inline void record_execution() {
  if (bound_log != nullptr) bound_log->header.checked = 1;
}

}  // namespace ktest::detail::device
