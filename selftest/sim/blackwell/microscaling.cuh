// Conversions of the microscaling formats. The toolkit's headers compute them in plain C++ on the host.
#pragma once

#include <cuda_fp4.h>

#include <cmath>
#include <cstddef>
#include <vector>

#include <ktest/ktest.hpp>

inline constexpr int conversion_count = 13;

/// `bits` is the source of the widening ones.
__host__ __device__ inline void convert(float2 pair, unsigned bits, unsigned* out) {
  const auto word = [](auto halves) { return static_cast<unsigned>(halves.y) << 16 | halves.x; };
  *out++ = __nv_cvt_float2_to_fp4x2(pair, __NV_E2M1, cudaRoundNearest);
  *out++ = word(__nv_cvt_fp4x2_to_halfraw2(static_cast<unsigned char>(bits), __NV_E2M1));
  for (const __nv_fp6_interpretation_t format : {__NV_E2M3, __NV_E3M2}) {
    *out++ = __nv_cvt_float2_to_fp6x2(pair, format, cudaRoundNearest);
    *out++ = word(__nv_cvt_fp6x2_to_halfraw2(bits & 0x3F3F, format));
  }
  for (const cudaRoundMode mode : {cudaRoundZero, cudaRoundPosInf}) {
    *out++ = __nv_cvt_float2_to_e8m0x2(pair, __NV_SATFINITE, mode);
    *out++ = __nv_cvt_float2_to_e8m0x2(pair, __NV_NOSAT, mode);
    *out++ = __nv_cvt_bfloat162raw_to_e8m0x2(__float22bfloat162_rn(pair), __NV_SATFINITE, mode);
  }
  *out = word(__nv_cvt_e8m0x2_to_bf162raw(static_cast<unsigned short>(bits)));
}

/// Each byte takes every value within 256 indices.
__host__ __device__ inline unsigned bits_for(std::size_t index) { return (index & 0xFF) | (index * 37 & 0xFF) << 8; }

__global__ void convert_all(const float* values, unsigned* results) {
  convert({values[blockIdx.x], values[blockIdx.x + 1]}, bits_for(blockIdx.x),
          results + size_t{blockIdx.x} * conversion_count);
}

KTEST_EXPECT_PTX("the toolkit converts by instructions", convert_all, ktest::has("cvt.rn.satfinite.e2m1x2.f32"),
                 ktest::has("cvt.rn.bf16x2.ue8m0x2"));

KTEST_HOST("conversions of 4 and 6 bits and of scales match the toolkit's on the host") {
  std::vector<float> values = ktest::edge_values<float>();
  // Every number of these formats and every tie between two, with its neighbours.
  for (const int exponent : {-130, -128, -127, -126, -8, -7, -6, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 127}) {
    for (int sixteenths = 16; sixteenths < 32; ++sixteenths) {
      const float value = std::ldexp(static_cast<float>(sixteenths), exponent - 4);
      values.insert(values.end(), {value, -value, std::nextafter(value, 0.0F), -std::nextafter(value, INFINITY)});
    }
  }
  const std::size_t count = values.size() - 1;
  std::vector<unsigned> expected(count * conversion_count);
  for (std::size_t index = 0; index < count; ++index) {
    convert({values[index], values[index + 1]}, bits_for(index), &expected[index * conversion_count]);
  }
  ktest::buffer<float> on_device(values);
  ktest::buffer<unsigned> results(expected.size());
  ktest::launch(convert_all, {count, 1}, on_device, results);
  KTEST_CHECK_RANGE(results, expected);
}

KTEST_DEVICE(".relu makes a negative element 0") {
  unsigned short narrowed = 0;
  unsigned widened = 0;
  asm("cvt.rn.satfinite.relu.e2m3x2.f32 %0, %1, %2;" : "=h"(narrowed) : "f"(1.0F), "f"(-1.0F));
  asm("cvt.rn.relu.f16x2.e2m3x2 %0, %1;" : "=r"(widened) : "h"(static_cast<unsigned short>(0x2808)));
  KTEST_CHECK(narrowed == 0x0800);
  KTEST_CHECK(widened == 0x3C00U);
}
