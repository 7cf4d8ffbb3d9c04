// Choosing and resetting the device, and its flags and limits.
#pragma once

#include <cstddef>
#include <cstring>

#include <ktest/sim/api/cudart/errors.hpp>
#include <ktest/sim/device/control_table.hpp>
#include <ktest/sim/device/ordering.hpp>

namespace ktest::detail::sim::api::cudart {

/// These tune features that are not simulated, so they are only kept for the program to read back.
struct device_hints {
  std::size_t printf_bytes = mib;
  std::size_t synchronization_depth = 2;
  std::size_t pending_launches = 2048;
  std::size_t fetch_bytes = 64;
  std::size_t persisting_bytes = 0;
  cudaFuncCache cache_preference = cudaFuncCachePreferNone;
};

inline unsigned device_flags = 0;  // guarded by the process's lock

inline void choose_device(call& now, int* ordinal, const cudaDeviceProp* wanted) {
  require(wanted != nullptr);
  get_device(now, ordinal);
}

inline void set_valid_devices(call&, int* ordinals, int count) {
  require(count == 0 || (count == 1 && ordinals != nullptr));
  if (count == 1) require_device(*ordinals);
}

inline void set_device_flags(call& now, unsigned flags) {
  require_only(flags, cudaDeviceMask);
  const unsigned schedule = flags & cudaDeviceScheduleMask;
  require((schedule & (schedule - 1)) == 0);
  constexpr unsigned sync_memops = 0x80;  // the first releases of CUDA 12 have no name for cudaDeviceSyncMemops
  now.host().synchronous_calls_always_wait = (flags & sync_memops) != 0;
  device_flags = flags;
}

inline void get_device_flags(call& now, unsigned* flags) {
  static_cast<void>(now.host());
  given(flags) = device_flags | cudaDeviceMapHost;
}

inline void initialize_device(call& now, int ordinal, unsigned wanted_flags, unsigned flags) {
  set_device(now, ordinal);
  require_only(flags, cudaInitDeviceFlagsAreValid);
  if (flags != 0) set_device_flags(now, wanted_flags);
}

inline void reset_device(call& now) {
  now.reset_device();
  last_error = cudaSuccess;
}

[[nodiscard]] inline std::size_t& limit_in(context& current, cudaLimit limit) {
  auto& hints = current.front_end.as<device_hints>();
  switch (limit) {
    case cudaLimitStackSize: return current.state.stack_limit;
    case cudaLimitMallocHeapSize: return current.state.heap_limit;
    case cudaLimitPrintfFifoSize: return hints.printf_bytes;
    case cudaLimitDevRuntimeSyncDepth:
      require(current.model.architecture < 90, cudaErrorUnsupportedLimit);
      return hints.synchronization_depth;
    case cudaLimitDevRuntimePendingLaunchCount: return hints.pending_launches;
    case cudaLimitMaxL2FetchGranularity: return hints.fetch_bytes;
    case cudaLimitPersistingL2CacheSize: return hints.persisting_bytes;
    default: throw cuda_error(cudaErrorUnsupportedLimit);
  }
}

inline void get_limit(call& now, std::size_t* value, cudaLimit limit) { given(value) = limit_in(now.device(), limit); }

inline void set_limit(call& now, cudaLimit limit, std::size_t value) {
  constexpr std::size_t max_stack_bytes = 512 * kib;
  constexpr std::size_t max_fetch_bytes = 128;
  constexpr std::size_t max_depth = 24;
  std::size_t& stored = limit_in(now.device(), limit);
  require(limit != cudaLimitStackSize || value <= max_stack_bytes);
  require(limit != cudaLimitMaxL2FetchGranularity || value <= max_fetch_bytes);
  require(limit != cudaLimitDevRuntimeSyncDepth || value <= max_depth);
  require(limit != cudaLimitMallocHeapSize || !now.device().has_used_heap);
  require(limit != cudaLimitPrintfFifoSize || !now.device().has_used_printf);
  require(value <= now.model().memory_bytes, cudaErrorMemoryAllocation);
  stored = value;
}

inline void require_cache_preference(cudaFuncCache preference) {
  require(static_cast<unsigned>(preference) <= cudaFuncCachePreferEqual);
}

inline void set_cache_preference(call& now, cudaFuncCache preference) {
  require_cache_preference(preference);
  now.device().front_end.as<device_hints>().cache_preference = preference;
}

inline void get_cache_preference(call& now, cudaFuncCache* result) {
  given(result) = now.device().front_end.as<device_hints>().cache_preference;
}

/// All these devices have banks of four bytes, whatever is asked.
inline void set_bank_size(call&, cudaSharedMemConfig size) {
  require(static_cast<unsigned>(size) <= cudaSharedMemBankSizeEightByte);
}

inline void get_bank_size(call&, cudaSharedMemConfig* size) { given(size) = cudaSharedMemBankSizeFourByte; }

inline void enable_peer(call&) { throw cuda_error(cudaErrorInvalidDevice); }

inline void disable_peer(call&, int peer) {
  require_device(peer);
  throw cuda_error(cudaErrorPeerAccessNotEnabled);
}

inline void get_export_table(call&, const void** result, const cudaUUID_t* id) {
  if (std::memcmp(given(id).bytes, core::simulator::id, sizeof id->bytes) != 0) {
    throw unsupported_feature("a private table of NVIDIA's driver, which libraries such as cuBLAS need");
  }
  given(result) = &control_table;
}

inline void get_version(call&, int* version) { given(version) = CUDART_VERSION; }

}  // namespace ktest::detail::sim::api::cudart
