// Kernels whose synchronisation is costly to check. `contention KERNEL BLOCKS` prints the CPU seconds of a launch.
#include <cooperative_groups.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>

namespace {

constexpr int buckets = 1024;
constexpr int threads = 256;

__device__ void lock(int* word) {
  while (atomicCAS(word, 0, 1) != 0) continue;
}

__global__ void bucket_locks(int* words) {
  const unsigned bucket = ((blockIdx.x * threads + threadIdx.x) * 2654435761U >> 8) % buckets;
  lock(words + bucket);
  __threadfence();
  words[buckets + bucket] += 1;
  __threadfence();
  atomicExch(words + bucket, 0);
}

/// Every block keeps taking a lock until all blocks have started.
__global__ void lock_while_waiting(int* words) {
  const bool is_leader = threadIdx.x % 32 == 0;
  if (threadIdx.x == 0) atomicAdd(words + 2, 1);
  do {
    if (is_leader) lock(words);
    __syncwarp();
    __threadfence();
    atomicMax(words + 1, static_cast<int>(threadIdx.x));
    __syncwarp();
    __threadfence();
    if (is_leader) atomicExch(words, 0);
  } while (__syncthreads_or(threadIdx.x == 0 && atomicAdd(words + 2, 0) < static_cast<int>(gridDim.x)) != 0);
}

__global__ void grid_sync(int* words) {
  int sum = 0;
  for (int round = 0; round < 10; ++round) {
    if (threadIdx.x == 0) words[blockIdx.x] = round + sum % 2;
    cooperative_groups::this_grid().sync();
    sum += words[(blockIdx.x + 1) % gridDim.x];
    cooperative_groups::this_grid().sync();
  }
}

template <class...>
struct types {};

/// Each level of inlining has a longer name, as in a library of templates.
template <int Depth, class... Types>
__device__ __forceinline__ int exchange(int* mine, const int* other, int value, bool is_ordered) {
  if constexpr (Depth > 0) {
    return exchange<Depth - 1, Types..., types<char[Depth]>, types<long[Depth]>>(mine, other, value, is_ordered);
  } else {
    *mine = value;
    if (is_ordered) __syncthreads();
    return *other;
  }
}

template <bool IsOrdered>
__global__ void unrolled(int* words) {
  __shared__ int items[threads];
  items[threadIdx.x] = 0;
  int sum = 0;
#pragma unroll
  for (int round = 0; round < 128; ++round) {
    __syncthreads();
    sum += exchange<10>(items + threadIdx.x, items + (threadIdx.x ^ 128), round + sum % 2, IsOrdered);
  }
  if (sum < 0) words[0] = sum;
}

struct named_kernel {
  const char* name;
  void (*kernel)(int*);
};

}  // namespace

int main(int count, char** words) {
  const named_kernel kernels[] = {{"bucket_locks", bucket_locks},
                                  {"lock_while_waiting", lock_while_waiting},
                                  {"grid_sync", grid_sync},
                                  {"ordered", unrolled<true>},
                                  {"racing", unrolled<false>}};
  for (const auto& [name, kernel] : kernels) {
    if (count != 3 || std::string(words[1]) != name) continue;
    int* memory = nullptr;
    cudaMalloc(&memory, sizeof(int[2 * buckets]));
    cudaMemset(memory, 0, sizeof(int[2 * buckets]));
    void* arguments[] = {static_cast<void*>(&memory)};
    const std::clock_t start = std::clock();
    const dim3 blocks(static_cast<unsigned>(std::atoi(words[2])));
    const void* const entry = reinterpret_cast<const void*>(kernel);
    const cudaError_t launched = kernel == grid_sync
                                     ? cudaLaunchCooperativeKernel(entry, blocks, threads, arguments, 0, nullptr)
                                     : cudaLaunchKernel(entry, blocks, threads, arguments, 0, nullptr);
    if (launched != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess) return 1;
    std::printf("%f\n", static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    return 0;
  }
  return 2;
}
