// The calls in which NVIDIA's runtime differs from AMD's.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

#include <ktest/backend/cuda_registration.hpp>
#include <ktest/core/backend.hpp>
#include <ktest/core/harness.hpp>
#include <ktest/core/simulator.hpp>

#define KTEST_DETAIL_RUNTIME(name) cuda##name
#define KTEST_DETAIL_VENDOR cuda_calls  // keeps the two tables apart, so that a program with both can be told so

namespace ktest::detail::backend {
inline namespace cuda_calls {

using error_type = cudaError_t;
using device_properties = cudaDeviceProp;

inline constexpr core::vendor made_by = core::vendor::nvidia;
inline constexpr error_type success = cudaSuccess;
inline constexpr std::nullptr_t explain_abort = nullptr;

inline core::error_kind classify(cudaError_t error) {
  using kind = core::error_kind;
  switch (static_cast<int>(error)) {
    case cudaSuccess: return kind::none;
    case cudaErrorStubLibrary: return kind::no_driver;
    case cudaErrorNoDevice: return kind::no_device;
    case cudaErrorInvalidDeviceFunction:  // which is also how cudaFuncGetAttributes is documented to say it
    case cudaErrorNoKernelImageForDevice: return kind::no_code;
    case cudaErrorInvalidValue:
    case cudaErrorInvalidConfiguration:
    case cudaErrorLaunchOutOfResources:
    case cudaErrorCooperativeLaunchTooLarge: return kind::refused;
    case cudaErrorAssert:
    case cudaErrorLaunchFailure: return kind::trapped;
    case cudaErrorMemoryAllocation: return kind::out_of_memory;
    case cudaErrorStreamCaptureUnsupported:
    case cudaErrorStreamCaptureInvalidated:
    case cudaErrorStreamCaptureImplicit: return kind::capturing;
    default: return kind::other;
  }
}

inline core::status status_of(cudaError_t error) {
  return {classify(error), cudaGetErrorName(error), cudaGetErrorString(error)};
}

inline core::status result_of(cudaError_t error) {
  if (error == cudaSuccess) return {};
  static_cast<void>(cudaGetLastError());
  return status_of(error);
}

inline const core::simulator* find_simulator() {
  if (!core::has_simulator_marker()) return nullptr;
  // The marker alone proves nothing: a program with the static runtime ignores a simulator that was preloaded.
  static const void* const exported = [] {
    cudaUUID_t id;
    __builtin_memcpy(id.bytes, core::simulator::id, sizeof id.bytes);
    const void* found = nullptr;
    return result_of(cudaGetExportTable(&found, &id)).ok() ? found : nullptr;
  }();
  return static_cast<const core::simulator*>(exported);
}

inline core::status count_devices(int& count) {
  const cudaError_t error = cudaGetDeviceCount(&count);
  core::status result = result_of(error);
  // One error stands for both no driver, which is ordinary, and one that is too old, which is not.
  int version = 0;
  if (error == cudaErrorInsufficientDriver && cudaDriverGetVersion(&version) == cudaSuccess && version == 0) {
    result.kind = core::error_kind::no_driver;
  }
  return result;
}

inline core::status add_own_limits(int /*ordinal*/, const cudaDeviceProp& device, core::device_limits& limits) {
  limits.architecture = device.major * 10 + device.minor;
  limits.max_shared_bytes = device.sharedMemPerBlockOptin;
  limits.textures = true;
  return {};
}

inline core::status allow_shared_bytes(const void* kernel, std::size_t dynamic_bytes) {
  cudaFuncAttributes attributes{};
  cudaError_t error = cudaFuncGetAttributes(&attributes, kernel);
  const int wanted = static_cast<int>(dynamic_bytes);
  if (error == cudaSuccess && wanted > attributes.maxDynamicSharedSizeBytes) {
    error = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, wanted);
  }
  return result_of(error);
}

/// A reset reloads the modules, so their variables return to their initial values.
inline bool was_reset(const void* symbol, void* memory, std::size_t /*bytes*/) {
  void* bound = nullptr;
  const cudaError_t error = cudaMemcpyFromSymbol(static_cast<void*>(&bound), symbol, sizeof bound);
  return result_of(error).ok() && bound != memory;
}

}  // namespace cuda_calls
}  // namespace ktest::detail::backend
