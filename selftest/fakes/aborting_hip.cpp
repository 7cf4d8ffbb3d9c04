// Preloaded before the simulator, it plays HIP's runtime before version 7, which aborts where later ones give an error.
// The messages are those of ROCm/clr and ROCm/ROCR-Runtime. With ABORTING_HIP_LACKS_CODE set, it is version 5 on a
// device for which the program has no code.
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

namespace {

[[noreturn]] void abort_with(const char* message) {
  std::fprintf(stderr, "%s\n", message);
  std::abort();
}

/// Makes the simulator's call of that name, which waits for the device.
template <class... Arguments>
hipError_t wait_in(const char* name, Arguments... arguments) {
  const hipError_t error = reinterpret_cast<hipError_t (*)(Arguments...)>(::dlsym(RTLD_NEXT, name))(arguments...);
  if (error == hipErrorLaunchTimeOut) {  // only the simulator proves a deadlock
    for (;;) ::pause();
  }
  if (error == hipErrorIllegalAddress) {
    abort_with(
        "Memory access fault by GPU node-1 (Agent handle: 0x1) on address (nil). Reason: Page not present or "
        "supervisor privilege.");
  }
  if (error == hipErrorLaunchFailure) {
    abort_with(
        "Device::callbackQueue aborting with error : HSA_STATUS_ERROR_EXCEPTION: An HSAIL operation resulted in "
        "a hardware exception. code: 0x1016");
  }
  return error;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

/// So the runner takes the device for hardware.
const void* ktest_hip_simulator() { return nullptr; }

hipError_t hipGetDeviceCount(int* count) {
  if (std::getenv("ABORTING_HIP_LACKS_CODE") != nullptr) {
    abort_with("\"hipErrorNoBinaryForGpu: Unable to find code object for all current devices!\"");
  }
  return wait_in(__func__, count);
}

hipError_t hipDeviceSynchronize() { return wait_in(__func__); }
hipError_t hipStreamSynchronize(hipStream_t stream) { return wait_in(__func__, stream); }

hipError_t hipMemcpy(void* to, const void* from, std::size_t bytes, hipMemcpyKind kind) {
  return wait_in(__func__, to, from, bytes, kind);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
