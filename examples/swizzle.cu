// A tile of a matrix product on tensor cores, before and after its shared memory is swizzled. The first test is there
// to fail. Build it for sm_80 or later.
#include <cuda_fp16.h>

#include <ktest/tensor.hpp>
#include <vector>

constexpr int depth = 64;  // so a row takes 128 bytes, and every row begins in the same bank
constexpr int chunks = depth / 8;

/// Where 8 halves of a row lie in a tile. The swizzle moves each of 8 rows' chunks to banks of its own.
template <bool Swizzles>
__device__ int place_of(int row, int chunk) {
  return row * chunks + (Swizzles ? chunk ^ row % 8 : chunk);
}

/// One warp multiplies a, which is 16 x 64, by the transpose of b, which is 8 x 64.
template <bool Swizzles>
__global__ void product(const __half* a, const __half* b, float* c) {
#if __CUDA_ARCH__ >= 800
  __shared__ uint4 tile_a[16 * chunks], tile_b[8 * chunks];
  const int lane = ktest::lane();
  for (int i = lane; i < 16 * chunks; i += 32)
    tile_a[place_of<Swizzles>(i / chunks, i % chunks)] = reinterpret_cast<const uint4*>(a)[i];
  for (int i = lane; i < 8 * chunks; i += 32)
    tile_b[place_of<Swizzles>(i / chunks, i % chunks)] = reinterpret_cast<const uint4*>(b)[i];
  __syncwarp();

  float4 sum{};
  for (int chunk = 0; chunk < chunks; chunk += 2) {
    uint4 x;
    uint2 y;
    const auto row_a = __cvta_generic_to_shared(&tile_a[place_of<Swizzles>(lane % 16, chunk + lane / 16)]);
    const auto row_b = __cvta_generic_to_shared(&tile_b[place_of<Swizzles>(lane % 8, chunk + lane / 8 % 2)]);
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x.x), "=r"(x.y), "=r"(x.z), "=r"(x.w)
                 : "l"(row_a));
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];" : "=r"(y.x), "=r"(y.y) : "l"(row_b));
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
        "%3};"
        : "+f"(sum.x), "+f"(sum.y), "+f"(sum.z), "+f"(sum.w)
        : "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w), "r"(y.x), "r"(y.y));
  }
  reinterpret_cast<float2*>(c)[lane] = {sum.x, sum.y};
  reinterpret_cast<float2*>(c)[lane + 32] = {sum.z, sum.w};
#endif
}

template <bool Swizzles>
void check_product() {
  const std::vector<__half> a = ktest::normal<__half>(16 * depth, 0, 1), b = ktest::normal<__half>(8 * depth, 0, 1);
  std::vector<double> expected(16 * 8);
  for (int i = 0; i < 16 * 8; ++i) {
    for (int k = 0; k < depth; ++k)
      expected[i] += __half2float(a[i / 8 * depth + k]) * __half2float(b[i % 8 * depth + k]);
  }
  ktest::tensor<float> c({16, 8});
  ktest::launch(product<Swizzles>, {1, 32}, ktest::tensor<__half>({16, depth}, a), ktest::tensor<__half>({8, depth}, b),
                c);
  KTEST_CHECK_RANGE(c, expected, ktest::absolute(1e-4));
}

KTEST_HOST("plain rows", ktest::needs(ktest::sm(80)), ktest::no_bank_conflicts()) { check_product<false>(); }

KTEST_HOST("swizzled rows", ktest::needs(ktest::sm(80)), ktest::no_bank_conflicts(), ktest::finite()) {
  check_product<true>();
}
