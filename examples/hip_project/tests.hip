#include <ktest/ktest.hpp>

__global__ void scale(float a, float4* values) {
  float4& mine = values[ktest::global_rank()];
  mine = make_float4(a * mine.x, a * mine.y, a * mine.z, a * mine.w);
}

KTEST_DEVICE("a wave has 32 lanes or 64") { KTEST_CHECK((ktest::warp_size() == 32 || ktest::warp_size() == 64)); }

KTEST_HOST("scale scales") {
  ktest::buffer<float4> values(100, make_float4(1, 2, 3, 4));
  ktest::launch(scale, {1, 100}, 2.0F, values);
  KTEST_CHECK(values.to_host()[99].w == 8);
}

// clang-format off
KTEST_EXPECT_AMDGCN("scale moves 16 bytes at a time", scale, R"(
  CHECK: global_load_{{dwordx4|b128}}
  GFX90A: v_pk_mul_f32
  CHECK: global_store_{{dwordx4|b128}}
)", ktest::has_no("flat_"));
// clang-format on

KTEST_EXPECT_RESOURCES("scale stays lean", scale, ktest::max_registers(16), ktest::no_spills(),
                       ktest::min_occupancy(256, 1.0));
