// Each new form against the older instructions that it stands for, which other tests compare with MPFR.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstddef>
#include <vector>

#include <ktest/ktest.hpp>

struct triple {
  float a, b, c;
};

/// Every three edge values, and then random ones.
inline std::vector<triple> triples() {
  std::vector<triple> all;
  const std::vector<float> edges = ktest::edge_values<float>();
  for (const float a : edges) {
    for (const float b : edges) {
      for (const float c : edges) all.push_back({a, b, c});
    }
  }
  const std::vector<float> random = ktest::uniform<float>(3 * 512, -2, 2);
  for (std::size_t at = 0; at < random.size(); at += 3) all.push_back({random[at], random[at + 1], random[at + 2]});
  all.resize(all.size() / 32 * 32);
  return all;
}

/// Takes a result of the new form and the same from older ones.
struct comparison {
  unsigned* actual;
  unsigned* expected;

  __device__ void operator()(float by_new, float by_old) {
    *actual++ = __float_as_uint(by_new);
    *expected++ = __float_as_uint(by_old);
  }
  __device__ void operator()(float2 by_new, float first, float second) {
    (*this)(by_new.x, first);
    (*this)(by_new.y, second);
  }
};

inline constexpr int results_for_each = 16;

template <void (*Forms)(triple, comparison)>
__global__ void apply(const triple* operands, unsigned* actual, unsigned* expected) {
  const size_t thread = blockIdx.x * blockDim.x + threadIdx.x;
  Forms(operands[thread], {actual + thread * results_for_each, expected + thread * results_for_each});
}

template <void (*Forms)(triple, comparison)>
void compare_forms() {
  ktest::buffer<triple> operands(triples());
  ktest::buffer<unsigned> actual(operands.size() * results_for_each, 0U);
  ktest::buffer<unsigned> expected(actual.size(), 0U);
  ktest::launch(apply<Forms>, {operands.size() / 32, 32}, operands, actual, expected);
  KTEST_CHECK_RANGE(actual, expected.to_host());
}

#define F32(text, ...)                               \
  [&] {                                              \
    float result;                                    \
    asm volatile(text : "=f"(result) : __VA_ARGS__); \
    return result;                                   \
  }()

__device__ void packed_forms(triple x, comparison same) {
#ifndef __clang__  // which lacks these intrinsics
  const float2 one{x.a, x.b}, two{x.b, x.c}, three{x.c, x.a};
  same(__fadd2_rn(one, two), __fadd_rn(x.a, x.b), __fadd_rn(x.b, x.c));
  same(__fadd2_rd(one, two), __fadd_rd(x.a, x.b), __fadd_rd(x.b, x.c));
  same(__fmul2_rn(one, two), __fmul_rn(x.a, x.b), __fmul_rn(x.b, x.c));
  same(__fmul2_ru(one, two), __fmul_ru(x.a, x.b), __fmul_ru(x.b, x.c));
  same(__ffma2_rn(one, two, three), __fmaf_rn(x.a, x.b, x.c), __fmaf_rn(x.b, x.c, x.a));
  same(__ffma2_rz(one, two, three), __fmaf_rz(x.a, x.b, x.c), __fmaf_rz(x.b, x.c, x.a));
#endif
  same(F32("{ .reg .b64 p, q; mov.b64 p, {%2, %1}; mov.b64 q, {%1, %2}; sub.ftz.f32x2 p, p, q; mov.b64 {_, %0}, p; }",
           "f"(x.a), "f"(x.b)),
       F32("sub.ftz.f32 %0, %1, %2;", "f"(x.a), "f"(x.b)));
}

KTEST_HOST("packed f32 arithmetic is that of each element") { compare_forms<packed_forms>(); }

__device__ void mixed_forms(triple x, comparison same) {
  const __half a = x.a, b = x.b;
  const __nv_bfloat16 c = x.a, d = x.b;
  same(F32("add.f32.f16 %0, %1, %2;", "h"(__half_as_ushort(a)), "f"(x.c)), __fadd_rn(a, x.c));
  same(F32("sub.rm.f32.bf16 %0, %1, %2;", "h"(__bfloat16_as_ushort(c)), "f"(x.c)), __fsub_rd(c, x.c));
  same(F32("fma.rz.f32.f16 %0, %1, %2, %3;", "h"(__half_as_ushort(a)), "h"(__half_as_ushort(b)), "f"(x.c)),
       __fmaf_rz(a, b, x.c));
  same(F32("fma.rn.sat.f32.bf16 %0, %1, %2, %3;", "h"(__bfloat16_as_ushort(c)), "h"(__bfloat16_as_ushort(d)), "f"(x.c)),
       F32("fma.rn.sat.f32 %0, %1, %2, %3;", "f"(float(c)), "f"(float(d)), "f"(x.c)));
}

KTEST_HOST("mixed precision widens exactly and rounds once") { compare_forms<mixed_forms>(); }

__device__ void extrema(triple x, comparison same) {
  same(F32("min.f32 %0, %1, %2, %3;", "f"(x.a), "f"(x.b), "f"(x.c)),
       F32("min.f32 %0, %1, %2; min.f32 %0, %0, %3;", "f"(x.a), "f"(x.b), "f"(x.c)));
  same(F32("max.ftz.NaN.f32 %0, %1, %2, %3;", "f"(x.a), "f"(x.b), "f"(x.c)),
       F32("max.ftz.NaN.f32 %0, %1, %2; max.ftz.NaN.f32 %0, %0, %3;", "f"(x.a), "f"(x.b), "f"(x.c)));
  same(F32("max.abs.f32 %0, %1, %2, %3;", "f"(x.a), "f"(x.b), "f"(x.c)),
       F32("max.f32 %0, %1, %2; max.f32 %0, %0, %3;", "f"(fabsf(x.a)), "f"(fabsf(x.b)), "f"(fabsf(x.c))));

  float least = x.b;
  float greatest = fabsf(x.c);
  for (int distance = 1; distance < 4; distance *= 2) {
    least = F32("min.f32 %0, %1, %2;", "f"(least), "f"(__shfl_xor_sync(~0U, least, distance)));
    greatest = F32("max.NaN.f32 %0, %1, %2;", "f"(greatest), "f"(__shfl_xor_sync(~0U, greatest, distance)));
  }
  const unsigned four = 0xFU << threadIdx.x / 4 * 4;
  same(F32("redux.sync.min.f32 %0, %1, %2;", "f"(x.b), "r"(four)), least);
  same(F32("redux.sync.max.abs.NaN.f32 %0, %1, %2;", "f"(x.c), "r"(four)), greatest);
}

KTEST_HOST("the extremum of three values, or of some lanes, is that of pairs") { compare_forms<extrema>(); }
