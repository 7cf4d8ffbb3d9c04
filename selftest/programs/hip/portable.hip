// Tests and examples that were written for CUDA, under its names for HIP's calls. test_hip_simulated.py says what each
// must report.
#include <hip/hip_runtime.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
#define cudaMalloc hipMalloc
#define cudaFree hipFree
#define cudaMemset hipMemset
#define cudaMemcpy hipMemcpy
#define cudaMemcpyDefault hipMemcpyDefault
#define __shfl_down_sync(mask, value, distance) (static_cast<void>(mask), __shfl_down(value, distance, 32))
#define __shfl_up_sync(mask, value, distance) (static_cast<void>(mask), __shfl_up(value, distance, 32))
#define __syncwarp __builtin_amdgcn_wave_barrier

static __device__ int atomicCAS_block(int* address, int expected, int value) {
  __hip_atomic_compare_exchange_strong(address, &expected, value, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                       __HIP_MEMORY_SCOPE_WORKGROUP);
  return expected;
}

static __device__ int atomicExch_block(int* address, int value) {
  return __hip_atomic_exchange(address, value, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_WORKGROUP);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

// NOLINTBEGIN(bugprone-suspicious-include)
#include "../../../examples/hidden_bugs.cu"
#include "../../../examples/transpose.cu"
// NOLINTEND(bugprone-suspicious-include)
#include "../data/tensor_tests.hpp"
