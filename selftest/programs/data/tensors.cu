// The tests of tensors, and those of numbers that only CUDA has.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "tensor_tests.hpp"

using fp8_types = ktest::types<__nv_fp8_e4m3, __nv_fp8_e5m2>;

KTEST_HOST_TEMPLATE("agrees with CUDA on fp8", T, fp8_types) {
  std::vector<T> all(256);
  std::vector<float> widened;
  for (int bits = 0; bits < 256; ++bits) {
    all[bits].__x = static_cast<unsigned char>(bits);
    widened.push_back(static_cast<float>(all[bits]));
  }
  KTEST_CHECK_RANGE(ktest::buffer<T>(all), widened);

  const std::vector<float> values = ktest::normal<float>(2000, 0, 200);
  const std::vector<T> rounded(values.begin(), values.end());
  KTEST_CHECK_RANGE(rounded, values, ktest::bitwise());
  KTEST_CHECK_RANGE(rounded, values, ktest::approx());
  for (const T each : ktest::uniform<T>(500, -1, 1)) KTEST_REQUIRE((float(each) >= -1 && float(each) < 1));
  KTEST_CHECK(ktest::edge_values<T>().size() == (std::is_same_v<T, __nv_fp8_e4m3> ? 29U : 31U));
}

KTEST_DEVICE("compares fp8 in a kernel", ktest::group_sizes(1)) {
  KTEST_CHECK_NEAR(ktest::random<__nv_fp8_e4m3>(0, 2, 4), 3, ktest::absolute(1));
  KTEST_CHECK_NEAR(__nv_fp8_e4m3(18), 16, ktest::ulps(1));
  KTEST_CHECK_NEAR(__float2half(1001), 1000, ktest::approx());
  KTEST_CHECK_NEAR(__float2bfloat16(101.5F), 100, ktest::approx());
}

KTEST_DEVICE("finds numbers wrong in a kernel", ktest::group_sizes(1)) {
  KTEST_CHECK_NEAR(__nv_fp8_e4m3(20), 16, ktest::ulps(1));
  KTEST_CHECK_NEAR(__float2half(1001.5F), 1000, ktest::approx());
  KTEST_CHECK_NEAR(NAN, NAN, ktest::approx());
}
