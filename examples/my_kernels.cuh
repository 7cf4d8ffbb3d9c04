// The code under test.
#pragma once

/// The sum of `value` over the group, in every thread. All threads of a 1-D group must call it.
__device__ inline int block_sum(int value) {
  __shared__ int partial[1024];
  const unsigned thread = threadIdx.x;
  partial[thread] = value;
  __syncthreads();
  for (unsigned stride = 1; stride < blockDim.x; stride *= 2) {
    if (thread % (2 * stride) == 0 && thread + stride < blockDim.x) partial[thread] += partial[thread + stride];
    __syncthreads();
  }
  const int sum = partial[0];
  __syncthreads();  // so that the next call may overwrite it
  return sum;
}

template <class T, int Width>
struct alignas(sizeof(T) * Width) packet {
  T items[Width];
};

/// Copies `count` items, `Width` at a time. Both pointers must be aligned to a packet.
template <class T, int Width>
__global__ void copy(const T* from, T* to, int count) {
  const int index = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int packets = count / Width;
  if (index < packets) {
    reinterpret_cast<packet<T, Width>*>(to)[index] = reinterpret_cast<const packet<T, Width>*>(from)[index];
  } else if (index == packets) {
    for (int i = packets * Width; i < count; ++i) to[i] = from[i];
  }
}
