// The options that need the simulator. test_measured.py says what each test must report.
#include <cuda_fp16.h>
#include <cuda_pipeline.h>

#include <cstdlib>
#include <ktest/tensor.hpp>

// ---- Bank conflicts and coalescing

template <class T>
__global__ void read_shared(T* out, int stride) {
  __shared__ T tile[32 * 33];
  for (unsigned i = threadIdx.x; i < 32 * 33; i += 32) tile[i] = T{};
  __syncwarp();
  out[threadIdx.x] = tile[threadIdx.x * stride];  // the strided read of shared memory
}

KTEST_HOST_TEMPLATE("banks", T, ktest::types<char, float, double, float4>, ktest::no_bank_conflicts()) {
  for (const int stride : ktest::each("stride", {0, 1, 2, 4, 8, 32, 33}))
    ktest::launch(read_shared<T>, {1, 32}, ktest::buffer<T>(32), stride);
}

__global__ void gather(const float* in, float* out, int first, int stride) {
  const float value = in[first + threadIdx.x * stride];  // the strided read of global memory
  out[threadIdx.x] = value;
  KTEST_CHECK(value == 1);
}

void launch_gather(int first, int stride) {
  ktest::launch(gather, {1, 32}, ktest::buffer<float>(1024, 1), ktest::buffer<float>(32), first, stride);
}

KTEST_HOST("sectors", ktest::min_coalescing(0.9)) {
  for (const int stride : ktest::each("stride", {0, 1, 2, 8})) launch_gather(0, stride);
}

KTEST_HOST("a misaligned warp", ktest::min_coalescing(0.81)) { launch_gather(1, 1); }
KTEST_HOST("a misaligned warp is tolerated", ktest::min_coalescing(0.8)) { launch_gather(1, 1); }

KTEST_HOST("an option lasts for its sweep") {
  for (const ktest::config cfg : ktest::sweep(gather, ktest::group_sizes(32), ktest::min_coalescing(0.9))) {
    static_cast<void>(cfg);
    launch_gather(0, 2);
  }
  launch_gather(0, 4);
}

__global__ void copy_asynchronously(const float4* in, int stride) {
  __shared__ float4 tile[64];
  __pipeline_memcpy_async(&tile[size_t{threadIdx.x} * stride], &in[size_t{threadIdx.x} * 2], sizeof *in);
  __pipeline_commit();
  __pipeline_wait_prior(0);
}

KTEST_HOST("cp.async", ktest::no_bank_conflicts()) {
  for (const int stride : ktest::each("stride", {1, 2}))
    ktest::launch(copy_asynchronously, {1, 32}, ktest::buffer<float4>(64, float4{}), stride);
}

// ---- NaNs and infinities

__device__ __noinline__ float passed_through(float value) { return value; }

__global__ void softmax(const float* in, float* out, int masked, bool subtracts_largest) {
  __shared__ float weights[32];
  const float logit = static_cast<int>(threadIdx.x) < masked ? -INFINITY : in[threadIdx.x];
  float largest = logit;
  for (int lane = 16; lane > 0; lane /= 2) largest = fmaxf(largest, __shfl_xor_sync(~0U, largest, lane));
  const float shifted = logit - (subtracts_largest ? largest : 0);  // the subtraction
  weights[threadIdx.x] = __expf(shifted);                           // the exponential
  __syncwarp();
  float sum = passed_through(weights[threadIdx.x ^ 1]);
  for (int lane = 16; lane > 0; lane /= 2) sum += __shfl_xor_sync(~0U, sum, lane);
  out[threadIdx.x] = logit;
  out[32 + threadIdx.x] = sum;  // the store of the sum
}

void launch_softmax(float logit, int masked, bool subtracts_largest) {
  std::vector<float> logits(32, 1);
  logits[20] = logit;
  ktest::launch(softmax, {1, 32}, ktest::buffer<float>(logits), ktest::buffer<float>(64), masked, subtracts_largest);
}

KTEST_HOST("masks logits", ktest::finite()) { launch_softmax(100, 8, true); }
KTEST_HOST("overflows an exponential", ktest::finite()) { launch_softmax(100, 8, false); }
KTEST_HOST("masks a whole row", ktest::finite()) { launch_softmax(100, 32, true); }
KTEST_HOST("is given a NaN", ktest::finite()) { launch_softmax(NAN, 8, false); }
KTEST_HOST("overflows without the option") { launch_softmax(100, 8, false); }

/// Each infinity that it makes is gone before a store, or is replaced by a mask.
__global__ void overflow_harmlessly(const float* in, float* out) {
  const float huge = expf(-in[threadIdx.x]);
  out[threadIdx.x] = 1 / (1 + huge);
  out[32 + threadIdx.x] = in[threadIdx.x] < 0 ? INFINITY : huge;
  out[64 + threadIdx.x] = fminf(huge, 5) - INFINITY;
}

KTEST_HOST("overflows harmlessly", ktest::finite()) {
  ktest::launch(overflow_harmlessly, {1, 32}, ktest::buffer<float>(32, -200), ktest::buffer<float>(96));
}

template <class T>
__global__ void cross_entropy(T probability, int base, T* loss) {
  *loss = -(base == 2 ? log2(probability) : base == 10 ? log10(probability) : log(probability));  // the logarithms
}

template <class T>
void launch_cross_entropy() {
  for (const T probability : ktest::each("probability", {T{0.5}, T{INFINITY}, T{NAN}, T{0}})) {
    for (const int base : ktest::each("base", {2, 3, 10}))
      ktest::launch(cross_entropy<T>, {1, 1}, probability, base, ktest::buffer<T>(1));
  }
}

KTEST_HOST("takes a float's logarithm", ktest::finite()) { launch_cross_entropy<float>(); }
KTEST_HOST("takes a double's logarithm", ktest::finite()) { launch_cross_entropy<double>(); }

/// It selects its constant in the same way as a logarithm.
__global__ void mask_zero(float value, float scale, float* out) {
  *out = value == 0 ? -INFINITY : fmaf(value, scale, scale);
}

KTEST_HOST("masks a zero", ktest::finite()) { ktest::launch(mask_zero, {1, 1}, 0, 2, ktest::buffer<float>(1)); }

__global__ void narrow(float value, __half2* out) { *out = __floats2half2_rn(1, value); }

KTEST_HOST("overflows a half", ktest::finite()) {
  for (const float value : ktest::each("value", {65504.0F, -INFINITY, 70000.0F}))
    ktest::launch(narrow, {1, 1}, value, ktest::buffer<__half2>(1));
}

// ---- Coverage

__device__ __forceinline__ int collatz(int value) {
  return value % 2 == 0 ? value / 2 : value * 3 + 1;  // inlined twice
}

__global__ void covered(int* values, int limit) {
  if (static_cast<int>(threadIdx.x) >= limit) return;  // every thread
  values[threadIdx.x] = collatz(values[threadIdx.x]);  // below the limit
  values[threadIdx.x] += collatz(values[threadIdx.x] + limit);
  if (limit == 99) {
    atomicAdd(values + 99, 7);  // a rare branch
  }
}

__global__ void never_launched(int* values) {
  values[threadIdx.x] = 1;  // a kernel that no test launches
}

KTEST_HOST("covers some") { ktest::launch(covered, {1, 40}, ktest::buffer<int>(40, 2), 10); }

KTEST_HOST("covers more, and crashes") {
  ktest::launch(covered, {1, 100}, ktest::buffer<int>(100, 2), 99);
  std::abort();
}
