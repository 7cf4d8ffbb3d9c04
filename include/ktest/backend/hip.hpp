// The calls in which AMD's runtime differs from NVIDIA's. docs/hip.md lists how its own versions differ.
#pragma once

#include <dlfcn.h>
#include <hip/hip_runtime.h>

#include <cstddef>

#include <ktest/backend/hip_registration.hpp>
#include <ktest/core/backend.hpp>

#define KTEST_DETAIL_RUNTIME(name) hip##name
#define KTEST_DETAIL_VENDOR hip_calls  // keeps the two tables apart, so that a program with both can be told so

/// Only the simulator defines this.
extern "C" __attribute__((weak, visibility("default"))) const ktest::detail::core::simulator* ktest_hip_simulator();

namespace ktest::detail::backend {
inline namespace hip_calls {

using error_type = hipError_t;
using device_properties = hipDeviceProp_t;

inline constexpr core::vendor made_by = core::vendor::amd;
inline constexpr error_type success = hipSuccess;

inline core::error_kind classify(hipError_t error) {
  using kind = core::error_kind;
  switch (static_cast<int>(error)) {
    case hipSuccess: return kind::none;
    case hipErrorNoDevice: return kind::no_device;
    // Which of these a module with no code gives depends on the version and on the call.
    case hipErrorNoBinaryForGpu:
    case hipErrorInvalidImage:
    case hipErrorInvalidKernelFile:
    case hipErrorInvalidDeviceFunction: return kind::no_code;
    case hipErrorInvalidValue:
    case hipErrorInvalidConfiguration:
    case hipErrorLaunchOutOfResources:
    case hipErrorCooperativeLaunchTooLarge: return kind::refused;
    case hipErrorAssert:
    case hipErrorLaunchFailure: return kind::trapped;
    case hipErrorOutOfMemory: return kind::out_of_memory;
    case hipErrorStreamCaptureUnsupported:
    case hipErrorStreamCaptureInvalidated:
    case hipErrorStreamCaptureImplicit: return kind::capturing;
    default: return kind::other;
  }
}

inline core::status status_of(hipError_t error) {
  return {classify(error), hipGetErrorName(error), hipGetErrorString(error)};
}

inline core::status result_of(hipError_t error) {
  if (error == hipSuccess) return {};
  static_cast<void>(hipGetLastError());
  return status_of(error);
}

/// Before HIP 7, and since then where core dumps are on, these errors end the process, and only a message tells which.
inline core::status explain_abort(const char* output) {
  using kind = core::error_kind;
  constexpr struct {
    const char* sign;
    core::status meaning;
  } causes[] = {
      {"Memory access fault by GPU", {kind::other, "hipErrorIllegalAddress", "HIP aborted on a memory access fault"}},
      {"HSA_STATUS_ERROR_MEMORY_", {kind::other, "hipErrorIllegalAddress", "HIP aborted on a memory violation"}},
      {"HSA_STATUS_ERROR_EXCEPTION", {kind::trapped, "hipErrorLaunchFailure", "HIP aborted on a hardware exception"}},
      {"HSA_STATUS_ERROR_", {kind::other, "hipErrorUnknown", "HIP aborted on an error of the device's queue"}},
      {"hipErrorNoBinaryForGpu", {kind::no_code, "hipErrorNoBinaryForGpu", "HIP aborted: no code for this GPU"}},
  };
  for (const auto& cause : causes) {
    if (__builtin_strstr(output, cause.sign) != nullptr) return cause.meaning;
  }
  return {};
}

/// In a program that is not position-independent, the linker has already made a missing weak symbol null.
inline const core::simulator* find_simulator() {
  static const auto table =
      ktest_hip_simulator != nullptr
          ? ktest_hip_simulator
          : reinterpret_cast<decltype(&ktest_hip_simulator)>(::dlsym(RTLD_DEFAULT, "ktest_hip_simulator"));
  return table != nullptr ? table() : nullptr;
}

inline core::status count_devices(int& count) { return result_of(hipGetDeviceCount(&count)); }

inline core::status add_own_limits(int ordinal, const hipDeviceProp_t& device, core::device_limits& limits) {
  // Of "gfx90a:sramecc+:xnack-", without the features.
  const std::size_t length = __builtin_strcspn(device.gcnArchName, ":");
  __builtin_memcpy(limits.processor, device.gcnArchName, length < sizeof limits.processor ? length : 0);
  limits.max_shared_bytes = device.sharedMemPerBlock;
  limits.max_axis_threads = 0xFFFFFFFF;
  limits.enforces_limits = false;  // no version checks a grid's axes, and 5.2 not even shared memory
  int images = 0;
  const hipError_t error = hipDeviceGetAttribute(&images, hipDeviceAttributeImageSupport, ordinal);
  limits.textures = images != 0;
  return result_of(error);
}

/// A kernel may use all shared memory without opting in.
inline core::status allow_shared_bytes(const void* /*kernel*/, std::size_t /*dynamic_bytes*/) { return {}; }

/// A reset frees all memory, but leaves the modules and their variables as they are.
inline bool was_reset(const void* /*symbol*/, void* memory, std::size_t bytes) {
  hipDeviceptr_t start = nullptr;
  std::size_t size = 0;
  return !result_of(hipMemGetAddressRange(&start, &size, memory)).ok() || start != memory || size != bytes;
}

}  // namespace hip_calls
}  // namespace ktest::detail::backend
