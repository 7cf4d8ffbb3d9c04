// The calls for memory that take HIP's own flags and structures.
#pragma once

#include <cstddef>
#include <cstdint>

#include <ktest/sim/api/common/copies.hpp>
#include <ktest/sim/api/common/memory.hpp>
#include <ktest/sim/api/common/streams.hpp>
#include <ktest/sim/api/hip/errors.hpp>

namespace ktest::detail::sim::api::hip {

inline void allocate_managed(call& now, void** result, std::size_t bytes, unsigned flags) {
  require(bytes != 0 && (flags == hipMemAttachGlobal || flags == hipMemAttachHost));
  allocate_into(now, result, memory_kind::managed, bytes, flags);
}

inline void allocate_pinned_with_flags(call& now, void** result, std::size_t bytes, unsigned flags) {
  require((flags & hipHostMallocCoherent) == 0 || (flags & hipHostMallocNonCoherent) == 0);
  allocate_into(now, result, memory_kind::pinned, bytes, flags);
}

/// Unlike CUDA's, it also frees pinned memory.
inline void free_any(call& now, void* pointer) {
  const bool is_pinned = now.device().memory.starting_at(pointer, memory_kind::pinned) != nullptr;
  is_pinned ? free_pinned(now, pointer) : free_memory(now, pointer);
}

inline void register_host_memory(call& now, void* pointer, std::size_t bytes, unsigned flags) {
  now.forbid_during_capture();
  now.device().memory.register_host_memory(pointer, bytes, now.site()).flags = flags;
}

inline void get_host_flags(call& now, unsigned* flags, void* on_host) {
  given(flags) = host_allocation(now, on_host).flags;
}

inline void get_address_range(call& now, void** first, std::size_t* bytes, const void* inside) {
  const allocation* const found = now.device().memory.find(inside);
  if (found == nullptr) throw hip_error(hipErrorNotFound);
  if (first != nullptr) *first = as_pointer(found->whole.address);
  if (bytes != nullptr) *bytes = found->whole.size;
}

inline void get_allocation_size(call& now, const void* inside, std::size_t* bytes) {
  get_address_range(now, nullptr, &given(bytes), inside);
}

/// Before HIP 6, a pointer that the runtime does not know is an error.
inline void get_pointer_attributes(call& now, hipPointerAttribute_t* result, void* pointer) {
  const allocation* const found = now.device().memory.find(pointer);
  given(result) = {};
  require(found != nullptr || HIP_VERSION_MAJOR >= 6);
  if (found == nullptr) return;
  const hipMemoryType type = host_can_reach(found->kind) ? hipMemoryTypeHost : hipMemoryTypeDevice;
  result->isManaged = found->kind == memory_kind::managed ? 1 : 0;
#if HIP_VERSION_MAJOR >= 6
  result->type = result->isManaged != 0 ? hipMemoryTypeManaged : type;
#else
  result->memoryType = type;
#endif
  result->devicePointer = pointer;
  result->hostPointer = type == hipMemoryTypeHost ? pointer : nullptr;
  result->allocationFlags = found->flags;
}

/// Managed memory never migrates, so this and the next only check their arguments.
inline void advise(call& now, const void* first, std::size_t bytes) {
  require(bytes != 0 && given(now.device().memory.find(first)).whole.holds(number_of(first), bytes));
}

inline void prefetch(call& now, const void* first, std::size_t bytes, int ordinal, stream_handle handle) {
  advise(now, first, bytes);
  if (ordinal != hipCpuDeviceId) require_device(ordinal);
  take_place_in_stream(now, *now.use_stream(handle));
}

inline void create_pool(call& now, pool_handle* result, const hipMemPoolProps* properties) {
  require_device(given(properties).location.id);
  given(result) = now.device().pools.add(std::make_shared<pool>());
}

[[nodiscard]] inline std::uint64_t& pool_counter(pool& of, hipMemPoolAttr which) {
  require(which >= hipMemPoolAttrReleaseThreshold && which <= hipMemPoolAttrUsedMemHigh);
  if (which == hipMemPoolAttrReleaseThreshold) return of.release_threshold;
  return which == hipMemPoolAttrUsedMemHigh       ? of.most_used_bytes
         : which == hipMemPoolAttrReservedMemHigh ? of.most_reserved_bytes
                                                  : of.used_bytes;
}

[[nodiscard]] inline bool is_reuse_policy(hipMemPoolAttr which) {
  return which >= hipMemPoolReuseFollowEventDependencies && which <= hipMemPoolReuseAllowInternalDependencies;
}

inline void get_pool_attribute(call& now, pool_handle handle, hipMemPoolAttr which, void* result) {
  pool& found = *now.device().pools.at(handle);
  if (is_reuse_policy(which)) return void(given(static_cast<int*>(result)) = found.reuse_policies[which - 1]);
  given(static_cast<std::uint64_t*>(result)) = pool_counter(found, which);
}

/// A high-water mark can only be reset.
inline void set_pool_attribute(call& now, pool_handle handle, hipMemPoolAttr which, const void* value) {
  pool& found = *now.device().pools.at(handle);
  if (is_reuse_policy(which)) return void(found.reuse_policies[which - 1] = given(static_cast<const int*>(value)));
  std::uint64_t& counter = pool_counter(found, which);
  const std::uint64_t wanted = given(static_cast<const std::uint64_t*>(value));
  require(&counter != &found.used_bytes && (wanted == 0 || which == hipMemPoolAttrReleaseThreshold));
  counter = which == hipMemPoolAttrReleaseThreshold ? wanted : found.used_bytes;
}

[[nodiscard]] inline copy_request box_copy(call&, const hipMemcpy3DParms* copy) {
  return request_of(given(copy), given(copy).kind);
}

template <copy_direction Direction>
[[nodiscard]] copy_request directed_copy(call& now, void* to, const void* from, std::size_t bytes) {
  return range_copy(now, to, from, bytes, Direction);
}

using uploads = copies_of<directed_copy<copy_direction::host_to_device>>;
using downloads = copies_of<directed_copy<copy_direction::device_to_host>>;
using device_copies = copies_of<directed_copy<copy_direction::device_to_device>>;

inline void copy_in_stream(call& now, void* to, const void* from, std::size_t bytes, copy_direction direction,
                           stream_handle handle) {
  submit_copy(now, range_copy(now, to, from, bytes, direction), handle, copy_mode::synchronous);
  synchronize_stream(now, handle);
}

template <class Element>
[[nodiscard]] fill_work element_fill(void* first, Element value, std::size_t count) {
  fill_work fill = range_fill(first, value, multiply_add(count, sizeof value));
  fill.element_bytes = sizeof value;
  return fill;
}

}  // namespace ktest::detail::sim::api::hip
