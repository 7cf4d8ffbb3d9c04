// Built as machine code alone, for sm_80.
#include <ktest/ktest.hpp>

__global__ void machine_code(int* value) { *value = 1; }

KTEST_EXPECT_PTX("fails without PTX", machine_code, ktest::has("st.global"));
KTEST_EXPECT_PTX("fails by pattern without PTX", ktest::kernels("machine_*"), ktest::has("st.global"));
KTEST_DEVICE("device test without PTX") { KTEST_CHECK(ktest::rank() >= 0); }
