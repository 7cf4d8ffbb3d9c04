// Allocating and freeing memory, and asking what a pointer is.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ktest/sim/api/cudart/devices.hpp>
#include <ktest/sim/device/memory.hpp>

namespace ktest::detail::sim::api::cudart {

inline void allocate_into(call& now, void** result, memory_kind kind, std::size_t bytes, unsigned flags = 0) {
  given(result) = nullptr;
  *result = allocate(now, kind, bytes, flags);
}

inline void allocate_on_device(call& now, void** result, std::size_t bytes) {
  allocate_into(now, result, memory_kind::device, bytes);
}

inline void allocate_managed(call& now, void** result, std::size_t bytes, unsigned flags) {
  require(flags == cudaMemAttachGlobal || flags == cudaMemAttachHost);
  allocate_into(now, result, memory_kind::managed, bytes, flags);
}

inline void allocate_pinned_with_flags(call& now, void** result, std::size_t bytes, unsigned flags) {
  require_only(flags, cudaHostAllocPortable | cudaHostAllocMapped | cudaHostAllocWriteCombined);
  allocate_into(now, result, memory_kind::pinned, bytes, flags);
}

inline void allocate_pinned(call& now, void** result, std::size_t bytes) {
  allocate_into(now, result, memory_kind::pinned, bytes);
}

inline void allocate_box(call& now, cudaPitchedPtr* result, cudaExtent size) {
  require(size.width <= device_model::max_pitch, cudaErrorMemoryAllocation);
  given(result) = {nullptr, round_up(size.width, device_model::pitch_alignment), size.width, size.height};
  std::size_t bytes = 0;
  require(!__builtin_mul_overflow(result->pitch, size.height, &bytes), cudaErrorMemoryAllocation);
  require(!__builtin_mul_overflow(bytes, size.depth, &bytes), cudaErrorMemoryAllocation);
  allocate_on_device(now, &result->ptr, bytes);
}

inline void allocate_rows(call& now, void** result, std::size_t* pitch, std::size_t width, std::size_t height) {
  require(result != nullptr && pitch != nullptr);
  cudaPitchedPtr made{};
  allocate_box(now, &made, {width, height, 1});
  *result = made.ptr;
  *pitch = made.pitch;
}

inline void free_pinned(call& now, void* pointer) {
  now.device();
  if (pointer != nullptr) release_when_idle(now, pointer, memory_kind::pinned);
}

inline void register_host_memory(call& now, void* pointer, std::size_t bytes, unsigned flags) {
  require_only(flags,
               cudaHostRegisterPortable | cudaHostRegisterMapped | cudaHostRegisterIoMemory | cudaHostRegisterReadOnly);
  now.forbid_during_capture();
  allocation& added = now.device().memory.register_host_memory(pointer, bytes, now.site());
  added.flags = flags & (cudaHostRegisterPortable | cudaHostRegisterMapped);
  added.is_read_only = (flags & cudaHostRegisterReadOnly) != 0;
}

inline void unregister_host_memory(call& now, void* pointer) {
  require(pointer != nullptr);
  release_when_idle(now, pointer, memory_kind::registered, error::not_registered);
}

[[nodiscard]] inline const allocation& host_allocation(call& now, const void* pointer) {
  const allocation& found = given(now.device().memory.find(pointer));
  require(host_can_reach(found.kind));
  return found;
}

inline void get_mapped_pointer(call& now, void** result, void* on_host, unsigned flags) {
  require(flags == 0);
  static_cast<void>(host_allocation(now, on_host));
  given(result) = on_host;
}

/// With unified addressing all pinned memory is mapped.
inline void get_host_flags(call& now, unsigned* flags, void* on_host) {
  const allocation& found = host_allocation(now, on_host);
  require(found.kind != memory_kind::managed);
  given(flags) = found.flags | cudaHostAllocMapped;
}

inline void get_memory_size(call& now, std::size_t* free_bytes, std::size_t* total_bytes) {
  if (free_bytes != nullptr) *free_bytes = now.device().memory.free_bytes();
  if (total_bytes != nullptr) *total_bytes = now.model().memory_bytes;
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

inline void get_symbol_address(call& now, void** result, const void* on_host) {
  given(result) = as_pointer(variable_at(now, on_host).address);
}

inline void get_symbol_size(call& now, std::size_t* result, const void* on_host) {
  given(result) = variable_at(now, on_host).size;
}

inline cudaChannelFormatDesc describe_channels(call&, int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

}  // namespace ktest::detail::sim::api::cudart
