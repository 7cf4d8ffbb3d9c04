// Kernels of a file that knows nothing of ktest. Compressed with LZ4.
#include <cub/device/device_reduce.cuh>

#include "shared.cuh"

__global__ void foreign(int* value) { *value = 3333; }

struct add {
  __device__ int operator()(int left, int right) const { return left + right; }
};

cudaError_t reduce_by_key(void* storage, size_t& size, int* keys, int* values, int* runs, int count) {
  return cub::DeviceReduce::ReduceByKey(storage, size, keys, keys, values, values, runs, add{}, count);
}
