// The backend's table. HIP's runtime mirrors CUDA's name for name, so the calls that mean the same in both are written
// once, behind KTEST_DETAIL_RUNTIME. Each vendor's header holds those that do not.
#pragma once

#if !defined(KTEST_DETAIL_CUSTOM_BACKEND)  // see device/portability.hpp

#if defined(__HIP__)
#include <ktest/backend/hip.hpp>
#else
#include <ktest/backend/cuda.hpp>
#endif

#include <cstddef>

#include <ktest/core/backend.hpp>
#include <ktest/core/harness.hpp>

namespace ktest::detail::backend {
inline namespace KTEST_DETAIL_VENDOR {

inline core::status explain(int error_code) { return status_of(static_cast<error_type>(error_code)); }

inline core::status describe_device(int ordinal, core::device_limits& limits) {
  device_properties device{};
  const core::status status = result_of(KTEST_DETAIL_RUNTIME(GetDeviceProperties)(&device, ordinal));
  static_assert(sizeof limits.name == sizeof device.name);
  __builtin_memcpy(limits.name, device.name, sizeof limits.name);
  limits.made_by = made_by;
  limits.warp_size = device.warpSize;
  limits.max_group_size = device.maxThreadsPerBlock;
  limits.max_group = {device.maxThreadsDim[0], device.maxThreadsDim[1], device.maxThreadsDim[2]};
  limits.max_grid = {device.maxGridSize[0], device.maxGridSize[1], device.maxGridSize[2]};
  limits.multiprocessors = device.multiProcessorCount;
  limits.memory_bytes = device.totalGlobalMem;
  limits.cooperative = device.cooperativeLaunch != 0;
  limits.hardware = find_simulator() == nullptr;
  return status.ok() ? add_own_limits(ordinal, device, limits) : status;
}

inline core::status select_device(int ordinal) { return result_of(KTEST_DETAIL_RUNTIME(SetDevice)(ordinal)); }

inline core::status describe_kernel(const void* kernel, core::kernel_limits& limits) {
  KTEST_DETAIL_RUNTIME(FuncAttributes) attributes{};
  const error_type error = KTEST_DETAIL_RUNTIME(FuncGetAttributes)(&attributes, kernel);
  limits = {attributes.maxThreadsPerBlock, attributes.sharedSizeBytes, attributes.ptxVersion};
  return result_of(error);
}

inline core::status resident_groups(const void* kernel, int threads, std::size_t dynamic_bytes, int& count) {
  return result_of(
      KTEST_DETAIL_RUNTIME(OccupancyMaxActiveBlocksPerMultiprocessor)(&count, kernel, threads, dynamic_bytes));
}

inline core::status launch(const void* kernel, const core::launch_shape& shape, void** arguments) {
  const dim3 grid(static_cast<unsigned>(shape.grid.x), static_cast<unsigned>(shape.grid.y),
                  static_cast<unsigned>(shape.grid.z));
  const dim3 group(static_cast<unsigned>(shape.group.x), static_cast<unsigned>(shape.group.y),
                   static_cast<unsigned>(shape.group.z));
  const auto bytes = static_cast<unsigned>(shape.shared_bytes);
  return result_of(shape.cooperative
                       ? KTEST_DETAIL_RUNTIME(LaunchCooperativeKernel)(kernel, grid, group, arguments, bytes, nullptr)
                       : KTEST_DETAIL_RUNTIME(LaunchKernel)(kernel, grid, group, arguments, bytes, nullptr));
}

inline core::status take_pending_error() { return result_of(KTEST_DETAIL_RUNTIME(GetLastError)()); }

inline core::status wait() { return result_of(KTEST_DETAIL_RUNTIME(DeviceSynchronize)()); }

inline core::status allocate(void*& memory, std::size_t bytes) {
  return result_of(KTEST_DETAIL_RUNTIME(Malloc)(&memory, bytes));
}

inline core::status release(void* memory) { return result_of(KTEST_DETAIL_RUNTIME(Free)(memory)); }

inline core::status free_memory(std::size_t& bytes) {
  std::size_t total = 0;
  return result_of(KTEST_DETAIL_RUNTIME(MemGetInfo)(&bytes, &total));
}

inline core::status map_host_memory(void* on_host, std::size_t bytes, void*& on_device) {
  error_type error = KTEST_DETAIL_RUNTIME(HostRegister)(on_host, bytes, KTEST_DETAIL_RUNTIME(HostRegisterMapped));
  // On a machine with several GPUs, HIP keeps a mapping through the reset of one.
  if (result_of(error).ok() || error == KTEST_DETAIL_RUNTIME(ErrorHostMemoryAlreadyRegistered)) {
    error = KTEST_DETAIL_RUNTIME(HostGetDevicePointer)(&on_device, on_host, 0);
  }
  return result_of(error);
}

inline core::status unmap_host_memory(void* on_host) {
  return result_of(KTEST_DETAIL_RUNTIME(HostUnregister)(on_host));
}

/// A copy to the device may return before it is done, and a non-blocking stream would not wait for it.
inline core::status finish_copy(error_type error) {
  return result_of(error != success ? error : KTEST_DETAIL_RUNTIME(StreamSynchronize)(nullptr));
}

inline core::status copy(void* to, const void* from, std::size_t bytes) {
  return finish_copy(KTEST_DETAIL_RUNTIME(Memcpy)(to, from, bytes, KTEST_DETAIL_RUNTIME(MemcpyDefault)));
}

inline core::status write_symbol(const void* symbol, const void* from, std::size_t bytes) {
  return finish_copy(
      KTEST_DETAIL_RUNTIME(MemcpyToSymbol)(symbol, from, bytes, 0, KTEST_DETAIL_RUNTIME(MemcpyHostToDevice)));
}

/// A reset discards pending errors, the assertion log and the buffers' guards, so the runner reads them first.
inline error_type ktest_reset_device() {
  int ordinal = -1;
  static_cast<void>(KTEST_DETAIL_RUNTIME(GetDevice)(&ordinal));
  core::before_reset(ordinal);
  const error_type error = KTEST_DETAIL_RUNTIME(DeviceReset)();
  core::after_reset(ordinal);
  return error;
}

/// Hidden, so that each shared library has one that names its own runtime.
__attribute__((visibility("hidden"))) inline const core::backend table{
    made_by,
    explain,
    explain_abort,
    count_devices,
    describe_device,
    select_device,
    describe_kernel,
    allow_shared_bytes,
    resident_groups,
    launch,
    take_pending_error,
    wait,
    allocate,
    release,
    free_memory,
    map_host_memory,
    unmap_host_memory,
    copy,
    write_symbol,
    was_reset,
    find_simulator,
    reinterpret_cast<const void*>(&KTEST_DETAIL_RUNTIME(GetDeviceCount))};

}  // namespace KTEST_DETAIL_VENDOR
}  // namespace ktest::detail::backend

using ktest::detail::backend::ktest_reset_device;  // NOLINT(misc-unused-using-decls): for the macro below
#if defined(__HIP__)
#define hipDeviceReset ktest_reset_device
#else
#define cudaDeviceReset ktest_reset_device
#endif

#endif
