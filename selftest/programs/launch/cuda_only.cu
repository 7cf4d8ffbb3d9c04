// What takes real CUDA: barriers, <<<>>>, streams, assert(), half and bfloat16. test_launch.py has their reports.
#undef NDEBUG
#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cassert>
#include <cstdio>

#include "shared_helper.cuh"

KTEST_DEVICE("asserts through a helper, in the first file", ktest::group_sizes(2)) { check_even(ktest::rank()); }

__host__ __device__ inline void fail_with_narrow_floats() {
  KTEST_CHECK(__float2half(1.5F) == __float2half(-0.25F));
  KTEST_CHECK(__float2bfloat16(3) < __float2bfloat16(2));
  KTEST_CHECK(__floats2half2_rn(1, 2) == __floats2half2_rn(1, 3));
  KTEST_CHECK(make_uchar3(1, 2, 255) == make_uchar3(1, 2, 3));
  KTEST_CHECK(make_double2(0.1, 2) == make_double2(0.1, -2));
}

KTEST_DEVICE("shows narrow floats on the device", ktest::group_sizes(1)) { fail_with_narrow_floats(); }
TEST_CASE("shows narrow floats on the host") { fail_with_narrow_floats(); }

#if defined(__NVCC__)  // to clang they are no vector types
KTEST_DEVICE("compares the built-in indices", ktest::group_sizes(dim3(2, 2))) {
  KTEST_CHECK(threadIdx != make_uint3(1, 1, 0));
}
#endif

KTEST_DEVICE("what follows from a requirement is not reported", ktest::group_sizes(64, 1024)) {
  __shared__ int written[1024];
  written[ktest::rank()] = 0;
  __syncthreads();
  KTEST_REQUIRE(ktest::rank() != 40);
  written[ktest::rank()] = 1;
  __syncthreads();
  KTEST_CHECK(written[40] == 1);
}

static __device__ unsigned arrived;

KTEST_DEVICE("synchronises the grid", ktest::cooperative(), ktest::grid(3 * ktest::device().multiprocessors)) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  if (ktest::global_rank() == 0) arrived = 0;
  grid.sync();
  atomicAdd(&arrived, 1U);
  grid.sync();
  KTEST_CHECK(arrived == grid.size());
}

KTEST_DEVICE("uses all shared memory beside its own", ktest::shared_bytes(ktest::device().max_shared_bytes - 4096)) {
  __shared__ volatile int own[1024];
  own[ktest::rank()] = ktest::rank();
  ktest::shared<volatile int>()[ktest::rank()] = -1;
  __syncthreads();
  KTEST_CHECK(own[ktest::group_size() - 1] == ktest::group_size() - 1);
}

KTEST_DEVICE("fails an assert", ktest::expect_trap(), ktest::group_sizes(1, 64)) { assert(ktest::rank() < 0); }

KTEST_DEVICE("prints", ktest::group_sizes(1)) {
  printf("ok 1 from the device\n");
  KTEST_CHECK(ktest::rank() == 0);
}

/// Keeps more values alive than 1024 threads have registers for.
__global__ void hungry(volatile double* values) {
  double kept[60];
#pragma unroll
  for (int i = 0; i < 60; ++i) kept[i] = values[i];
#pragma unroll
  for (int i = 0; i < 60; ++i) values[60 + i] = kept[59 - i];
}

KTEST_HOST("stops where the registers end") {
  ktest::buffer<double> values(120, 0.0);
  int largest = 0;
  for (const ktest::config cfg : ktest::sweep(hungry)) {
    ktest::launch(hungry, cfg, values);
    largest = cfg.group_size();
  }
  KTEST_CHECK(largest < ktest::device().max_group_size);
  KTEST_CHECK(ktest::try_launch(hungry, {1, largest + 1U}, values) == ktest::outcome::refused);
}

__global__ void check_small() { KTEST_CHECK(ktest::group_size() < 40); }

__global__ void store_at(int* to, long long index) { to[index] = 1; }

KTEST_HOST("launches with chevrons") {
  for (const ktest::config cfg : ktest::sweep(check_small, ktest::group_sizes(8, 48, 16), ktest::shared_bytes(60000))) {
    check_small<<<cfg.grid, cfg.group, cfg.shared_bytes>>>();
  }
}

KTEST_HOST("never waits for its kernel") { check_small<<<1, 41>>>(); }

TEST_CASE("a plain case never waits for its kernel") {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) KTEST_SKIP("no GPU");
  check_small<<<1, 42>>>();
}

KTEST_HOST("ignores a refused launch") {
  check_small<<<1, 4096>>>();
  KTEST_CHECK(true);
}

KTEST_HOST("overruns a buffer that it never reads") {
  ktest::buffer<int> dropped(3);
  store_at<<<1, 1>>>(dropped.data(), 4);
}

KTEST_HOST("meets a fault in its own call") {
  store_at<<<1, 1>>>(nullptr, 0);
  KTEST_REQUIRE_SUCCESS(cudaDeviceSynchronize());
}

KTEST_HOST("asserts in a stream's callback") {
  cudaStream_t stream = nullptr;
  KTEST_REQUIRE_SUCCESS(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  KTEST_REQUIRE_SUCCESS(cudaLaunchHostFunc(stream, [](void* data) { KTEST_CHECK(data != nullptr); }, nullptr));
  ktest::synchronize();
  KTEST_REQUIRE_SUCCESS(cudaStreamDestroy(stream));
}

KTEST_HOST("resets the device") {
  const ktest::buffer<int> lost(3);
  KTEST_REQUIRE_SUCCESS(cudaDeviceReset());
  KTEST_CHECK(ktest::buffer<int>{5}.to_host()[0] == 5);
  ktest::launch(check_small, {1, 43});
}

KTEST_HOST("fails before a reset") {
  check_small<<<1, 45>>>();
  KTEST_REQUIRE_SUCCESS(cudaDeviceSynchronize());
  KTEST_REQUIRE_SUCCESS(cudaDeviceReset());
}

KTEST_HOST("fails right after a reset") {
  KTEST_REQUIRE_SUCCESS(cudaDeviceReset());
  check_small<<<1, 44>>>();
}

KTEST_DEVICE("runs after all that") { KTEST_CHECK(ktest::lane() < ktest::warp_size()); }
