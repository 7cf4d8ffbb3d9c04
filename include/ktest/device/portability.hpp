// All that device code needs from one vendor's compiler.
#pragma once

// ktest's own tests define this macro, and supply a fake GPU's version of this header and of backend/table.hpp.
#if !defined(KTEST_DETAIL_CUSTOM_BACKEND)

#if !defined(__CUDACC__) && !defined(__HIP__)
#error "<ktest/ktest.hpp> belongs in a file that is compiled as CUDA or HIP, such as a .cu file under nvcc or hipcc"
#endif

#include <type_traits>

#if defined(__HIP__)
#include <hip/hip_runtime.h>
#else
#include <cuda_runtime.h>
#endif

// Their headers are slow to compile, and printing one takes only its bits.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
struct __half;
#if defined(__HIP__)
struct __hip_bfloat16;
struct hip_bfloat16;
#else
struct __nv_bfloat16;
#endif
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define KTEST_DETAIL_ON_DEVICE(...) __VA_ARGS__
#define KTEST_DETAIL_ON_HOST(...)
#else
#define KTEST_DETAIL_ON_DEVICE(...)
#define KTEST_DETAIL_ON_HOST(...) __VA_ARGS__
#endif

// Before a __host__ __device__ template that may be given types which exist on one side only.
#if defined(__NVCC__)
#define KTEST_DETAIL_CALLS_EITHER_SIDE _Pragma("nv_exec_check_disable")
#else
#define KTEST_DETAIL_CALLS_EITHER_SIDE
#endif

// HIP 5.2 defines __noinline__ as nothing.
#if defined(__HIP__)
#define KTEST_DETAIL_OUT_OF_LINE __attribute__((noinline))
#else
#define KTEST_DETAIL_OUT_OF_LINE __noinline__
#endif

// Under -rdc a kernel needs as many registers as its largest callee, on which ptxas spends them freely. Past 64 a test
// could no longer have 1024 threads, so there a failure is recorded by several small functions.
#if defined(__CUDACC_RDC__)
#define KTEST_DETAIL_APART KTEST_DETAIL_OUT_OF_LINE
#else
#define KTEST_DETAIL_APART
#endif

#define KTEST_DETAIL_DO_NOT_UNROLL KTEST_DETAIL_ON_DEVICE(_Pragma("unroll 1"))

namespace ktest::detail::device {

using half = ::__half;

#if defined(__HIP__)

using runtime_error = ::hipError_t;

template <class T, class... Candidates>
inline constexpr bool is_one_of = (std::is_same_v<T, std::decay_t<Candidates>> || ...);

template <class T>
inline constexpr bool is_bfloat16 = is_one_of<T, ::__hip_bfloat16, ::hip_bfloat16>;

template <class T, class... Indices>
inline constexpr bool is_axis_of =
    (is_one_of<T, decltype(Indices{}.x), decltype(Indices{}.y), decltype(Indices{}.z)> || ...);
template <class T, class... Indices>
using index_as_number =
    std::conditional_t<is_one_of<T, Indices...>, dim3, std::conditional_t<is_axis_of<T, Indices...>, unsigned, T>>;

/// The type of a T's value. HIP's threadIdx, blockIdx, blockDim and gridDim are empty objects that convert to it, and
/// so are their axes in HIP 5.2 and warpSize in HIP 7.
template <class T>
using plain = std::conditional_t<
    is_one_of<T, decltype(warpSize)>, int,
    index_as_number<T, decltype(threadIdx), decltype(blockIdx), decltype(blockDim), decltype(gridDim)>>;

/// Ends the whole wave. The builtin for this is noreturn, which would let the compiler delay it, and the recording of
/// the failure before it, until the other lanes have finished.
__device__ inline void stop_thread() { asm volatile("s_endpgm"); }

/// clang has no builtin for it.
__device__ unsigned long long dispatch_id() __asm__("llvm.amdgcn.dispatch.id");

/// Differs from one launch to the next. Each queue numbers its own launches, and has its own memory for their packets.
__device__ inline unsigned long long launch_number() {
  return dispatch_id() + (reinterpret_cast<unsigned long long>(__builtin_amdgcn_dispatch_ptr()) << 16);
}

#else

using runtime_error = ::cudaError_t;

template <class T>
inline constexpr bool is_bfloat16 = std::is_same_v<T, ::__nv_bfloat16>;

template <class T>
using plain = T;

__device__ inline void stop_thread() { asm volatile("exit;"); }

/// Differs from one launch to the next.
__device__ inline unsigned long long launch_number() {
  unsigned long long number = 0;
  KTEST_DETAIL_ON_DEVICE(asm("mov.u64 %0, %%gridid;" : "=l"(number));)
  return number;
}

#endif

/// An object that lies in global memory. Knowing that, nvcc leaves out each atomic's code for other spaces.
template <class T>
__device__ T& in_global_memory(T* object) {
#if defined(__CUDA_ARCH__)
  __builtin_assume(__isGlobal(object));
#endif
  return *object;
}

__device__ inline void* dynamic_shared_memory() {
  extern __shared__ __align__(32) unsigned char ktest_dynamic_shared_memory[];
  return ktest_dynamic_shared_memory;
}

}  // namespace ktest::detail::device

#endif
