// Stream-ordered allocation, and its pools.
#pragma once

#include <cstddef>
#include <memory>

#include <ktest/sim/api/cudart/managed.hpp>
#include <ktest/sim/device/memory.hpp>

namespace ktest::detail::sim::api::cudart {

inline void require_device_memory(cudaMemLocation location, cudaMemAllocationType type) {
  require_location(location);
  require(type != cudaMemAllocationTypeInvalid && static_cast<int>(location.type) != on_nearest_node);
  if (type != cudaMemAllocationTypePinned || location.type != cudaMemLocationTypeDevice) {
    throw unsupported_feature("pools of host or managed memory");
  }
}

inline void allocate_from_pool(call& now, void** result, std::size_t bytes, cudaMemPool_t source, cudaStream_t handle) {
  given(result) = nullptr;
  *result = allocate_async(now, bytes, source, handle);
}

inline void allocate_from_current_pool(call& now, void** result, std::size_t bytes, cudaStream_t handle) {
  allocate_from_pool(now, result, bytes, now.device().current_pool, handle);
}

inline void create_pool(call& now, cudaMemPool_t* result, const cudaMemPoolProps* properties) {
  require(properties != nullptr);
  require_device_memory(properties->location, properties->allocType);
  const auto made = std::make_shared<pool>();
#if CUDART_VERSION >= 12020
  made->max_bytes = properties->maxSize;
#endif
  given(result) = now.device().pools.add(made);
}

inline void get_default_pool(call& now, cudaMemPool_t* result, int ordinal) {
  require_device(ordinal);
  given(result) = now.device().default_pool;
}

inline void get_current_pool(call& now, cudaMemPool_t* result, int ordinal) {
  require_device(ordinal);
  given(result) = now.device().current_pool;
}

inline void require_pool(call& now, cudaMemPool_t handle) { static_cast<void>(now.device().pools.at(handle)); }

inline void set_current_pool(call& now, int ordinal, cudaMemPool_t handle) {
  require_device(ordinal);
  require_pool(now, handle);
  now.device().current_pool = {number_of(handle)};
}

inline void get_default_pool_at(call& now, cudaMemPool_t* result, cudaMemLocation* location,
                                cudaMemAllocationType type) {
  require_device_memory(given(location), type);
  get_default_pool(now, result, location->id);
}

inline void get_current_pool_at(call& now, cudaMemPool_t* result, cudaMemLocation* location,
                                cudaMemAllocationType type) {
  require_device_memory(given(location), type);
  get_current_pool(now, result, location->id);
}

inline void set_current_pool_at(call& now, cudaMemLocation* location, cudaMemAllocationType type,
                                cudaMemPool_t handle) {
  require_device_memory(given(location), type);
  set_current_pool(now, location->id, handle);
}

}  // namespace ktest::detail::sim::api::cudart
