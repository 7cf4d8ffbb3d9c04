// A fake GPU for ktest's own tests; include it before ktest.hpp. It runs kernels on the host, enforces its own limits
// without asking ktest's planner, and keeps errors pending or for good as CUDA does.
//
// It does what the simulator never will: counts as hardware, faults without a finding, and has wide warps or no driver.
//
// FAKE_GPU chooses the device: unset for one much like a real one, "small", "none" or "broken".
#pragma once

#include <malloc.h>

#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <utility>

#include <ktest/core/backend.hpp>

#include "language.hpp"

namespace fake_gpu {

namespace core = ktest::detail::core;

inline constexpr int out_of_memory = 2;
inline constexpr int driver_mismatch = 803;
inline constexpr int no_device = 100;

struct kernel_record {
  std::function<void(void**)> call;
  int max_threads = 1024;
  std::size_t allowed_shared_bytes = 48 << 10;
};

inline int lasting_error = 0;
inline std::size_t allocated_bytes = 0;

inline std::map<const void*, kernel_record>& kernels() {
  static std::map<const void*, kernel_record> known;
  return known;
}

template <class... Parameters, std::size_t... Index>
void call_with(void (*kernel)(Parameters...), [[maybe_unused]] void** arguments, std::index_sequence<Index...>) {
  kernel(*static_cast<Parameters*>(arguments[Index])...);
}

/// Needed for each kernel that has parameters or a limit of its own.
template <class... Parameters>
bool declare(void (*kernel)(Parameters...), int max_threads = 1024) noexcept {
  const auto call = [kernel](void** arguments) {
    call_with(kernel, arguments, std::index_sequence_for<Parameters...>{});
  };
  kernels()[reinterpret_cast<const void*>(kernel)] = {call, max_threads};
  return true;
}

inline kernel_record& record_of(const void* kernel) {
  if (kernels().count(kernel) == 0) declare(reinterpret_cast<void (*)()>(const_cast<void*>(kernel)));
  return kernels()[kernel];
}

inline bool is_model(const std::string& name) {
  const char* const chosen = std::getenv("FAKE_GPU");
  return chosen != nullptr && chosen == name;
}

inline const core::device_limits& limits() {
  static const core::device_limits usual{"Fake GPU",
                                         core::vendor::nvidia,
                                         90,
                                         32,
                                         1024,
                                         {1024, 1024, 64},
                                         {0x7FFFFFFF, 65535, 65535},
                                         sizeof shared_memory,
                                         4,
                                         1 << 30,
                                         true,
                                         true,
                                         true};
  static const core::device_limits small{"Small fake GPU",
                                         core::vendor::amd,
                                         0,
                                         64,
                                         200,
                                         {200, 16, 4},
                                         {100, 100, 100},
                                         4096,
                                         1,
                                         1 << 24,
                                         false,
                                         false,
                                         false};
  return is_model("small") ? small : usual;
}

inline core::status explain(int code) {
  using kind = core::error_kind;
  switch (code) {
    case 0: return {kind::none, "cudaSuccess", "no error"};
    case cudaErrorInvalidValue: return {kind::refused, "cudaErrorInvalidValue", "invalid argument"};
    case out_of_memory: return {kind::out_of_memory, "cudaErrorMemoryAllocation", "out of memory"};
    case no_device: return {kind::no_device, "cudaErrorNoDevice", "no device"};
    case illegal_address: return {kind::other, "cudaErrorIllegalAddress", "an illegal memory access"};
    case launch_failure: return {kind::trapped, "cudaErrorLaunchFailure", "unspecified launch failure"};
    default: return {kind::other, "cudaErrorSystemDriverMismatch", "the driver does not match"};
  }
}

/// After a fault every call fails.
inline core::status answer(int code = 0) { return explain(lasting_error != 0 ? lasting_error : code); }

inline long long volume(const core::extent& size) { return size.x * size.y * size.z; }

inline bool within(const core::extent& size, const core::extent& limit) {
  return volume(size) > 0 && size.x <= limit.x && size.y <= limit.y && size.z <= limit.z;
}

inline int groups_per_multiprocessor(long long threads) { return static_cast<int>(2048 / ((threads + 63) / 64 * 64)); }

inline bool accepts(const kernel_record& kernel, const core::launch_shape& shape) {
  const core::device_limits& device = limits();
  const long long threads = volume(shape.group);
  if (!within(shape.group, device.max_group) || !within(shape.grid, device.max_grid)) return false;
  if (threads > device.max_group_size || threads > kernel.max_threads) return false;
  if (shape.shared_bytes > kernel.allowed_shared_bytes || shape.shared_bytes > device.max_shared_bytes) return false;
  return !shape.cooperative || (device.cooperative && volume(shape.grid) <= 1LL * device.multiprocessors *
                                                                                groups_per_multiprocessor(threads));
}

inline dim3 unflatten(long long index, const core::extent& size) {
  return {static_cast<unsigned>(index % size.x), static_cast<unsigned>(index / size.x % size.y),
          static_cast<unsigned>(index / size.x / size.y)};
}

inline dim3 narrow(const core::extent& size) {
  return {static_cast<unsigned>(size.x), static_cast<unsigned>(size.y), static_cast<unsigned>(size.z)};
}

inline void run_grid(const kernel_record& kernel, const core::launch_shape& shape, void** arguments) {
  gridDim = narrow(shape.grid);
  blockDim = narrow(shape.group);
  warpSize = limits().warp_size;
  const long long group_size = volume(shape.group);
  const long long total = volume(shape.grid) * group_size;
  for (long long step = 0; step < total; ++step) {
    // A few of the last threads go first, so that the first to fail is not the lowest.
    const long long thread = step < 4 || step >= total - 4 ? total - 1 - step : step;
    blockIdx = unflatten(thread / group_size, shape.grid);
    threadIdx = unflatten(thread % group_size, shape.group);
    try {
      kernel.call(arguments);
    } catch (const thread_exit&) {  // NOLINT(bugprone-empty-catch): the next thread runs
    }
  }
}

inline core::status launch(const void* kernel, const core::launch_shape& shape, void** arguments) {
  if (lasting_error != 0 || !accepts(record_of(kernel), shape)) return answer(cudaErrorInvalidValue);
  in_kernel = true;
  try {
    run_grid(record_of(kernel), shape, arguments);
  } catch (const kernel_error& error) {
    lasting_error = error.code;
  }
  in_kernel = false;
  return {};  // a launch is asynchronous, so its fault shows later
}

inline core::status copy(void* to, const void* from, std::size_t bytes) {
  if (lasting_error == 0) std::memcpy(to, from, bytes);
  return answer();
}

inline core::status allocate(void*& memory, std::size_t bytes) {
  if (lasting_error != 0 || bytes > limits().memory_bytes - allocated_bytes) return answer(out_of_memory);
  if (::posix_memalign(&memory, 256, bytes) != 0) return answer(out_of_memory);
  allocated_bytes += ::malloc_usable_size(memory);
  return answer();
}

}  // namespace fake_gpu

namespace ktest::detail::backend {

inline constexpr core::backend table{
    core::vendor::nvidia,
    fake_gpu::explain,
    nullptr,
    [](int& count) {
      count = 1;
      return fake_gpu::explain(fake_gpu::is_model("none")     ? fake_gpu::no_device
                               : fake_gpu::is_model("broken") ? fake_gpu::driver_mismatch
                                                              : 0);
    },
    [](int /*ordinal*/, core::device_limits& limits) {
      limits = fake_gpu::limits();
      return core::status{};
    },
    [](int /*ordinal*/) { return fake_gpu::answer(); },
    [](const void* kernel, core::kernel_limits& limits) {
      limits = {fake_gpu::record_of(kernel).max_threads, 0, 75};
      return fake_gpu::answer();
    },
    [](const void* kernel, std::size_t bytes) {
      if (bytes > fake_gpu::record_of(kernel).allowed_shared_bytes) {
        fake_gpu::record_of(kernel).allowed_shared_bytes = bytes;
      }
      return fake_gpu::answer();
    },
    [](const void* /*kernel*/, int threads, std::size_t /*bytes*/, int& groups) {
      groups = fake_gpu::groups_per_multiprocessor(threads);
      return fake_gpu::answer();
    },
    fake_gpu::launch,
    [] { return fake_gpu::answer(); },
    [] { return fake_gpu::answer(); },
    fake_gpu::allocate,
    [](void* memory) {
      fake_gpu::allocated_bytes -= ::malloc_usable_size(memory);
      std::free(memory);
      return fake_gpu::answer();
    },
    [](std::size_t& bytes) {
      bytes = fake_gpu::limits().memory_bytes - fake_gpu::allocated_bytes;
      return fake_gpu::answer();
    },
    [](void* on_host, std::size_t /*bytes*/, void*& on_device) {
      on_device = on_host;
      return fake_gpu::answer();
    },
    [](void* /*on_host*/) { return fake_gpu::answer(); },
    fake_gpu::copy,
    [](const void* symbol, const void* from, std::size_t bytes) {
      return fake_gpu::copy(const_cast<void*>(symbol), from, bytes);
    },
    [](const void* symbol, void* memory, std::size_t /*bytes*/) {
      return *static_cast<void* const*>(symbol) != memory;
    },
    []() -> const core::simulator* { return nullptr; },
};

}  // namespace ktest::detail::backend
