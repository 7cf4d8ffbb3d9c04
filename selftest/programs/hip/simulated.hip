// What only HIP on the simulator has: waves in lockstep, AMD's intrinsics and libraries, and HIP's runtime. The suite
// "right" must pass, and test_hip_simulated.py says what the others must report.
#include <hip/hip_fp16.h>

#include <cassert>
#include <cmath>
#include <cstdint>
#include <ktest/ktest.hpp>
#include <vector>

#define ONE_WAVE ktest::group_sizes(ktest::device().warp_size)

namespace {

__device__ int lane() { return static_cast<int>(__lane_id()); }

/// The value of a lane, which is never zero.
__device__ int of_lane(int which) { return 100 + which; }

template <int Control, int Rows = 15, int Banks = 15, bool Zeroes = false>
__device__ int by_dpp() {
  return __builtin_amdgcn_update_dpp(-1, of_lane(lane()), Control, Rows, Banks, Zeroes);
}

enum class between { nothing, wave_barrier, fence, narrow_fence };

/// Each thread reads what the thread at `distance` stored.
template <between What, class Word = int>
__global__ void swap_in_shared(int* out, unsigned distance) {
  __shared__ Word words[128];
  words[threadIdx.x] = static_cast<int>(threadIdx.x);
  if (What == between::wave_barrier) __builtin_amdgcn_wave_barrier();
  if (What == between::fence) __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront");
  if (What == between::narrow_fence) __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "singlethread");
  out[threadIdx.x] = words[threadIdx.x ^ distance];
}

void check_swap(void (*kernel)(int*, unsigned), unsigned distance) {
  ktest::buffer<int> out(128);
  ktest::launch(kernel, {1, 128}, out, distance);
  KTEST_CHECK(out.to_host()[3] == static_cast<int>(3 ^ distance));
}

__global__ void add(int* values, int amount) { values[ktest::global_rank()] += amount; }

__global__ void shuffle_from(const int* values, int* out, int source) { *out = __shfl(values[lane()], source); }

/// The optimiser would take the first item for the unset total.
__global__ void add_up(const float* items, int count, float* out) {
#pragma clang diagnostic ignored "-Wuninitialized"
  float total;
  for (int index = 0; index < count; ++index) total += items[index];  // NOLINT(clang-analyzer-core.*)
  *out = total;                                                       // NOLINT(clang-analyzer-core.*)
}

struct mixed {
  char tag;
  double weight;
  short counts[3];
};

__global__ void unpack(bool flag, mixed given, float3 more, int which, double* out) {
  *out = flag + given.tag + given.weight + given.counts[which] + more.z;
}

template <class T>
__host__ __device__ T apply(int which, T x) {
  const T results[] = {std::sqrt(x), std::exp(x),   std::log(x),       std::sin(x),        std::atan2(x, T{2}),
                       std::erf(x),  std::floor(x), std::pow(x, T{3}), std::fmod(x, T{2}), std::tanh(x)};
  return results[which];
}

template <class T>
__global__ void apply_each(T x, T* out) {
  out[threadIdx.x] = apply(static_cast<int>(threadIdx.x), x);
}

__attribute__((noinline)) __device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ int negate(int n) { return -n; }
__device__ int (*functions[])(int) = {fibonacci, negate};

}  // namespace

__constant__ int factors[2] = {2, 3};
__managed__ int tally = 5;

__global__ void add_factor() { atomicAdd(&tally, factors[threadIdx.x]); }

TEST_SUITE_BEGIN("right");

// ---- Waves. The expected lanes are from AMD's guides to the instruction sets of CDNA 2 and RDNA 2.

KTEST_DEVICE("a ballot has the active lanes, and mbcnt counts those below") {
  const int present = min(warpSize, ktest::group_size() - (ktest::rank() - lane()));
  KTEST_CHECK(static_cast<int>(__popcll(__ballot(true))) == present);
  if (lane() % 3 == 0) {
    const std::uint64_t votes = __ballot(true);
    KTEST_CHECK(votes == (0x9249249249249249U & ~0ULL >> (64 - present)));
    const unsigned below = __builtin_amdgcn_mbcnt_hi(votes >> 32, __builtin_amdgcn_mbcnt_lo(votes, 0));
    KTEST_CHECK(static_cast<int>(below) == lane() / 3);
  }
}

KTEST_DEVICE("shuffles cross the halves of a wave", ktest::group_sizes(ktest::whole_warps)) {
  const int last = warpSize - 1, mine = of_lane(lane());
  KTEST_CHECK(__shfl(mine, last - lane()) == of_lane(last - lane()));
  KTEST_CHECK(__shfl_xor(0.5 * mine, warpSize / 2) == 0.5 * of_lane(lane() ^ warpSize / 2));
  KTEST_CHECK(__shfl_down(mine, 1) == of_lane(min(lane() + 1, last)));
  KTEST_CHECK(__shfl_up(mine, 1, 16) == of_lane(lane() - (lane() % 16 != 0)));
  KTEST_CHECK(__builtin_amdgcn_ds_permute(4 * ((lane() + 1) & last), mine) == of_lane((lane() - 1) & last));
  KTEST_CHECK(__builtin_amdgcn_readlane(mine, last) == of_lane(last));
  if (lane() >= last - 2) KTEST_CHECK(__builtin_amdgcn_readfirstlane(mine) == of_lane(last - 2));
}

KTEST_DEVICE("an inactive lane gives zero", ONE_WAVE) {
  if (lane() % 2 == 0) KTEST_CHECK(__shfl_xor(of_lane(lane()), 1) == 0);
}

KTEST_DEVICE("swizzles stay within 32 lanes", ONE_WAVE) {
  KTEST_CHECK(__builtin_amdgcn_ds_swizzle(of_lane(lane()), 0x401F) == of_lane(lane() ^ 16));
  KTEST_CHECK(__builtin_amdgcn_ds_swizzle(of_lane(lane()), 0x01E0) == of_lane(lane() / 32 * 32 + 15));
  KTEST_CHECK(__builtin_amdgcn_ds_swizzle(of_lane(lane()), 0x801B) == of_lane(lane() ^ 3));
}

KTEST_DEVICE("DPP moves within rows, and keeps the old value elsewhere", ONE_WAVE) {
  const int in_row = lane() % 16, row = lane() / 16;
  KTEST_CHECK(by_dpp<0xB1>() == of_lane(lane() ^ 1));
  KTEST_CHECK(by_dpp<0x102>() == (in_row < 14 ? of_lane(lane() + 2) : -1));
  KTEST_CHECK((by_dpp<0x112, 15, 15, true>()) == (in_row >= 2 ? of_lane(lane() - 2) : 0));
  KTEST_CHECK(by_dpp<0x123>() == of_lane(16 * row + (in_row + 13) % 16));
  KTEST_CHECK((by_dpp<0x140, 2, 1>()) == (lane() / 4 == 4 ? of_lane(lane() ^ 15) : -1));
  KTEST_CHECK(by_dpp<0x141>() == of_lane(lane() ^ 7));
#ifdef __gfx90a__
  KTEST_CHECK(by_dpp<0x138>() == (lane() > 0 ? of_lane(lane() - 1) : -1));
  KTEST_CHECK((by_dpp<0x142, 10>()) == (row % 2 == 1 ? of_lane(16 * row - 1) : -1));
  KTEST_CHECK((by_dpp<0x143, 12>()) == (row >= 2 ? of_lane(31) : -1));
#elif defined(__gfx1030__)
  KTEST_CHECK(by_dpp<0x165>() == of_lane(lane() ^ 5));
  const unsigned across = __builtin_amdgcn_permlanex16(0, of_lane(lane()), 0x76543210, 0xFEDCBA98, false, false);
  KTEST_CHECK(static_cast<int>(across) == of_lane(lane() ^ 16));
#endif
}

KTEST_HOST("a wave barrier, a fence or volatile orders a wave") {
  const unsigned half = ktest::device().warp_size / 2;
  check_swap(swap_in_shared<between::wave_barrier>, half);
  check_swap(swap_in_shared<between::fence>, half);
  check_swap(swap_in_shared<between::nothing, volatile int>, half);
}

// ---- Code

KTEST_HOST("arguments arrive as the host laid them out") {
  ktest::buffer<double> out(1);
  ktest::launch(unpack, {1, 1}, true, mixed{2, 0.5, {10, 20, 30}}, make_float3(0, 0, 100), 2, out);
  KTEST_CHECK_RANGE(out, {133.5});
}

using reals = ktest::types<float, double>;
KTEST_HOST_TEMPLATE("the mathematical library agrees with the host's", T, reals) {
  for (const T x : ktest::each("x", {T{0.25}, T{7.5}})) {
    ktest::buffer<T> out(10);
    ktest::launch(apply_each<T>, {1, 10}, x, out);
    std::vector<T> expected(10);
    for (int which = 0; which < 10; ++which) expected[which] = apply(which, x);
    KTEST_CHECK_RANGE(out, expected, ktest::ulps(2));
  }
}

KTEST_DEVICE("narrow and wide numbers, recursion, pointers to functions and the heap", ktest::group_sizes(2)) {
  const int one = ktest::group_size() - 1;
  KTEST_CHECK(__high2float(__hfma2(__floats2half2_rn(1, 1.5F * one), __float2half2_rn(2), __float2half2_rn(1))) == 4);
  KTEST_CHECK(static_cast<signed char>(200 * one) / static_cast<signed char>(3 * one) == -18);
  KTEST_CHECK(static_cast<std::uint64_t>(static_cast<__uint128_t>(~0ULL * one) * 5 >> 64) == 4U);
  KTEST_CHECK(functions[ktest::rank()](10) == (ktest::rank() == 0 ? 55 : -10));
  auto* const word = static_cast<volatile int*>(malloc(sizeof(int)));
  *word = ktest::rank();
  KTEST_CHECK(*word == ktest::rank());
  free(const_cast<int*>(word));
}

// ---- The runtime

KTEST_HOST("variables are constant or managed") {
  const int seven = 7;
  KTEST_REQUIRE_SUCCESS(hipMemcpyToSymbol(HIP_SYMBOL(factors), &seven, sizeof seven, sizeof seven));
  tally += 1;
  ktest::launch(add_factor, {1, 2});
  KTEST_CHECK(tally == 5 + 1 + 2 + 7);
}

KTEST_HOST("an event orders two streams, and a captured graph runs twice") {
  ktest::buffer<int> values(64, 0);
  hipStream_t first{}, second{};
  hipEvent_t done{};
  hipGraph_t graph{};
  hipGraphExec_t executable{};
  KTEST_REQUIRE_SUCCESS(hipStreamCreate(&first));
  KTEST_REQUIRE_SUCCESS(hipStreamCreate(&second));
  KTEST_REQUIRE_SUCCESS(hipEventCreate(&done));
  KTEST_REQUIRE_SUCCESS(hipStreamBeginCapture(second, hipStreamCaptureModeGlobal));
  add<<<1, 64, 0, second>>>(values.data(), 10);
  KTEST_REQUIRE_SUCCESS(hipStreamEndCapture(second, &graph));
  KTEST_REQUIRE_SUCCESS(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
  add<<<1, 64, 0, first>>>(values.data(), 1);
  KTEST_REQUIRE_SUCCESS(hipEventRecord(done, first));
  KTEST_REQUIRE_SUCCESS(hipStreamWaitEvent(second, done, 0));
  for (int turn = 0; turn < 2; ++turn) KTEST_REQUIRE_SUCCESS(hipGraphLaunch(executable, second));
  KTEST_CHECK_RANGE(values, std::vector<int>(64, 21));
}

KTEST_HOST("errors and occupancy are HIP's") {
  KTEST_CHECK(hipSetDevice(1) == hipErrorInvalidDevice);
  KTEST_CHECK(hipGetLastError() == hipErrorInvalidDevice);
  KTEST_CHECK(hipGetLastError() == hipSuccess);
  int groups = 0;
  KTEST_REQUIRE_SUCCESS(hipOccupancyMaxActiveBlocksPerMultiprocessor(&groups, add, 64, 30000));
  KTEST_CHECK(groups == 2);
}

TEST_SUITE_END();

// ---- Findings

KTEST_HOST("nothing orders a wave") { check_swap(swap_in_shared<between::nothing>, 1); }
KTEST_HOST("nothing orders the halves of 64") { check_swap(swap_in_shared<between::nothing>, 32); }
KTEST_HOST("a fence for one thread") { check_swap(swap_in_shared<between::narrow_fence>, 1); }
KTEST_HOST("a wave barrier for 64 threads") { check_swap(swap_in_shared<between::wave_barrier>, 32); }
KTEST_HOST("volatile for 64 threads") { check_swap(swap_in_shared<between::nothing, volatile int>, 32); }

KTEST_DEVICE("lanes take turns at a lock", ktest::group_sizes(2)) {
  __shared__ int lock;
  if (lane() == 0) lock = 0;
  __syncthreads();
  while (atomicCAS(&lock, 0, 1) != 0) continue;
  KTEST_CHECK(__ballot(true) != 0U);
  atomicExch(&lock, 0);
}

KTEST_HOST("shuffles what the last lane never got") {
  const unsigned lanes = ktest::device().warp_size;
  ktest::buffer<int> values(lanes), out(1);
  KTEST_REQUIRE_SUCCESS(hipMemset(values.data(), 0, (lanes - 1) * sizeof(int)));
  for (const int from_end : ktest::each("from_end", {2, 1})) {
    ktest::launch(shuffle_from, {1, lanes}, values, out, static_cast<int>(lanes) - from_end);
    KTEST_CHECK_RANGE(out, {0});
  }
}

KTEST_HOST("never zeroes its total") {
  ktest::launch(add_up, {1, 1}, ktest::buffer<float>{1, 2}, 2, ktest::buffer<float>(1));
}

KTEST_DEVICE("reads an absent lane", ktest::group_sizes(8)) {
  KTEST_CHECK(__builtin_amdgcn_readlane(of_lane(lane()), 20) != 1);
}

KTEST_HOST("two streams have no order") {
  ktest::buffer<int> values(64, 0);
  hipStream_t streams[2] = {};
  for (hipStream_t& each : streams) {
    KTEST_REQUIRE_SUCCESS(hipStreamCreate(&each));
    add<<<1, 64, 0, each>>>(values.data(), 1);
  }
  KTEST_CHECK_RANGE(values, std::vector<int>(64, 2));
}

KTEST_DEVICE("prints", ktest::group_sizes(2)) {
  printf("lane %d of %s has %.2f and %#llx\n", lane(), "a wave", 0.5 * lane(), 1ULL << 40);
  KTEST_CHECK(true);
}

KTEST_DEVICE("asserts", ktest::group_sizes(2)) { assert(lane() == 0); }

KTEST_DEVICE("multiplies matrices", ONE_WAVE) {
#ifdef __gfx90a__
  using sums = float __attribute__((ext_vector_type(4)));
  KTEST_CHECK(__builtin_amdgcn_mfma_f32_16x16x4f32(1, 1, sums{}, 0, 0, 0)[0] == 4);
#endif
}

KTEST_DEVICE("has inline assembly", ktest::group_sizes(1, 2)) {
  int copy = 0;
  if (ktest::rank() == 1) asm volatile("v_mov_b32 %0, 1" : "=v"(copy));
  KTEST_CHECK(copy == ktest::rank());
}

KTEST_HOST("calls what the simulator lacks") {
  hipIpcMemHandle_t handle{};
  KTEST_CHECK(hipIpcGetMemHandle(&handle, nullptr) == hipErrorNotSupported);
}
