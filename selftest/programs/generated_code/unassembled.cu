// Built as uncompressed PTX alone, which nvcc does not assemble.
#include <ktest/ktest.hpp>

static __global__ void twin(int* value) { *value = 2222; }

__global__ void unknown_instruction() { asm volatile("frobnicate.b32 1;"); }

__global__ void too_much_shared(int* values) {
  __shared__ int tile[20000];
  tile[values[0]] = 1;
  __syncthreads();
  values[1] = tile[values[2]];
}

KTEST_EXPECT_PTX("second twin", twin, ktest::has("2222"), ktest::has_no("1111"));
KTEST_EXPECT_PTX("fails with an unknown instruction", unknown_instruction, ktest::has("frobnicate"));
KTEST_EXPECT_PTX("fails with too much shared memory", too_much_shared, ktest::has("ld.shared"));
KTEST_DEVICE("fails as a device test") { asm volatile("defenestrate.b32 1;"); }
