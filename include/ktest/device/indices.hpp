// A thread's position in its warp, its group (thread block) and its grid.
#pragma once

#include <ktest/device/portability.hpp>

namespace ktest {

/// The thread's flat index in its group.
__device__ inline int rank() {
  return static_cast<int>(threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z));
}

__device__ inline int group_size() { return static_cast<int>(blockDim.x * blockDim.y * blockDim.z); }

/// The thread's flat index in the grid: all of the first group, then all of the second.
__device__ inline long long global_rank() {
  const long long row = blockIdx.y + static_cast<long long>(gridDim.y) * blockIdx.z;
  return (blockIdx.x + gridDim.x * row) * group_size() + rank();
}

__device__ inline int warp_size() { return warpSize; }

__device__ inline int lane() { return rank() % warp_size(); }

/// The group's dynamic shared memory.
template <class T>
__device__ T* shared() {
  return static_cast<T*>(detail::device::dynamic_shared_memory());
}

}  // namespace ktest
