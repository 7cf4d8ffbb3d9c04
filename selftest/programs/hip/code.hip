// Tests of AMD's generated code, many of which fail on purpose. test_hip_code.py says what each must report.
#include <ktest/ktest.hpp>

extern "C" __global__ void saxpy(int n, float a, const float* x, float* y) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < n) y[i] = a * x[i] + y[i];
}

template <class T>
static __global__ void twice(T* value) {
  *value += *value;
}

__global__ void empty() {}

__device__ int table[4];

__device__ __attribute__((noinline)) float look_up(float value, int index) {
  volatile float kept[20];
  kept[index] = value;
  return __fsqrt_rn(kept[table[index]]);
}

__global__ void calls(float* value, int index) { *value = look_up(*value, index); }

__global__ void calls_a_pointer(float (*callee)(float), float* value) { *value = callee(*value); }

/// Keeps more values alive than 1024 threads have registers for.
__global__ void spills(volatile float* values) {
  float kept[140];
  values += threadIdx.x;
#pragma unroll
  for (int i = 0; i < 140; ++i) kept[i] = values[i];
#pragma unroll
  for (int i = 0; i < 140; ++i) values[i] = kept[139 - i];
}

__global__ void __launch_bounds__(256) shares(int* out) {
  __shared__ int slots[10000];
  slots[threadIdx.x] = out[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = slots[out[0]];
}

__global__ void has_unknown_word(int* out) {
  asm volatile(".long 0xFFFFFFFF");
  *out = 1;
}

__device__ float square(float x) { return x * x; }

KTEST_DEVICE("a device test") { KTEST_CHECK(ktest::lane() < ktest::warp_size()); }

// clang-format off
KTEST_EXPECT_AMDGCN("matches", saxpy, R"(
  CHECK: saxpy:
  CHECK: s_cbranch_execz [[END:.L[0-9]+]]
  CHECK: v_fma{{c?}}_f32
  CHECK: [[END]]:
  CHECK: s_endpgm
  CHECK-NOT: {{.}}
)");
KTEST_EXPECT_AMDGCN("fails on one architecture", saxpy, R"(
  CHECK: s_and_saveexec_b64
)");
KTEST_EXPECT_AMDGCN("has a prefix for each architecture", saxpy, R"(
  GFX90A: s_and_saveexec_b64
  GFX942: s_and_saveexec_b64
  GFX1030: s_and_saveexec_b32
  GFX1100: global_load_b32
)");
KTEST_EXPECT_AMDGCN("sees its callees", calls, R"(
  CHECK-DAG: _Z7look_upfi@rel32@lo
  CHECK-DAG: _Z7look_upfi@rel32@hi
  CHECK: s_endpgm
  CHECK-NEXT: _Z7look_upfi:
  CHECK-DAG: data@rel32@lo
  CHECK-DAG: v_sqrt_f32
)");
// clang-format on

KTEST_EXPECT_AMDGCN("sees no other kernel", twice<int>, ktest::has_count("s_endpgm", 1), ktest::has_no("_f64"));
KTEST_EXPECT_AMDGCN("tells instances apart", twice<double>, ktest::has("_f64"));
KTEST_EXPECT_AMDGCN("finds kernels by name", ktest::kernels("twice"), ktest::has("_f64"));
KTEST_EXPECT_AMDGCN("finds no kernel", ktest::kernels("thrice"), ktest::has("s_endpgm"));
KTEST_EXPECT_AMDGCN("looks at a function", ktest::device_function<&square>(), ktest::has("v_mul_f32"));
KTEST_EXPECT_AMDGCN("looks at an empty kernel", empty, ktest::has_no("flat_"));
KTEST_EXPECT_AMDGCN("cannot follow a pointer", calls_a_pointer, ktest::has("s_swappc_b64"));
KTEST_EXPECT_AMDGCN("meets an unknown word", has_unknown_word, ktest::has_no("flat_"));
KTEST_EXPECT_AMDGCN("is for another architecture", saxpy, ktest::has("s_endpgm"), ktest::arch("gfx906"));
KTEST_EXPECT_AMDGCN("is as it was", calls, ktest::snapshot("calls.s"));
KTEST_EXPECT_PTX("wants PTX", saxpy, ktest::has("fma"));
KTEST_EXPECT_SASS("wants SASS", saxpy, ktest::has("FFMA"));

KTEST_EXPECT_RESOURCES("is lean", saxpy, ktest::max_registers(8), ktest::no_spills(), ktest::max_stack_bytes(0),
                       ktest::max_shared_bytes(0), ktest::min_occupancy(256, 1.0));
KTEST_EXPECT_RESOURCES("spills", spills, ktest::max_registers(100), ktest::no_spills(), ktest::max_stack_bytes(0));
KTEST_EXPECT_RESOURCES("shares", shares, ktest::max_shared_bytes(39999), ktest::min_occupancy(256, 0.5));
KTEST_EXPECT_RESOURCES("is bounded", shares, ktest::min_occupancy(512, 0.01));
KTEST_EXPECT_RESOURCES("has a callee with scratch", calls, ktest::max_stack_bytes(79));
KTEST_EXPECT_RESOURCES("has a callee that may spill", calls, ktest::no_spills());
KTEST_EXPECT_RESOURCES("has no bound", calls_a_pointer, ktest::max_stack_bytes(1 << 20));
KTEST_EXPECT_RESOURCES("budgets an empty kernel", empty, ktest::no_spills());
KTEST_EXPECT_RESOURCES("lists the rest", saxpy,
                       "GFX90A: wave size: 64\nGFX1030: wave size: 32\nGFX1100: wave size: 32");

constexpr const char* adds = "__global__ void add(float* x) { x[threadIdx.x] += STEP; }";

KTEST_EXPECT_AMDGCN("source: matches", ktest::source(adds, "add.hip"), ktest::flags("-DSTEP=4"),
                    ktest::has("v_add_f32_e32 {{v[0-9]+}}, 4.0"), ktest::max_registers(4));
KTEST_EXPECT_RESOURCES("source: is unoptimised", ktest::source(adds), ktest::flags("-DSTEP=4 -O0"), ktest::no_spills(),
                       ktest::arch("gfx90a"));
KTEST_EXPECT_COMPILE_ERROR("source: is wrong", ktest::source(adds, "add.hip"), ktest::arch("gfx90a"),
                           ktest::has("undeclared identifier 'STEP'"));
KTEST_EXPECT_COMPILES("source: is for the future", ktest::source(adds, "add.hip"), ktest::arch("gfx2000"));
KTEST_EXPECT_AMDGCN("source: is OpenCL", ktest::source("kernel void k(global float* x) { *x *= *x; }", "k.cl"),
                    ktest::has("v_mul_f32"), ktest::no_spills());
KTEST_EXPECT_RESOURCES("source: is unoptimised OpenCL", ktest::source("kernel void k(global int* x) { ++*x; }", "k.cl"),
                       ktest::flags("-O0"), ktest::no_spills());
KTEST_COMPILE_SUITE("suite", "suite");
