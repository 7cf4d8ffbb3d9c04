// Built for sm_80 and sm_90. A name that starts with "fails" says so.
#include <ktest/ktest.hpp>

#include "shared.cuh"

__global__ void wide_copy(const float4* from, float4* to) { to[threadIdx.x] = from[threadIdx.x]; }
__global__ void nothing(const int* value) { [[maybe_unused]] const int unused = *value; }

__device__ __attribute__((noinline)) float callee(const float* values, int stride) { return hungry(values, stride); }
__global__ void __launch_bounds__(1024, 2) squeezed(float* values, int stride) { *values = callee(values, stride); }
__global__ void roomy(float* values, int stride) { *values = callee(values, stride); }

__global__ void __launch_bounds__(256) tiled(int* values) {
  __shared__ int tile[10240];
  tile[threadIdx.x] = *values;
  __syncthreads();
  *values = tile[*values];
}

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__global__ void recursive(int* value) { *value = fibonacci(*value); }

// Only another kernel takes the address of the function that this one may call.
__device__ int deep(int index) {
  volatile int table[40];
  table[index & 31] = index;
  return table[3];
}
__global__ void offers(int (**function)(int)) { *function = deep; }
__global__ void indirect(int (*function)(int), int* value) { *value = function(*value); }

KTEST_EXPECT_RESOURCES("budgets that hold", wide_copy, ktest::max_registers(16), ktest::no_spills(),
                       ktest::max_spill_bytes(0), ktest::max_stack_bytes(0), ktest::max_shared_bytes(0),
                       ktest::min_occupancy(64, 1));
KTEST_EXPECT_RESOURCES("another kernel's copy of the callee", roomy, ktest::no_spills());
KTEST_EXPECT_RESOURCES("shared memory to the byte", tiled, ktest::max_shared_bytes(40960),
                       ktest::min_occupancy(256, 0.5));
KTEST_EXPECT_RESOURCES("directives on resources", tiled, "CHECK: kernel: tiled\nCHECK: shared bytes: 40960");
KTEST_EXPECT_RESOURCES("fails on registers", roomy, ktest::max_registers(32));
KTEST_EXPECT_RESOURCES("fails on a callee's spills", squeezed, ktest::no_spills(), ktest::max_spill_bytes(8));
KTEST_EXPECT_RESOURCES("fails by a byte", tiled, ktest::max_shared_bytes(40959));
KTEST_EXPECT_RESOURCES("fails on one architecture's occupancy", tiled, ktest::min_occupancy(256, 0.6));
KTEST_EXPECT_RESOURCES("dynamic shared memory that fits", wide_copy, ktest::min_occupancy(1024, 1, 80 << 10),
                       ktest::no_ptxas_warnings());
KTEST_EXPECT_RESOURCES("fails with dynamic shared memory", wide_copy, ktest::min_occupancy(1024, 1, 100 << 10));
KTEST_EXPECT_RESOURCES("fails beyond its launch bounds", tiled, ktest::min_occupancy(512, 0.1));
KTEST_EXPECT_RESOURCES("fails on recursion", recursive, ktest::max_stack_bytes(100000));
KTEST_EXPECT_RESOURCES("fails on an indirect callee's stack", indirect, ktest::max_stack_bytes(100));
KTEST_EXPECT_RESOURCES("fails a budget on nothing", nothing, ktest::no_spills());
KTEST_EXPECT_RESOURCES("fails with senseless budgets", wide_copy, ktest::max_registers(-1),
                       ktest::min_occupancy(256, 50), ktest::min_occupancy(0, 0.5));
KTEST_EXPECT_PTX("fails a budget beside directives", roomy, ktest::has("sin.approx"), ktest::max_registers(32));
KTEST_EXPECT_PTX("fails with flags for a kernel", wide_copy, ktest::has("ld"), ktest::flags("-O0"));

KTEST_EXPECT_SASS("wide SASS", wide_copy,
                  "CHECK: LDG.E.128\nCHECK: STG.E.128\nCHECK-NEXT: EXIT ;\nCHECK-NOT: {{[A-Z]}}");
KTEST_EXPECT_SASS("SASS by architecture", wide_copy, "SM80: MOV R1,\nSM90: LDC R1,");
KTEST_EXPECT_SASS("fails in a callee's SASS", squeezed, ktest::has_no("STL"));
KTEST_EXPECT_SASS("fails on empty SASS", nothing, ktest::has_no("LDG"));
KTEST_EXPECT_SASS("only for Blackwell", wide_copy, ktest::has("LDG.E.128"), ktest::arch("sm_100"));
KTEST_EXPECT_AMDGCN("the other vendor's view", wide_copy, ktest::has("global_load"));

struct pair {
  __device__ static float larger(float a, float b) noexcept { return fmaxf(a, b); }
  float first, second;
};
__device__ pair swapped(const pair& both) { return {both.second, both.first}; }
__device__ float& second_of(pair&& both) { return both.second; }
__device__ void ignores(int /*value*/) {}

KTEST_EXPECT_PTX("function of values", ktest::device_function<&pair::larger>(), "CHECK: max.f32\nCHECK: st.global");
KTEST_EXPECT_PTX("function of a reference", ktest::device_function<&swapped>(), ktest::has_count("ld.global", 2));
KTEST_EXPECT_PTX("function that gives a reference", ktest::device_function<&second_of>(), ktest::has("add.s64"));
KTEST_EXPECT_SASS("function's SASS", ktest::device_function<&pair::larger>(), ktest::has("FMNMX"));
KTEST_EXPECT_PTX("fails in a function that does nothing", ktest::device_function<&ignores>(), ktest::has_no("ld"));

KTEST_EXPECT_PTX("snapshot of PTX", wide_copy, ktest::snapshot("stored/copy.ptx"));
KTEST_EXPECT_PTX("same snapshot, same code", ktest::kernels("wide_*"), ktest::snapshot("stored/copy.ptx"));
KTEST_EXPECT_PTX("same snapshot, other code", tiled, ktest::snapshot("stored/../stored/copy.ptx"));
KTEST_EXPECT_SASS("snapshot of SASS", wide_copy, ktest::snapshot("stored/copy.sass"), ktest::has("LDG"));
KTEST_EXPECT_PTX("snapshot of a test that fails", wide_copy, ktest::snapshot("stored/no.ptx"), ktest::has("absent"));
KTEST_DEVICE("device test") { KTEST_CHECK(ktest::rank() >= 0); }

KTEST_EXPECT_RESOURCES("fails on ptxas's warnings",
                       ktest::source(R"(
.version 8.0
.target sm_90a
.address_size 64
.visible .entry quiet(.param .u64 p) { .reg .b64 a; ld.param.u64 a, [p]; st.global.u32 [a], 1; }
.visible .entry ignored(.param .u64 p) {
  .reg .b64 a; ld.param.u64 a, [p]; setmaxnreg.inc.sync.aligned.u32 232; st.global.u32 [a], 1;
}
.visible .entry serialised(.param .u64 p) {
  .reg .b64 a; .reg .f32 f<4>; ld.param.u64 a, [p];
  wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {f0, f1, f2, f3}, a, a, 0, 1, 1, 0, 0;
  st.global.f32 [a], f0;
})",
                                     "warnings.ptx"),
                       ktest::arch("sm_90a"), ktest::no_ptxas_warnings());
