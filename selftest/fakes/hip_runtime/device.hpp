// The device's limits and its one queue: what a launch is refused for, and what a fault does to the calls after it.
#pragma once

#include <hip/hip_runtime_api.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <map>
#include <string>
#include <thread>

#include "intrinsics.hpp"
#include "modules.hpp"

namespace stand_in {

inline constexpr unsigned max_group_size = 1024;
inline constexpr std::size_t shared_bytes = 64 << 10;
inline constexpr std::size_t memory_bytes = 1 << 30;
inline constexpr int multiprocessors = 2;

inline std::string setting(const char* name, const char* otherwise) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

inline const int version = std::stoi(setting("STAND_IN_VERSION", "5"));
inline const std::string processor = setting("STAND_IN_DEVICE", "gfx90a");
inline const unsigned wave_size = processor.size() > 6 ? 32 : 64;  // from gfx1010 on

inline thread_local hipError_t last_error = hipSuccess;
inline hipError_t lasting_error = hipSuccess;
inline bool is_aborting = false;
inline std::map<void*, std::size_t> allocations;

/// Each call's result passes through here.
inline hipError_t answer(hipError_t error = hipSuccess) {
  static const bool has_all_code = this_program().load(processor);
  if (!has_all_code && version == 5) {
    std::fputs("\"hipErrorNoBinaryForGpu: Unable to find code object for all current devices!\"\n", stderr);
    std::abort();
  }
  if (lasting_error != hipSuccess) error = lasting_error;
  if (error != hipSuccess || version < 7) last_error = error;
  return error;
}

/// For a call that waits for the device. A queue that has failed never gets done.
inline hipError_t wait() {
  while (is_aborting) ::pause();
  return answer();
}

inline void fail_queue(ending how) {
  const bool trapped = how == ending::trapped;
  if (version >= 7) return void(lasting_error = trapped ? hipErrorLaunchFailure : hipErrorIllegalAddress);
  is_aborting = true;
  std::thread([trapped] {
    std::fputs(trapped ? "Device::callbackQueue aborting with error : HSA_STATUS_ERROR_EXCEPTION: An HSAIL operation "
                         "resulted in a hardware exception. code: 0x1016\n"
                       : "Memory access fault by GPU node-1 (Agent handle: 0x1) on address (nil). Reason: Page not "
                         "present or supervisor privilege.\n",
               stderr);
    std::abort();
  }).detach();
}

inline ending run(const launch& work) {
  struct sigaction on_fault{};
  struct sigaction before{};
  on_fault.sa_handler = [](int) { gpu.end_launch(ending::faulted); };
  ::sigaction(SIGSEGV, &on_fault, &before);
  describe(work);
  const ending how = gpu.run(work);
  ::sigaction(SIGSEGV, &before, nullptr);
  return how;
}

inline int groups_per_multiprocessor(std::uint64_t threads) {
  return static_cast<int>(2048 / ((threads + 63) / 64 * 64));
}

/// It refuses no more than the real one: neither a grid beyond maxGridSize, nor in version 5 too much shared memory.
inline hipError_t start(const void* address, dim3 grid, dim3 group, void** arguments, std::size_t bytes,
                        bool is_cooperative) {
  if (const hipError_t error = wait(); error != hipSuccess) return error;
  const std::optional<kernel> found = this_program().find_kernel(address);
  if (!found) return answer(hipErrorInvalidDeviceFunction);
  const std::uint64_t threads = volume(group);
  const std::uint64_t axes[] = {1ULL * grid.x * group.x, 1ULL * grid.y * group.y, 1ULL * grid.z * group.z};
  for (const std::uint64_t axis : axes) {
    if (axis == 0 || axis > UINT_MAX) return answer(hipErrorInvalidConfiguration);
  }
  if (bytes > shared_bytes && version > 5) return answer(hipErrorInvalidValue);
  if (threads > max_group_size) return answer(version == 6 ? hipErrorInvalidValue : hipErrorInvalidConfiguration);
  if (threads > found->facts.max_group_size) return answer(hipErrorLaunchFailure);
  if (is_cooperative && volume(grid) > 1ULL * multiprocessors * groups_per_multiprocessor(threads)) {
    return answer(hipErrorCooperativeLaunchTooLarge);
  }
  if (found->facts.wave_size != wave_size) give_up("has waves of another size than " + found->facts.name);

  const ending how =
      run({found->entry, arguments, grid, group, wave_size, is_cooperative, found->code.lds, found->code.lds_end});
  const hipError_t result = answer();  // a launch is asynchronous, so its fault shows later
  if (how != ending::finished) fail_queue(how);
  return result;
}

}  // namespace stand_in
