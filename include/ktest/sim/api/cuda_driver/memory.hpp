// Allocating memory, and asking what a pointer is. A CUdeviceptr is passed as a pointer is.
#pragma once

#include <cstddef>
#include <cstring>
#include <string>

#include <ktest/sim/api/cuda_driver/contexts.hpp>
#include <ktest/sim/api/cudart/memory.hpp>

namespace ktest::detail::sim::api::cuda_driver {

/// Unlike the runtime, the driver refuses 0 bytes.
inline void allocate_on_device(call& now, void** result, std::size_t bytes) {
  require(bytes != 0);
  cudart::allocate_on_device(now, result, bytes);
}

inline void allocate_managed(call& now, void** result, std::size_t bytes, unsigned flags) {
  require(bytes != 0);
  cudart::allocate_managed(now, result, bytes, flags);
}

inline void allocate_rows(call& now, void** result, std::size_t* pitch, std::size_t width, std::size_t height,
                          unsigned element_bytes) {
  require(width != 0 && height != 0 && (element_bytes == 4 || element_bytes == 8 || element_bytes == 16));
  cudart::allocate_rows(now, result, pitch, width, height);
}

inline void get_address_range(call& now, CUdeviceptr* first, std::size_t* bytes, const void* inside) {
  const allocation* const found = now.device().memory.find(inside);
  require(found != nullptr, CUDA_ERROR_NOT_FOUND);
  if (first != nullptr) *first = found->whole.address;
  if (bytes != nullptr) *bytes = found->whole.size;
}

/// `found` is null for pageable memory, whose attributes are all 0.
inline void store_pointer_attribute(call& now, void* result, CUpointer_attribute attribute, const allocation* found,
                                    void* pointer) {
  require(result != nullptr);
  const auto store = [&](auto value) {
    if (found == nullptr) value = {};
    std::memcpy(result, static_cast<const void*>(&value), sizeof value);  // NOLINT(bugprone-sizeof-expression)
  };
  const memory_kind kind = found != nullptr ? found->kind : memory_kind::device;
  const region whole = found != nullptr ? found->whole : region{};
  const bool is_on_host = host_can_reach(kind) && kind != memory_kind::managed;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT: return store(owning_context(now).number);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: return store(is_on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: return store(pointer);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER: return store(host_can_reach(kind) ? pointer : nullptr);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID: return store(found != nullptr ? found->serial : 0);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: return store(kind == memory_kind::managed ? 1U : 0U);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: return store(whole.address);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: return store(whole.size);
    case CU_POINTER_ATTRIBUTE_MAPPED: return store(1U);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE: return store(0U);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
      return store(found != nullptr && found->is_read_only ? CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ
                                                           : CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE);
    default: require(attribute > 0); throw unsupported_feature("the pointer attribute " + std::to_string(attribute));
  }
}

inline void get_pointer_attribute(call& now, void* result, CUpointer_attribute attribute, void* pointer) {
  const allocation& found = given(now.device().memory.find(pointer));
  require(attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER || host_can_reach(found.kind));
  store_pointer_attribute(now, result, attribute, &found, pointer);
}

inline void get_pointer_attributes(call& now, unsigned count, const CUpointer_attribute* attributes, void** results,
                                   void* pointer) {
  require(count != 0 && attributes != nullptr && results != nullptr);
  for (unsigned index = 0; index < count; ++index) {
    store_pointer_attribute(now, results[index], attributes[index], now.device().memory.find(pointer), pointer);
  }
}

}  // namespace ktest::detail::sim::api::cuda_driver
