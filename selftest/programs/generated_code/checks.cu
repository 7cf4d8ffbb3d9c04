// Built for sm_75 and sm_90a, with -lineinfo and -maxrregcount. A name that starts with "fails" or "skips" says so.
#include <ktest/ktest.hpp>

#include "shared.cuh"

template <class T, int Count>
struct alignas(sizeof(T) * Count) pack {
  T items[Count];
};

template <class T, int Count>
__global__ void copy(const pack<T, Count>* from, pack<T, Count>* to) {
  to[threadIdx.x] = from[threadIdx.x];
}

__global__ void warp_sum(int* values) {
#if __CUDA_ARCH__ >= 800
  *values = __reduce_add_sync(~0U, values[threadIdx.x]);
#else
  *values = __shfl_down_sync(~0U, values[threadIdx.x], 1);
#endif
}

__device__ __noinline__ int scramble(int value) { return __popc(value); }
__global__ void caller(int* value) { *value = scramble(*value); }

__global__ void hollow(const int* value) { [[maybe_unused]] const int unused = *value * 2; }

static __global__ void twin(int* value) { *value = 1111; }

KTEST_EXPECT_PTX("directives and patterns", copy<float, 4>, R"(
  CHECK: .entry
  CHECK: ld.global{{.*}}.v4.{{.32}} {[[FIRST:%[a-z0-9]+]],
  CHECK: st.global.v4.{{.*}} {[[FIRST]],
)",
                 ktest::has("ret;"), ktest::has_no(".loc"), ktest::has_count("ld.global", 1));
KTEST_EXPECT_PTX("CRLF and tabs", copy<float, 4>, "\r\n\tCHECK:\tld.global\r\n\t\t// why\r\n  CHECK: st.global \t\r\n");
KTEST_EXPECT_PTX("prefixes", warp_sum,
                 "SM75: shfl.sync\nSM75-NOT: redux\nSM80-PLUS: redux\nSM90a-SAME: .add\nGFX90A: v_");
KTEST_EXPECT_PTX("arch", warp_sum, ktest::has("redux"), ktest::arch("sm_80+"));
KTEST_EXPECT_PTX("callee", caller, "CHECK: call\nCHECK: .func\nCHECK: popc");
KTEST_EXPECT_PTX("kernels by pattern", ktest::kernels("cop?"), ktest::has("st.global"));
KTEST_EXPECT_PTX("first twin", twin, ktest::has("1111"), ktest::has_no("2222"));
KTEST_EXPECT_PTX("meant to be empty", hollow, "CHECK-NOT: ld.global\nCHECK: ret");
KTEST_EXPECT_PTX("foreign kernel", foreign, ktest::has("3333"));
KTEST_EXPECT_PTX("CUB", ktest::kernels("cub::*ReduceByKeyKernel"), ktest::has("bar.sync"));
KTEST_DEVICE("device test") { KTEST_CHECK(ktest::rank() >= 0); }

// The string starts on a later line than the macro.
KTEST_EXPECT_PTX("fails at a directive",  //
                 copy<float, 1>,          //
                 R"(
  CHECK: ld.global
  CHECK: st.global.v4.wide
)");
KTEST_EXPECT_PTX("fails on one architecture", warp_sum, ktest::has("redux"));
KTEST_EXPECT_PTX("fails in one of the kernels", ktest::kernels("copy"), ktest::has(".v4"));
KTEST_EXPECT_PTX("fails has_no", caller, ktest::has_no("popc"));
KTEST_EXPECT_PTX("fails has_count", caller, ktest::has_count("popc", 2));
KTEST_EXPECT_PTX("fails when optimised to nothing", hollow, ktest::has_no(".local"));
KTEST_EXPECT_PTX("fails to match ktest's kernels", ktest::kernels("*device_test"), ktest::has("ret"));

KTEST_EXPECT_PTX("fails without a colon", caller, "CHECK call");
KTEST_EXPECT_PTX("fails with a misspelt suffix", caller, "CHECK: call\nCHECK-NXET: popc");
KTEST_EXPECT_PTX("fails without a directive", caller, "\n  // nothing\n");
KTEST_EXPECT_PTX("fails with a bad regular expression", caller, "CHECK: {{(call}}");
KTEST_EXPECT_PTX("fails with an undefined variable", caller, "CHECK: [[NOWHERE]]");
KTEST_EXPECT_PTX("fails with a bad architecture", caller, ktest::has("call"), ktest::arch("sm80"));
KTEST_EXPECT_PTX("fails although it would be skipped", caller, "GFX90A v_add", ktest::arch("gfx90a"));

KTEST_EXPECT_PTX("skips another architecture", caller, "SM86: call");
KTEST_EXPECT_PTX("skips the other vendor", caller, ktest::has("v_add"), ktest::arch("gfx90a"));
KTEST_EXPECT_PTX("skips without checks", caller, ktest::arch("sm_75"));
