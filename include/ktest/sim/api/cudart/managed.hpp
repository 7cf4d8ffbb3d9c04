// Prefetches and advice for managed memory. It never migrates, so these calls only check their arguments.
#pragma once

#include <cstddef>

#include <ktest/sim/api/common/streams.hpp>
#include <ktest/sim/api/cudart/devices.hpp>

namespace ktest::detail::sim::api::cudart {

inline void require_managed(call& now, const void* first, std::size_t bytes) {
  const allocation& found = given(now.device().memory.find(first));
  require(found.kind == memory_kind::managed && bytes != 0 && found.whole.holds(number_of(first), bytes));
}

/// The kinds of cudaMemLocation that came with CUDA 12.2.
enum : int { in_host_memory = 2, on_numa_node = 3, on_nearest_node = 4 };

inline void require_location(cudaMemLocation location) {
  const int type = location.type;
  require(type >= cudaMemLocationTypeDevice && type <= on_nearest_node && (type != on_numa_node || location.id >= 0));
  if (location.type == cudaMemLocationTypeDevice) require_device(location.id);
}

/// Managed memory can be moved only to the host, or to a device that shares it with the host.
inline void require_processor(call& now, int ordinal) {
  if (ordinal == cudaCpuDeviceId) return;
  require_device(ordinal);
  require(now.model().has_concurrent_managed_access(), cudaErrorInvalidDevice);
}

[[nodiscard]] inline int processor_at(cudaMemLocation location) {
  require_location(location);
  return location.type == cudaMemLocationTypeDevice ? location.id : cudaCpuDeviceId;
}

inline void prefetch_to_device(call& now, const void* first, std::size_t bytes, int ordinal, cudaStream_t handle) {
  require_managed(now, first, bytes);
  require_processor(now, ordinal);
  require_processor(now, 0);  // the stream's device
  take_place_in_stream(now, *now.use_stream(handle));
}

inline void prefetch(call& now, const void* first, std::size_t bytes, cudaMemLocation location, unsigned flags,
                     cudaStream_t handle) {
  require(flags == 0);
  prefetch_to_device(now, first, bytes, processor_at(location), handle);
}

[[nodiscard]] inline bool takes_location(cudaMemoryAdvise advice) {
  return advice == cudaMemAdviseSetPreferredLocation || advice >= cudaMemAdviseSetAccessedBy;
}

inline void advise_for_device(call& now, const void* first, std::size_t bytes, cudaMemoryAdvise advice, int ordinal) {
  require(advice >= cudaMemAdviseSetReadMostly && advice <= cudaMemAdviseUnsetAccessedBy);
  require_managed(now, first, bytes);
  if (takes_location(advice)) require_processor(now, ordinal);
}

inline void advise(call& now, const void* first, std::size_t bytes, cudaMemoryAdvise advice, cudaMemLocation location) {
  require(advice < cudaMemAdviseSetAccessedBy || static_cast<int>(location.type) <= in_host_memory);
  advise_for_device(now, first, bytes, advice, takes_location(advice) ? processor_at(location) : cudaCpuDeviceId);
}

/// A length of 0 stands for the whole allocation.
inline void attach_to_stream(call& now, cudaStream_t handle, void* first, std::size_t bytes, unsigned flags) {
  require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost || flags == cudaMemAttachSingle);
  const allocation& found = given(now.device().memory.starting_at(first, memory_kind::managed));
  require(bytes == 0 || bytes == found.whole.size);
  require(!now.is_legacy(*now.use_stream(handle)) || flags != cudaMemAttachSingle);
  take_place_in_stream(now, *now.use_stream(handle));
}

}  // namespace ktest::detail::sim::api::cudart
