// Turns the device's errors into CUDA's, and keeps each thread's last error.
#pragma once

#include <cuda_runtime_api.h>

#include <exception>

#include <ktest/sim/api/common/basics.hpp>

namespace ktest::detail::sim::api::cudart {

using namespace common;
using device::call, device::event, device::require;

/// An error that only CUDA's runtime has.
struct cuda_error : std::exception {
  explicit cuda_error(cudaError_t cause) : code(cause) {}

  cudaError_t code;
};

inline void require(bool condition, cudaError_t otherwise) {
  if (!condition) throw cuda_error(otherwise);
}

[[nodiscard]] inline unsupported_feature newer_than_the_headers() {
  return unsupported_feature("a call that is newer than the toolkit with which the simulator was compiled");
}

[[nodiscard]] inline cudaError_t to_cuda(error code) {
  switch (code) {
    case error::none: return cudaSuccess;
    case error::invalid_value: return cudaErrorInvalidValue;
    case error::out_of_memory: return cudaErrorMemoryAllocation;
    case error::invalid_device: return cudaErrorInvalidDevice;
    case error::invalid_channels: return cudaErrorInvalidChannelDescriptor;
    case error::invalid_normalisation: return cudaErrorInvalidNormSetting;
    case error::invalid_filter: return cudaErrorInvalidFilterSetting;
    case error::invalid_handle: return cudaErrorInvalidResourceHandle;
    case error::illegal_state: return cudaErrorIllegalState;
    case error::not_permitted: return cudaErrorNotPermitted;
    case error::not_supported: return cudaErrorNotSupported;
    case error::operating_system: return cudaErrorOperatingSystem;
    case error::invalid_pitch: return cudaErrorInvalidPitchValue;
    case error::invalid_direction: return cudaErrorInvalidMemcpyDirection;
    case error::already_registered: return cudaErrorHostMemoryAlreadyRegistered;
    case error::not_registered: return cudaErrorHostMemoryNotRegistered;
    case error::invalid_symbol: return cudaErrorInvalidSymbol;
    case error::invalid_function: return cudaErrorInvalidDeviceFunction;
    case error::no_code_for_device: return cudaErrorNoKernelImageForDevice;
    case error::too_many_registers: return cudaErrorLaunchOutOfResources;
    case error::cooperative_launch_too_large: return cudaErrorCooperativeLaunchTooLarge;
    case error::invalid_cluster_size: return cudaErrorInvalidClusterSize;
    case error::capture_unsupported: return cudaErrorStreamCaptureUnsupported;
    case error::capture_invalidated: return cudaErrorStreamCaptureInvalidated;
    case error::capture_merge: return cudaErrorStreamCaptureMerge;
    case error::capture_unmatched: return cudaErrorStreamCaptureUnmatched;
    case error::capture_unjoined: return cudaErrorStreamCaptureUnjoined;
    case error::capture_isolation: return cudaErrorStreamCaptureIsolation;
    case error::capture_implicit: return cudaErrorStreamCaptureImplicit;
    case error::capture_wrong_thread: return cudaErrorStreamCaptureWrongThread;
    case error::captured_event: return cudaErrorCapturedEvent;
    case error::trap: return cudaErrorLaunchFailure;
    case error::assertion: return cudaErrorAssert;
    case error::deadlock: return cudaErrorLaunchTimeout;
    case error::illegal_address: return cudaErrorIllegalAddress;
    case error::misaligned_address: return cudaErrorMisalignedAddress;
    case error::invalid_address_space: return cudaErrorInvalidAddressSpace;
    case error::invalid_pc: return cudaErrorInvalidPc;
    case error::illegal_instruction: return cudaErrorIllegalInstruction;
    case error::invalid_configuration:
      return CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration;
  }
  return cudaErrorUnknown;
}

inline thread_local cudaError_t last_error = cudaSuccess;

/// In a catch block: the call's result for the exception.
[[nodiscard]] inline cudaError_t handle_exception(call& now) {
  try {
    throw;
  } catch (const cuda_error& thrown) {
    return thrown.code;
  } catch (const std::exception&) {
    return to_cuda(now.handle_exception());
  }
}

/// A kernel's fault cannot be cleared.
inline cudaError_t peek_at_error(call& now) {
  const error sticky = now.reported_failure();
  return sticky != error::none ? to_cuda(sticky) : last_error;
}

inline cudaError_t take_error(call& now) {
  const cudaError_t result = peek_at_error(now);
  last_error = cudaSuccess;
  return result;
}

}  // namespace ktest::detail::sim::api::cudart
