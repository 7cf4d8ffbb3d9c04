// Built with -rdc, and linked with linked_callee.cu.
#include <ktest/ktest.hpp>

#include "shared.cuh"

struct shape {
  __device__ virtual int area(int side) const { return static_cast<int>(__brev(side)); }
};

__global__ void make_shape(shape** made) { *made = new shape; }
__global__ void calls_far(int* value) { *value = far_away(*value); }
static __global__ void twin(int* value) { *value = 1111; }

KTEST_EXPECT_PTX("callee in another file", calls_far, "CHECK: call\nCHECK: .func\nCHECK: popc", ktest::has_no("brev"));
KTEST_EXPECT_PTX("virtual function", make_shape, ktest::has("brev"));
KTEST_EXPECT_PTX("static kernel", twin, ktest::has("1111"));
KTEST_EXPECT_PTX("both twins", ktest::kernels("twin"), ktest::has("{{1111|2222}}"));
KTEST_EXPECT_PTX("foreign kernel", linked_foreign, ktest::has("3333"));
KTEST_EXPECT_PTX("fails in the callee", calls_far, ktest::has_no("popc"));
KTEST_DEVICE("device test") { KTEST_CHECK(far_away(3) == 2); }
