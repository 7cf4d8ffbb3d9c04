// The device's properties. Its attributes have the same numbers as the runtime's.
#pragma once

#include <cstddef>
#include <cstdio>

#include <ktest/sim/api/cuda_driver/errors.hpp>
#include <ktest/sim/api/cudart/properties.hpp>

namespace ktest::detail::sim::api::cuda_driver {

[[nodiscard]] inline cudaDeviceProp properties_of(call& now, int ordinal) {
  cudart::require_device(ordinal);
  return cudart::properties_of(now.model());
}

inline void get_device(call&, int* result, int ordinal) {
  cudart::require_device(ordinal);
  given(result) = ordinal;
}

inline void get_device_name(call& now, char* result, int length, int ordinal) {
  require(result != nullptr && length > 0);
  std::snprintf(result, static_cast<std::size_t>(length), "%s", properties_of(now, ordinal).name);
}

inline void get_device_uuid(call& now, CUuuid* result, int ordinal) {
  given(result) = properties_of(now, ordinal).uuid;
}

inline void get_total_memory(call& now, std::size_t* result, int ordinal) {
  given(result) = properties_of(now, ordinal).totalGlobalMem;
}

inline void get_compute_capability(call& now, int* major, int* minor, int ordinal) {
  const cudaDeviceProp all = properties_of(now, ordinal);
  given(major) = all.major;
  given(minor) = all.minor;
}

inline void get_device_attribute(call& now, int* result, int attribute, int ordinal) {
  cudart::require_device(ordinal);
  require(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX);
  given(result) = 0;
  if (attribute == CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED) {
    *result = now.model().architecture >= 90 ? 1 : 0;
  } else if (attribute < cudaDevAttrMax) {
    cudart::get_device_attribute(now, result, static_cast<cudaDeviceAttr>(attribute), ordinal);
  }
}

}  // namespace ktest::detail::sim::api::cuda_driver
