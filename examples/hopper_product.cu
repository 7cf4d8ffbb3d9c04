// A matrix product with TMA and wgmma, and two mistakes that give right answers for a long time.
// Build it with -lineinfo -gencode=arch=compute_90a,code=compute_90a.
#include <cuda.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <ktest/tensor.hpp>
#include <type_traits>
#include <vector>

// A block is one warpgroup, and makes one tile of the result. A row of an operand's tile takes 128 bytes.
constexpr int tile_m = 64, tile_n = 16, tile_k = 64;
constexpr int stages = 2;

struct alignas(1024) stage {  // the swizzle repeats every 1024 bytes
  __half a[tile_m][tile_k];
  __half b[tile_n][tile_k];
};

__device__ unsigned shared_address(const void* at) { return static_cast<unsigned>(__cvta_generic_to_shared(at)); }

// ---- mbarriers

__device__ void initialise(std::uint64_t& barrier) {
  asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(shared_address(&barrier)) : "memory");
}

__device__ void arrive_and_expect(std::uint64_t& barrier, unsigned bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(shared_address(&barrier)), "r"(bytes)
               : "memory");
}

__device__ void wait(std::uint64_t& barrier, int parity) {
  asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared.b64 done, [%0], %1; @!done bra again; }"
               :
               : "r"(shared_address(&barrier)), "r"(parity)
               : "memory");
}

// ---- TMA. A load fills what lies outside the tensor with zeros, and a store leaves it out.

__device__ void load_box(void* tile, const CUtensorMap& map, int row, int column, std::uint64_t& barrier) {
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
               :
               : "r"(shared_address(tile)), "l"(&map), "r"(column), "r"(row), "r"(shared_address(&barrier))
               : "memory");
}

__device__ void store_box(const void* tile, const CUtensorMap& map, int row, int column) {
  asm volatile(
      "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
      "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
      :
      : "l"(&map), "r"(column), "r"(row), "r"(shared_address(tile))
      : "memory");
}

__device__ void fence_async_proxy() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

// ---- wgmma

/// Groups of 8 rows lie 1024 bytes apart, with the swizzle of 128 bytes.
__device__ std::uint64_t descriptor_of(const __half* start) {
  return (shared_address(start) & 0x3FFFF) >> 4 | std::uint64_t{1024 >> 4} << 32 | std::uint64_t{1} << 62;
}

__device__ void start_product(float (&sum)[8], const stage& tiles) {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  for (int k = 0; k < tile_k; k += 16) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n16k16.f32.f16.f16 {%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, 1, 1, 1, 0, 0;"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3]), "+f"(sum[4]), "+f"(sum[5]), "+f"(sum[6]), "+f"(sum[7])
        : "l"(descriptor_of(&tiles.a[0][k])), "l"(descriptor_of(&tiles.b[0][k]))
        : "memory");
  }
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/// Naming the accumulator keeps the compiler from using it before the wait.
__device__ void wait_for_products(float (&sum)[8]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;"
               : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3]), "+f"(sum[4]), "+f"(sum[5]), "+f"(sum[6]),
                 "+f"(sum[7])
               :
               : "memory");
}

enum class mistake : std::uint8_t { none, early_refill, no_proxy_fence };

/// c = a times the transpose of b, all row by row.
template <mistake Mistake>
__global__ void product(const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
                        const __grid_constant__ CUtensorMap c, int k) {
  __shared__ stage tiles[stages];
  alignas(128) __shared__ float result[tile_m][tile_n];
  __shared__ std::uint64_t is_full[stages];
  const int thread = ktest::rank();
  const int row = static_cast<int>(blockIdx.y) * tile_m, column = static_cast<int>(blockIdx.x) * tile_n;
  const int steps = (k + tile_k - 1) / tile_k;
  const auto fill = [&](int step) {
    if (thread != 0 || step >= steps) return;
    arrive_and_expect(is_full[step % stages], sizeof(stage));
    load_box(tiles[step % stages].a, a, row, step * tile_k, is_full[step % stages]);
    load_box(tiles[step % stages].b, b, column, step * tile_k, is_full[step % stages]);
  };

  if (thread < stages) initialise(is_full[thread]);
  fence_async_proxy();
  __syncthreads();
  for (int step = 0; step < stages; ++step) fill(step);

  float sum[8] = {};
  for (int step = 0; step < steps; ++step) {
    wait(is_full[step % stages], step / stages % 2);
    start_product(sum, tiles[step % stages]);
    if (Mistake != mistake::early_refill) wait_for_products(sum);
    __syncthreads();
    fill(step + stages);
  }
  wait_for_products(sum);

  for (int i = 0; i < 8; ++i)
    result[thread / 32 * 16 + i / 2 % 2 * 8 + thread % 32 / 4][i / 4 * 8 + thread % 4 * 2 + i % 2] = sum[i];
  if (Mistake != mistake::no_proxy_fence) fence_async_proxy();
  __syncthreads();
  if (thread == 0) store_box(result, c, row, column);
}

/// It comes through the runtime, so the program also starts on a machine with no driver.
auto* encode_tiled() {
  void* found = nullptr;
#if CUDART_VERSION >= 12050
  KTEST_REQUIRE_SUCCESS(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &found, 12000, cudaEnableDefault));
#else
  KTEST_REQUIRE_SUCCESS(cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &found, cudaEnableDefault));
#endif
  return reinterpret_cast<decltype(cuTensorMapEncodeTiled)*>(found);
}

/// A map lists the innermost axis first.
template <class T>
CUtensorMap map_of(ktest::tensor<T>& matrix, cuuint32_t box_rows, cuuint32_t box_columns, CUtensorMapSwizzle swizzle) {
  const cuuint64_t sizes[] = {static_cast<cuuint64_t>(matrix.shape(1)), static_cast<cuuint64_t>(matrix.shape(0))};
  const cuuint64_t row_bytes = matrix.stride(0) * sizeof(T);
  const cuuint32_t box[] = {box_columns, box_rows}, steps[] = {1, 1};
  const auto type = std::is_same_v<T, float> ? CU_TENSOR_MAP_DATA_TYPE_FLOAT32 : CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
  CUtensorMap map{};
  const CUresult status =
      encode_tiled()(&map, type, 2, matrix.data(), sizes, &row_bytes, box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
                     swizzle, CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  KTEST_REQUIRE(status == CUDA_SUCCESS);
  return map;
}

/// TMA needs rows that begin at multiples of 16 bytes.
ktest::layout aligned_rows(int columns) { return ktest::padded(8 - columns % 8); }

template <mistake Mistake>
void check_product(int m, int n, int k) {
  const std::vector<__half> left = ktest::normal<__half>(std::size_t{1} * m * k, 0, 1);
  const std::vector<__half> right = ktest::normal<__half>(std::size_t{1} * n * k, 0, 1);
  std::vector<double> expected(std::size_t{1} * m * n);
  for (int at = 0; at < m * n; ++at) {
    for (int i = 0; i < k; ++i)
      expected[at] += __half2float(left[at / n * k + i]) * __half2float(right[at % n * k + i]);
  }
  ktest::tensor<__half> a({m, k}, left, aligned_rows(k)), b({n, k}, right, aligned_rows(k));
  ktest::tensor<float> c({m, n}, aligned_rows(n));
  const dim3 grid((n + tile_n - 1) / tile_n, (m + tile_m - 1) / tile_m);
  ktest::launch(product<Mistake>, {grid, 128}, map_of(a, tile_m, tile_k, CU_TENSOR_MAP_SWIZZLE_128B),
                map_of(b, tile_n, tile_k, CU_TENSOR_MAP_SWIZZLE_128B),
                map_of(c, tile_m, tile_n, CU_TENSOR_MAP_SWIZZLE_NONE), k);
  KTEST_CHECK_RANGE(c, expected, ktest::absolute(k * 0x1p-18));
}

KTEST_HOST("the product is right at the edges of its tiles", ktest::needs(ktest::sm(90))) {
  for (int m : ktest::each("m", {1, tile_m + 1}))
    for (int n : ktest::each("n", {tile_n, tile_n + 4}))
      for (int k : ktest::each("k", ktest::edge_sizes(tile_k))) check_product<mistake::none>(m, n, k);
}

KTEST_EXPECT_PTX("the products overlap", product<mistake::none>, ktest::has("wgmma.mma_async"),
                 ktest::no_ptxas_warnings());

// Run these with --no-skip. Their results are right on the simulator, and each fails with a finding.
KTEST_HOST("a stage is refilled too early", doctest::skip()) { check_product<mistake::early_refill>(64, 16, 192); }
KTEST_HOST("the proxy fence is missing", doctest::skip()) { check_product<mistake::no_proxy_fence>(64, 16, 64); }
