// Stream-ordered allocation, and its pools.
#pragma once

#include <cstddef>
#include <memory>

#include <ktest/sim/api/common/memory.hpp>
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

inline void create_pool(call& now, cudaMemPool_t* result, const cudaMemPoolProps* properties) {
  require(properties != nullptr);
  require_device_memory(properties->location, properties->allocType);
  const auto made = std::make_shared<pool>();
#if CUDART_VERSION >= 12020
  made->max_bytes = properties->maxSize;
#endif
  given(result) = now.device().pools.add(made);
}

inline void get_default_pool_at(call& now, pool_handle* result, cudaMemLocation* location, cudaMemAllocationType type) {
  require_device_memory(given(location), type);
  get_default_pool(now, result, location->id);
}

inline void get_current_pool_at(call& now, pool_handle* result, cudaMemLocation* location, cudaMemAllocationType type) {
  require_device_memory(given(location), type);
  get_current_pool(now, result, location->id);
}

inline void set_current_pool_at(call& now, cudaMemLocation* location, cudaMemAllocationType type,
                                cudaMemPool_t handle) {
  require_device_memory(given(location), type);
  set_current_pool(now, location->id, handle);
}

}  // namespace ktest::detail::sim::api::cudart
