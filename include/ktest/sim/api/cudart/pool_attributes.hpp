// The attributes of a pool, and of the memory that graphs allocate.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <ktest/sim/api/cudart/pools.hpp>

namespace ktest::detail::sim::api::cudart {

struct pool_attribute {
  enum class access { read, reset, write };

  void* value;
  std::size_t bytes;
  access allows;

  void get(void* result) const {
    require(result != nullptr);
    std::memcpy(result, value, bytes);
  }

  /// A high-water mark can only be set to 0, which brings it down to what is in use.
  void set(const void* wanted, const pool& owner) const {
    require(wanted != nullptr && allows != access::read);
    require(allows == access::write || *static_cast<const std::uint64_t*>(wanted) == 0);
    std::memcpy(value, allows == access::write ? wanted : &owner.used_bytes, bytes);
  }
};

[[nodiscard]] inline pool_attribute attribute_of(pool& owner, cudaMemPoolAttr attribute) {
  using access = pool_attribute::access;
  constexpr std::size_t wide = sizeof(std::uint64_t);
  switch (attribute) {
    case cudaMemPoolReuseFollowEventDependencies: return {&owner.reuse_policies[0], sizeof(int), access::write};
    case cudaMemPoolReuseAllowOpportunistic: return {&owner.reuse_policies[1], sizeof(int), access::write};
    case cudaMemPoolReuseAllowInternalDependencies: return {&owner.reuse_policies[2], sizeof(int), access::write};
    case cudaMemPoolAttrReleaseThreshold: return {&owner.release_threshold, wide, access::write};
    case cudaMemPoolAttrReservedMemCurrent:
    case cudaMemPoolAttrUsedMemCurrent: return {&owner.used_bytes, wide, access::read};
    case cudaMemPoolAttrReservedMemHigh: return {&owner.most_reserved_bytes, wide, access::reset};
    case cudaMemPoolAttrUsedMemHigh: return {&owner.most_used_bytes, wide, access::reset};
    default: throw cuda_error(cudaErrorInvalidValue);
  }
}

inline void get_pool_attribute(call& now, cudaMemPool_t handle, cudaMemPoolAttr attribute, void* result) {
  attribute_of(*now.device().pools.at(handle), attribute).get(result);
}

inline void set_pool_attribute(call& now, cudaMemPool_t handle, cudaMemPoolAttr attribute, void* value) {
  pool& owner = *now.device().pools.at(handle);
  attribute_of(owner, attribute).set(value, owner);
}

[[nodiscard]] inline pool_attribute graph_memory_attribute(call& now, int ordinal, cudaGraphMemAttributeType which) {
  require_device(ordinal);
  require(static_cast<unsigned>(which) <= cudaGraphMemAttrReservedMemHigh);
  constexpr cudaMemPoolAttr pool_attributes[] = {cudaMemPoolAttrUsedMemCurrent, cudaMemPoolAttrUsedMemHigh,
                                                 cudaMemPoolAttrReservedMemCurrent, cudaMemPoolAttrReservedMemHigh};
  return attribute_of(*now.device().memory.graph_pool, pool_attributes[which]);
}

inline void get_graph_memory_attribute(call& now, int ordinal, cudaGraphMemAttributeType which, void* result) {
  graph_memory_attribute(now, ordinal, which).get(result);
}

inline void set_graph_memory_attribute(call& now, int ordinal, cudaGraphMemAttributeType which, void* value) {
  graph_memory_attribute(now, ordinal, which).set(value, *now.device().memory.graph_pool);
}

/// A pool's own device can always read and write it, and there is no other.
inline void get_pool_access(call& now, cudaMemAccessFlags* result, cudaMemPool_t handle, cudaMemLocation* location) {
  require_pool(now, handle);
  require_location(given(location));
  given(result) =
      location->type == cudaMemLocationTypeDevice ? cudaMemAccessFlagsProtReadWrite : cudaMemAccessFlagsProtNone;
}

inline void set_pool_access(call& now, cudaMemPool_t handle, const cudaMemAccessDesc* requests, std::size_t count) {
  require_pool(now, handle);
  for (std::size_t index = 0; index < count; ++index) {
    const cudaMemAccessDesc& request = (&given(requests))[index];
    require_location(request.location);
    require(request.location.type == cudaMemLocationTypeDevice && request.flags == cudaMemAccessFlagsProtReadWrite);
  }
}

}  // namespace ktest::detail::sim::api::cudart
