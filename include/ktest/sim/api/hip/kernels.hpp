// A kernel's attributes and occupancy, by the registers and the LDS that its real machine code takes.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include <ktest/binary/amd/occupancy.hpp>
#include <ktest/sim/api/hip/modules.hpp>

namespace ktest::detail::sim::api::hip {

[[nodiscard]] inline const amd_kernel& facts_of(call& now, const void* function) {
  const std::shared_ptr<loaded_kernel> loaded = kernel_at(now, function);
  return static_cast<bundle_source&>(loaded->source()).facts_of(loaded->code(), now.model());
}

inline void get_kernel_attributes(call& now, hipFuncAttributes* result, const void* function) {
  const amd_kernel& facts = facts_of(now, function);
  given(result) = {};
  result->sharedSizeBytes = facts.lds_bytes;
  result->localSizeBytes = facts.scratch_bytes;
  result->constSizeBytes = kernel_at(now, function)->code().constant_bytes;
  result->maxThreadsPerBlock = static_cast<int>(facts.max_group_size);
  result->numRegs = static_cast<int>(facts.vgprs);
  result->maxDynamicSharedSizeBytes = static_cast<int>(now.model().shared_bytes - facts.lds_bytes);
  result->binaryVersion = result->ptxVersion =
      static_cast<int>(now.model().architecture / 0x1000 * 100 + now.model().architecture / 0x100 % 16 * 10 +
                       now.model().architecture / 0x10 % 16);
}

/// A kernel may use all of the LDS without asking, and there is no cache to configure.
inline void accept_kernel_hint(call& now, const void* function) { static_cast<void>(kernel_at(now, function)); }

inline void get_occupancy(call& now, int* blocks, const void* function, int threads, std::size_t dynamic_bytes) {
  require(threads > 0);
  const amd_kernel& facts = facts_of(now, function);
  const binary::amd::compute_unit* const unit = binary::amd::find_compute_unit(now.model().architecture);
  given(blocks) = kernel_at(now, function)->occupancy(threads, dynamic_bytes);
  if (unit == nullptr) return;
  const auto size = static_cast<std::uint64_t>(threads);
  const std::uint64_t slots = (unit->is_rdna() && !facts.spans_two_units ? 2 : 4) * unit->waves;
  const auto waves = static_cast<std::uint64_t>(
      std::lround(binary::amd::amd_occupancy(*unit, facts, size, dynamic_bytes) * static_cast<double>(slots)));
  *blocks = std::min(*blocks, static_cast<int>(waves / ((size + facts.wave_size - 1) / facts.wave_size)));
}

/// The largest block size that keeps the most threads resident, and the grid that then fills the device.
inline void get_best_block_size(call& now, int* grid, int* block, const void* function, std::size_t dynamic_bytes,
                                int limit) {
  require(grid != nullptr && block != nullptr);
  const amd_kernel& facts = facts_of(now, function);
  const int step = static_cast<int>(facts.wave_size);
  const int most = std::min(static_cast<int>(facts.max_group_size), limit > 0 ? limit : INT_MAX);
  *grid = *block = 0;
  for (int threads = most, best = 0; threads > 0; threads = (threads - 1) / step * step) {
    int blocks = 0;
    get_occupancy(now, &blocks, function, threads, dynamic_bytes);
    if (blocks * threads <= best) continue;
    best = blocks * threads;
    *grid = blocks * now.model().multiprocessors;
    *block = threads;
  }
}

}  // namespace ktest::detail::sim::api::hip
