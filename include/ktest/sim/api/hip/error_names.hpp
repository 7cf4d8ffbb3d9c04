// The names and messages of HIP's errors.
#pragma once

#include <ktest/sim/api/hip/errors.hpp>

namespace ktest::detail::sim::api::hip {

struct error_text {
  hipError_t code;
  const char* name;
  const char* message;
};

#define KTEST_DETAIL_ERROR(name, message) {name, #name, message}
/// The last stands for all others.
inline constexpr error_text error_texts[] = {
    KTEST_DETAIL_ERROR(hipSuccess, "no error"),
    KTEST_DETAIL_ERROR(hipErrorInvalidValue, "invalid argument"),
    KTEST_DETAIL_ERROR(hipErrorOutOfMemory, "out of memory"),
    KTEST_DETAIL_ERROR(hipErrorNotInitialized, "initialization error"),
    KTEST_DETAIL_ERROR(hipErrorInvalidConfiguration, "invalid configuration argument"),
    KTEST_DETAIL_ERROR(hipErrorInvalidPitchValue, "invalid pitch argument"),
    KTEST_DETAIL_ERROR(hipErrorInvalidSymbol, "invalid device symbol"),
    KTEST_DETAIL_ERROR(hipErrorInvalidDevicePointer, "invalid device pointer"),
    KTEST_DETAIL_ERROR(hipErrorInvalidMemcpyDirection, "invalid copy direction for memcpy"),
    KTEST_DETAIL_ERROR(hipErrorMissingConfiguration, "a kernel was called without a configuration"),
    KTEST_DETAIL_ERROR(hipErrorInvalidDeviceFunction, "invalid device function"),
    KTEST_DETAIL_ERROR(hipErrorNoDevice, "no ROCm-capable device is detected"),
    KTEST_DETAIL_ERROR(hipErrorInvalidDevice, "invalid device ordinal"),
    KTEST_DETAIL_ERROR(hipErrorInvalidImage, "device kernel image is invalid"),
    KTEST_DETAIL_ERROR(hipErrorInvalidContext, "invalid device context"),
    KTEST_DETAIL_ERROR(hipErrorNoBinaryForGpu, "no kernel image is available for execution on the device"),
    KTEST_DETAIL_ERROR(hipErrorUnsupportedLimit, "limit is not supported on this architecture"),
    KTEST_DETAIL_ERROR(hipErrorInvalidKernelFile, "invalid kernel file"),
    KTEST_DETAIL_ERROR(hipErrorFileNotFound, "file not found"),
    KTEST_DETAIL_ERROR(hipErrorOperatingSystem, "a call of the operating system failed"),
    KTEST_DETAIL_ERROR(hipErrorInvalidHandle, "invalid resource handle"),
    KTEST_DETAIL_ERROR(hipErrorIllegalState, "the operation cannot be performed in the present state"),
    KTEST_DETAIL_ERROR(hipErrorNotFound, "named symbol not found"),
    KTEST_DETAIL_ERROR(hipErrorNotReady, "device not ready"),
    KTEST_DETAIL_ERROR(hipErrorIllegalAddress, "an illegal memory access was encountered"),
    KTEST_DETAIL_ERROR(hipErrorLaunchOutOfResources, "too many resources requested for launch"),
    KTEST_DETAIL_ERROR(hipErrorLaunchTimeOut, "the launch timed out and was terminated"),
    KTEST_DETAIL_ERROR(hipErrorPeerAccessAlreadyEnabled, "peer access is already enabled"),
    KTEST_DETAIL_ERROR(hipErrorPeerAccessNotEnabled, "peer access has not been enabled"),
    KTEST_DETAIL_ERROR(hipErrorAssert, "device-side assert triggered"),
    KTEST_DETAIL_ERROR(hipErrorHostMemoryAlreadyRegistered, "part or all of the memory range is already mapped"),
    KTEST_DETAIL_ERROR(hipErrorHostMemoryNotRegistered, "pointer does not correspond to a registered memory region"),
    KTEST_DETAIL_ERROR(hipErrorLaunchFailure, "unspecified launch failure"),
    KTEST_DETAIL_ERROR(hipErrorCooperativeLaunchTooLarge, "too many blocks in cooperative launch"),
    KTEST_DETAIL_ERROR(hipErrorNotSupported, "operation not supported"),
    KTEST_DETAIL_ERROR(hipErrorStreamCaptureUnsupported, "operation not permitted when stream is capturing"),
    KTEST_DETAIL_ERROR(hipErrorStreamCaptureInvalidated, "operation failed due to a previous error during capture"),
    KTEST_DETAIL_ERROR(hipErrorStreamCaptureMerge, "operation would merge separate capture sequences"),
    KTEST_DETAIL_ERROR(hipErrorStreamCaptureUnmatched, "capture was not ended in the same stream as it began"),
    KTEST_DETAIL_ERROR(hipErrorStreamCaptureUnjoined, "capturing stream has unjoined work"),
    KTEST_DETAIL_ERROR(hipErrorStreamCaptureIsolation, "dependency created on uncaptured work in another stream"),
    KTEST_DETAIL_ERROR(hipErrorStreamCaptureImplicit,
                       "operation would make the legacy stream depend on a capturing blocking stream"),
    KTEST_DETAIL_ERROR(hipErrorCapturedEvent,
                       "operation not permitted on an event last recorded in a capturing stream"),
    KTEST_DETAIL_ERROR(hipErrorStreamCaptureWrongThread, "attempt to end a thread-local capture from another thread"),
    KTEST_DETAIL_ERROR(hipErrorGraphExecUpdateFailure, "the graph update was not performed"),
    KTEST_DETAIL_ERROR(hipErrorUnknown, "unknown error"),
};
#undef KTEST_DETAIL_ERROR

[[nodiscard]] inline const error_text& text_of(int code) {
  const error_text* found = error_texts;
  while (found->code != code && found->code != hipErrorUnknown) ++found;
  return *found;
}

inline const char* get_error_name(call&, int code) { return text_of(code).name; }
inline const char* get_error_message(call&, int code) { return text_of(code).message; }

}  // namespace ktest::detail::sim::api::hip
