// Turns the device's errors into HIP's, and keeps each thread's last error.
#pragma once

// The simulator's HIP is AMD's, whichever compiler builds this file.
#if !defined(__HIP_PLATFORM_AMD__)
#define __HIP_PLATFORM_AMD__  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming)
#endif
#include <hip/hip_runtime_api.h>

#include <exception>

#include <ktest/sim/api/common/basics.hpp>

namespace ktest::detail::sim::api::hip {

using namespace common;
using device::call, device::event, device::require;

/// An error that only HIP's runtime has.
struct hip_error : std::exception {
  explicit hip_error(hipError_t cause) : code(cause) {}

  hipError_t code;
};

inline void require(bool condition, hipError_t otherwise) {
  if (!condition) throw hip_error(otherwise);
}

/// A kernel's fault is a lasting error, as from HIP 7 on. Earlier versions abort the process.
[[nodiscard]] inline hipError_t to_hip(error code) {
  switch (code) {
    case error::none: return hipSuccess;
    case error::out_of_memory: return hipErrorOutOfMemory;
    case error::invalid_device: return hipErrorInvalidDevice;
    case error::invalid_handle: return hipErrorInvalidHandle;
    case error::illegal_state: return hipErrorIllegalState;
    case error::not_permitted:
    case error::not_supported: return hipErrorNotSupported;
    case error::operating_system: return hipErrorOperatingSystem;
    case error::invalid_pitch: return hipErrorInvalidPitchValue;
    case error::invalid_direction: return hipErrorInvalidMemcpyDirection;
    case error::already_registered: return hipErrorHostMemoryAlreadyRegistered;
    case error::not_registered: return hipErrorHostMemoryNotRegistered;
    case error::invalid_symbol: return hipErrorInvalidSymbol;
    case error::invalid_function: return hipErrorInvalidDeviceFunction;
    case error::no_code_for_device: return hipErrorNoBinaryForGpu;
    case error::invalid_configuration: return hipErrorInvalidConfiguration;
    case error::too_many_registers: return hipErrorLaunchOutOfResources;
    case error::cooperative_launch_too_large: return hipErrorCooperativeLaunchTooLarge;
    case error::capture_unsupported: return hipErrorStreamCaptureUnsupported;
    case error::capture_invalidated: return hipErrorStreamCaptureInvalidated;
    case error::capture_merge: return hipErrorStreamCaptureMerge;
    case error::capture_unmatched: return hipErrorStreamCaptureUnmatched;
    case error::capture_unjoined: return hipErrorStreamCaptureUnjoined;
    case error::capture_isolation: return hipErrorStreamCaptureIsolation;
    case error::capture_implicit: return hipErrorStreamCaptureImplicit;
    case error::capture_wrong_thread: return hipErrorStreamCaptureWrongThread;
    case error::captured_event: return hipErrorCapturedEvent;
    case error::trap:
    case error::illegal_instruction: return hipErrorLaunchFailure;
    case error::assertion: return hipErrorAssert;
    case error::deadlock: return hipErrorLaunchTimeOut;
    case error::illegal_address:
    case error::misaligned_address:
    case error::invalid_address_space:
    case error::invalid_pc: return hipErrorIllegalAddress;
    default: return hipErrorInvalidValue;
  }
}

inline thread_local hipError_t last_error = hipSuccess;

/// Before HIP 7, a call that succeeds clears the last error.
inline void note_success() {
  if (HIP_VERSION_MAJOR < 7) last_error = hipSuccess;
}

/// In a catch block: the call's result for the exception.
[[nodiscard]] inline hipError_t handle_exception(call& now) {
  try {
    throw;
  } catch (const hip_error& thrown) {
    return thrown.code;
  } catch (const std::exception&) {
    return to_hip(now.handle_exception());
  }
}

/// A kernel's fault cannot be cleared.
inline hipError_t peek_at_error(call& now) {
  const error sticky = now.reported_failure();
  return sticky != error::none ? to_hip(sticky) : last_error;
}

inline hipError_t take_error(call& now) {
  const hipError_t result = peek_at_error(now);
  last_error = hipSuccess;
  return result;
}

}  // namespace ktest::detail::sim::api::hip
