// The fake GPU's version of <ktest/device/portability.hpp>. It gives g++ just enough of CUDA's language that kernels
// compile as plain functions, which run one thread after another.
#pragma once

#define KTEST_DETAIL_CUSTOM_BACKEND

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): CUDA's own names
#define __host__
#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(threads)

struct dim3 {
  constexpr dim3(unsigned along_x = 1, unsigned along_y = 1, unsigned along_z = 1)
      : x(along_x), y(along_y), z(along_z) {}
  unsigned x, y, z;
};
struct int2 {
  int x, y;
};
struct float4 {
  float x, y, z, w;
};

inline dim3 threadIdx, blockIdx, blockDim, gridDim;
inline int warpSize = 0;

enum cudaError_t { cudaSuccess = 0, cudaErrorInvalidValue = 1 };

template <class T>
T atomicAdd(T* address, T value) {
  return std::exchange(*address, *address + value);
}
template <class T>
T atomicOr(T* address, T value) {
  return std::exchange(*address, *address | value);
}
template <class T>
T atomicMax(T* address, T value) {
  return std::exchange(*address, *address < value ? value : *address);
}
template <class T>
T atomicCAS(T* address, T expected, T value) {
  return std::exchange(*address, *address == expected ? value : *address);
}
inline void __threadfence_system() {}

namespace fake_gpu {

inline bool in_kernel = false;
alignas(32) inline unsigned char shared_memory[1 << 17];

struct thread_exit {};
struct kernel_error {
  int code;
};

inline constexpr int illegal_address = 700;
inline constexpr int launch_failure = 719;

}  // namespace fake_gpu

inline void __trap() { throw fake_gpu::kernel_error{fake_gpu::launch_failure}; }
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

#define KTEST_DETAIL_ON_DEVICE(...) \
  if (::fake_gpu::in_kernel) {      \
    __VA_ARGS__                     \
  }
#define KTEST_DETAIL_ON_HOST(...) \
  if (!::fake_gpu::in_kernel) {   \
    __VA_ARGS__                   \
  }
#define KTEST_DETAIL_CALLS_EITHER_SIDE
#define KTEST_DETAIL_OUT_OF_LINE
#define KTEST_DETAIL_APART
#define KTEST_DETAIL_DO_NOT_UNROLL

namespace ktest::detail::device {

struct half;
template <class T>
inline constexpr bool is_bfloat16 = false;
template <class T>
using plain = T;
using runtime_error = ::cudaError_t;

inline void stop_thread() { throw fake_gpu::thread_exit{}; }
template <class T>
T& in_global_memory(T* object) {
  return *object;
}
inline void* dynamic_shared_memory() { return fake_gpu::shared_memory; }

}  // namespace ktest::detail::device
