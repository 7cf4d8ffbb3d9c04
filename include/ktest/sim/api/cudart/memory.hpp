// Allocating and freeing memory, and asking what a pointer is.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ktest/sim/api/common/memory.hpp>
#include <ktest/sim/api/cudart/devices.hpp>
#include <ktest/sim/device/memory.hpp>

namespace ktest::detail::sim::api::cudart {

inline void allocate_managed(call& now, void** result, std::size_t bytes, unsigned flags) {
  require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
  allocate_into(now, result, memory_kind::managed, bytes, flags);
}

inline void allocate_pinned_with_flags(call& now, void** result, std::size_t bytes, unsigned flags) {
  require_only(flags, cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined);
  allocate_into(now, result, memory_kind::pinned, bytes, flags);
}

inline void register_host_memory(call& now, void* pointer, std::size_t bytes, unsigned flags) {
  require_only(flags,
               cudaHostRegisterPortable | cudaHostRegisterMapped | cudaHostRegisterIoMemory | cudaHostRegisterReadOnly);
  now.forbid_during_capture();
  allocation& added = now.device().memory.register_host_memory(pointer, bytes, now.site());
  added.flags = flags & (cudaHostRegisterPortable | cudaHostRegisterMapped);
  added.is_read_only = (flags & cudaHostRegisterReadOnly) != 0;
}

/// With unified addressing all pinned memory is mapped.
inline void get_host_flags(call& now, unsigned* flags, void* on_host) {
  const allocation& found = host_allocation(now, on_host);
  require(found.kind != memory_kind::managed);
  given(flags) = found.flags | cudaHostAllocMapped;
}

inline void get_pointer_attributes(call& now, cudaPointerAttributes* result, void* pointer) {
  const allocation* const found = now.device().memory.find(pointer);
  given(result) = {};
  if (found == nullptr || host_can_reach(found->kind)) result->hostPointer = pointer;
  if (found == nullptr) {
    result->type = cudaMemoryTypeUnregistered;
    result->device = cudaInvalidDeviceId;
    return;
  }
  result->devicePointer = pointer;
  result->type = host_can_reach(found->kind) ? cudaMemoryTypeHost : cudaMemoryTypeDevice;
  if (found->kind == memory_kind::managed) result->type = cudaMemoryTypeManaged;
}

inline cudaChannelFormatDesc describe_channels(call&, int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

}  // namespace ktest::detail::sim::api::cudart
