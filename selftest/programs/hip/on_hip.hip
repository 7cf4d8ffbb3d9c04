// The portable launch tests under CUDA's names for HIP's calls, and what takes HIP itself. test_hip_launch.py says what
// each must report.
#include <hip/hip_bfloat16.h>
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_fp16.h>

#include <cstdlib>
#include <ktest/ktest.hpp>
#include <ktest/text_stream.hpp>
#include <ktest/texture.hpp>

static __device__ int* volatile nowhere = nullptr;

static __device__ void fault() { *nowhere = 1; }

static __device__ void spin() {
  while (nowhere == nullptr) {
  }
}

// NOLINTBEGIN(bugprone-reserved-identifier)
#define __trap __builtin_trap
// NOLINTEND(bugprone-reserved-identifier)
#define cudaSuccess hipSuccess
#define cudaErrorInvalidValue hipErrorInvalidValue
#define BOUNDED_TO_100 __launch_bounds__(100)
#include "../launch/host_tests.hpp"

// ---- Values

KTEST_DEVICE("shows HIP's own types", ktest::group_sizes(dim3(1, 2))) {
  if (ktest::rank() == 0) return;
  KTEST_CHECK(__float2half(1.5F) == __float2half(-0.25F));
  KTEST_CHECK(hip_bfloat16(3.0F) < hip_bfloat16(2.0F));
  KTEST_CHECK(make_uchar3(1, 2, 255) == make_uchar3(1, 2, 3));
  KTEST_CHECK(threadIdx.y == blockDim.y);
  KTEST_CHECK(5 < blockDim.x);
  KTEST_CHECK_NEAR(threadIdx.y, 4, ktest::absolute(1));
  ktest::test_stream() << threadIdx.y << " in " << blockDim << ktest::endl;
}

// ---- Waves

KTEST_DEVICE("fails in some lanes of each wave", ktest::group_sizes(128)) {
  KTEST_CHECK((ktest::lane() != 1 && ktest::lane() < ktest::warp_size() - 3));
}

/// Out of line, so that lanes meet inside a call.
static __device__ __attribute__((noinline)) int count_active() { return static_cast<int>(__popcll(__ballot(true))); }

KTEST_DEVICE("lanes that part vote apart, and meet again", ktest::group_sizes(ktest::whole_warps)) {
  // Lane n leaves after n % 4 + 1 turns, and in the first the odd lanes vote once more.
#pragma nounroll
  for (int turn = 0; turn <= ktest::lane() % 4; ++turn) {
    KTEST_CHECK(count_active() == ktest::warp_size() / 4 * (4 - turn));
    if (turn == 0 && ktest::lane() % 2 == 1) KTEST_CHECK(count_active() == ktest::warp_size() / 2);
  }
  KTEST_CHECK(count_active() == ktest::warp_size());
}

KTEST_DEVICE("what follows from a requirement is not reported", ktest::group_sizes(128, 1024)) {
  __shared__ int written[1024];
  written[ktest::rank()] = 0;
  __syncthreads();
  KTEST_REQUIRE(ktest::rank() != 40);
  written[ktest::rank()] = 1;
  __syncthreads();
  KTEST_CHECK(written[40] == 1);
}

// ---- Launches

static __device__ unsigned arrived;

KTEST_DEVICE("synchronises the grid", ktest::cooperative(), ktest::grid(3 * ktest::device().multiprocessors)) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  __shared__ volatile unsigned own;
  own = blockIdx.x;
  if (ktest::global_rank() == 0) arrived = 0;
  grid.sync();
  atomicAdd(&arrived, 1U);
  grid.sync();
  KTEST_CHECK(arrived == gridDim.x * blockDim.x);
  KTEST_CHECK(own == blockIdx.x);
}

KTEST_DEVICE("has too much shared memory beside its own",
             ktest::shared_bytes(ktest::device().max_shared_bytes - 4095)) {
  __shared__ volatile int own[1024];
  own[ktest::rank()] = 1;
  KTEST_CHECK(own[0] == 1);
}

KTEST_DEVICE("has too many threads on an axis", ktest::group_sizes(4), ktest::grid(1 << 30)) { KTEST_CHECK(false); }

KTEST_HOST("launches with chevrons") {
  for (const ktest::config cfg : ktest::sweep(check_below, ktest::group_sizes(8, 48, 16))) {
    check_below<<<cfg.grid, cfg.group>>>(40);
  }
}

KTEST_HOST("ignores a refused launch") {
  KTEST_CHECK(true);
  bounded<<<1, 101>>>(nullptr);
}

KTEST_HOST("resets the device") {
  const ktest::buffer<int> lost(3);
  KTEST_REQUIRE_SUCCESS(hipDeviceReset());
  KTEST_CHECK(ktest::buffer<int>{5}.to_host()[0] == 5);
  ktest::launch(check_below, {1, 44}, 43);
}

KTEST_HOST("makes a texture") { const ktest::texture<float, 1> ramp({0, 1}, 2); }

// ---- Aborts

KTEST_HOST("meets a fault in its own call") {
  fault_at<<<1, 1>>>(1);
  KTEST_REQUIRE_SUCCESS(hipDeviceSynchronize());
}

KTEST_DEVICE("writes, then faults", ktest::group_sizes(1)) {
  ktest::test_stream() << "so far" << ktest::endl;
  fault();
}

KTEST_DEVICE("traps at one size and faults at the next", ktest::expect_trap(), ktest::group_sizes(1, 2)) {
  if (ktest::group_size() == 2) fault();
  __builtin_trap();
}

KTEST_HOST("aborts by itself after a trap", ktest::expect_trap()) {
  for (const int turn : ktest::each("turn", {0, 1})) {
    if (turn == 1) std::abort();
    ktest::launch(trap_above, {1, 1}, 2, 1);
  }
}

KTEST_DEVICE("runs after all the aborts") { KTEST_CHECK(ktest::lane() < ktest::warp_size()); }
