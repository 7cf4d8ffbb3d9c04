// The driver's errors. Nearly all have the same number as the runtime's, so they are thrown as those.
#pragma once

#include <cuda.h>

#include <ktest/sim/api/cudart/error_names.hpp>

namespace ktest::detail::sim::api::cuda_driver {

using namespace device;
using cudart::require, cudart::require_only;
using device::call, device::event;

[[nodiscard]] inline cudart::cuda_error driver_error(CUresult code) {
  return cudart::cuda_error(static_cast<cudaError_t>(code));
}

inline void require(bool condition, CUresult otherwise) {
  if (!condition) throw driver_error(otherwise);
}

[[nodiscard]] inline CUresult to_driver(cudaError_t code) {
  switch (code) {
    case cudaErrorInvalidConfiguration:
    case cudaErrorInvalidPitchValue:
    case cudaErrorInvalidChannelDescriptor:
    case cudaErrorInvalidMemcpyDirection:
    case cudaErrorInvalidFilterSetting:
    case cudaErrorInvalidNormSetting: return CUDA_ERROR_INVALID_VALUE;
    case cudaErrorInvalidSymbol: return CUDA_ERROR_NOT_FOUND;
    case cudaErrorInvalidDeviceFunction: return CUDA_ERROR_INVALID_HANDLE;
    default: return static_cast<CUresult>(code);
  }
}

}  // namespace ktest::detail::sim::api::cuda_driver
