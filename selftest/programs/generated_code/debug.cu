// Built with -G.
#include <ktest/ktest.hpp>

__global__ void unoptimised(int* values) {
  __shared__ int first;
  first = values[0];
  values[1] = first;
}

KTEST_EXPECT_PTX("skips a debug build", unoptimised, ktest::has("ld.global"));
KTEST_DEVICE("debug device test") { KTEST_CHECK(ktest::rank() >= 0); }
