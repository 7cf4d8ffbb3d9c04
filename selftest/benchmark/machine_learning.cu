// Times the types and the kernels of machine learning: machine_learning halves|wmma|attention
#include <cuda_bf16.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <string>

#include "timing.cuh"

// NOLINTBEGIN(bugprone-implicit-widening-*): the kernels have 32-bit indices, as real ones do
namespace {

// ---- One instruction alone, so that nothing else hides its cost

/// Four chains of the instruction, as in dot products. %0 is a chain's value, and %2 and %4 are operands with random
/// significands, whose signs alternate. %1, %3 and %5 are the same in 16 bits.
#define CHAINS(name, statement)                                                                                   \
  __global__ void name(unsigned* out) {                                                                           \
    const unsigned rank = blockIdx.x * blockDim.x + threadIdx.x;                                                  \
    unsigned terms[16], values[4] = {};                                                                           \
    unsigned short halves[4] = {};                                                                                \
    _Pragma("unroll") for (unsigned index = 0; index < 16; ++index) {                                             \
      const unsigned mixed = (rank * 16 + index + 1) * 2654435761U;                                               \
      terms[index] =                                                                                              \
          ((mixed ^ mixed >> 15) * 2246822519U >> 4 & 0x07FF07FF) | (index % 2 == 0 ? 0x38003800 : 0xB800B800);   \
    }                                                                                                             \
    _Pragma("unroll 1") for (int round = 0; round < 64; ++round) {                                                \
      _Pragma("unroll") for (int index = 0; index < 64; ++index) {                                                \
        const unsigned a = terms[index / 4 * 5 % 16], b = terms[index % 4 * 2];                                   \
        asm volatile(statement ";"                                                                                \
                     : "+r"(values[index % 4]), "+h"(halves[index % 4])                                           \
                     : "r"(a), "h"(static_cast<unsigned short>(a)), "r"(b), "h"(static_cast<unsigned short>(b))); \
      }                                                                                                           \
    }                                                                                                             \
    for (int index = 0; index < 4; ++index) out[rank] += values[index] + halves[index];                           \
  }

CHAINS(add_f32, "add.f32 %0, %0, %2")
CHAINS(add_f16, "add.f16 %1, %1, %3")
CHAINS(add_f16x2, "add.f16x2 %0, %0, %2")
CHAINS(add_bf16, "add.bf16 %1, %1, %3")
CHAINS(add_bf16x2, "add.bf16x2 %0, %0, %2")
CHAINS(fma_f32, "fma.rn.f32 %0, %2, %4, %0")
CHAINS(fma_f16, "fma.rn.f16 %1, %3, %5, %1")
CHAINS(fma_f16x2, "fma.rn.f16x2 %0, %2, %4, %0")
CHAINS(fma_bf16, "fma.rn.bf16 %1, %3, %5, %1")
CHAINS(fma_bf16x2, "fma.rn.bf16x2 %0, %2, %4, %0")
CHAINS(max_f32, "max.f32 %0, %0, %2")
CHAINS(max_f16x2, "max.f16x2 %0, %0, %2")
CHAINS(to_f16, "cvt.rn.f16.f32 %1, %2")
CHAINS(to_f16x2, "cvt.rn.f16x2.f32 %0, %2, %4")
CHAINS(from_f16, "cvt.f32.f16 %0, %3")
CHAINS(to_bf16, "cvt.rn.bf16.f32 %1, %2")
CHAINS(to_bf16x2, "cvt.rn.bf16x2.f32 %0, %2, %4")
CHAINS(from_bf16, "cvt.f32.bf16 %0, %3")

void time_halves() {
  using kernel = void(unsigned*);
  const struct {
    const char* name;
    kernel *narrow, *single;
  } pairs[] = {
      {"add.f16", add_f16, add_f32},       {"add.f16x2", add_f16x2, add_f32},      {"add.bf16", add_bf16, add_f32},
      {"add.bf16x2", add_bf16x2, add_f32}, {"fma.f16", fma_f16, fma_f32},          {"fma.f16x2", fma_f16x2, fma_f32},
      {"fma.bf16", fma_bf16, fma_f32},     {"fma.bf16x2", fma_bf16x2, fma_f32},    {"max.f16x2", max_f16x2, max_f32},
      {"cvt.f16.f32", to_f16, add_f32},    {"cvt.f16x2.f32", to_f16x2, add_f32},   {"cvt.f32.f16", from_f16, add_f32},
      {"cvt.bf16.f32", to_bf16, add_f32},  {"cvt.bf16x2.f32", to_bf16x2, add_f32}, {"cvt.f32.bf16", from_bf16, add_f32},
  };
  unsigned* const out = to_device<unsigned>(std::vector<float>(128 * 256));
  const auto time = [&](kernel* which) { return milliseconds([&] { which<<<128, 256>>>(out); }); };
  for (const auto& each : pairs) {
    const double narrow = time(each.narrow);
    std::printf("%s: %.1f ms, %.2f times f32\n", each.name, narrow, narrow / time(each.single));
  }
}

// ---- A product with wmma, in which each warp computes one tile

__global__ void wmma_product(int n, const half* a, const half* b, float* c) {
  using namespace nvcuda::wmma;
  const int row = static_cast<int>(blockIdx.y) * 16;
  const int column = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x) / 32 * 16;
  fragment<matrix_a, 16, 16, 16, half, row_major> from_a;
  fragment<matrix_b, 16, 16, 16, half, row_major> from_b;
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(sums, 0);
  for (int k = 0; k < n; k += 16) {
    load_matrix_sync(from_a, a + row * n + k, n);
    load_matrix_sync(from_b, b + k * n + column, n);
    mma_sync(sums, from_a, from_b, sums);
  }
  store_matrix_sync(c + row * n + column, sums, n, mem_row_major);
}

void time_wmma() {
  constexpr int n = 256;
  const std::vector<float> a = normal_values(n * n, 1), b = normal_values(n * n, 2);
  std::vector<float> c(n * n);
  const half *const on_a = to_device<half>(a), *const on_b = to_device<half>(b);
  float* const on_c = to_device<float>(c);
  const double native = milliseconds([&] { native_product(n, a.data(), b.data(), c.data()); });
  const double ours = milliseconds([&] { wmma_product<<<dim3(n / 64, n / 16), 128>>>(n, on_a, on_b, on_c); });
  require_near(on_c, c, 1e-3F);
  std::printf("wmma at 256^3: %.1f ms, %.2f times a native loop's %.1f ms\n", ours, ours / native, native);
}

// ---- Attention, as FlashAttention-2 computes it: cp.async, ldmatrix, mma and an online softmax

constexpr int heads = 8, length = 512, depth = 64, tile_rows = 64;
using shared_tile = half[tile_rows][depth + 8];

__device__ void load_tile(shared_tile& to, const half* from) {
  for (unsigned index = threadIdx.x; index < tile_rows * depth / 8; index += blockDim.x)
    __pipeline_memcpy_async(&to[index / 8][index % 8 * 8], from + index * 8, 16);
  __pipeline_commit();
}

/// The 16 by 16 elements from this row and column.
template <bool Transposes>
__device__ void load_fragment(unsigned (&to)[4], const shared_tile& from, unsigned row, unsigned column) {
  const half* const own = &from[row + threadIdx.x % 16][column + threadIdx.x % 32 / 16 * 8];
  if (Transposes) {  // NOLINT(bugprone-branch-clone): it does not compare the assembly
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "l"(own));
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "l"(own));
  }
}

__device__ void multiply(float (&d)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, "
      "%3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

__device__ unsigned pair_of(const float* values) {
  const half2 pair = __floats2half2_rn(values[0], values[1]);
  return reinterpret_cast<const unsigned&>(pair);
}

__global__ void attention(const half* q, const half* k, const half* v, float* out) {
  __shared__ __align__(16) shared_tile keys, values;
  const unsigned head = blockIdx.y * length * depth;
  const unsigned first_row = threadIdx.x / 32 * 16;
  load_tile(keys, q + head + blockIdx.x * tile_rows * depth);
  __pipeline_wait_prior(0);
  __syncthreads();
  unsigned queries[4][4], b[4];
  for (int step = 0; step < 4; ++step) load_fragment<false>(queries[step], keys, first_row, 16 * step);

  float sums[8][4] = {}, largest[2] = {-INFINITY, -INFINITY}, totals[2] = {};
#pragma unroll 1
  for (int first = 0; first < length; first += tile_rows) {
    __syncthreads();
    load_tile(keys, k + head + first * depth);
    load_tile(values, v + head + first * depth);
    __pipeline_wait_prior(0);
    __syncthreads();
    float scores[8][4] = {};
#pragma unroll
    for (int index = 0; index < 16; ++index) {
      load_fragment<false>(b, keys, index / 4 * 16, index % 4 * 16);
      multiply(scores[index / 4 * 2], queries[index % 4], b[0], b[2]);
      multiply(scores[index / 4 * 2 + 1], queries[index % 4], b[1], b[3]);
    }
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      float next = largest[row];
      for (const auto& each : scores) next = fmaxf(next, fmaxf(each[2 * row], each[2 * row + 1]));
      for (const int distance : {1, 2}) next = fmaxf(next, __shfl_xor_sync(~0U, next, distance));
      const float correction = __expf((largest[row] - next) * 0.125F);
      largest[row] = next;
      totals[row] *= correction;
#pragma unroll
      for (int index = 0; index < 16; ++index) {
        float& score = scores[index / 2][2 * row + index % 2];
        totals[row] += score = __expf((score - next) * 0.125F);
        sums[index / 2][2 * row + index % 2] *= correction;
      }
    }
#pragma unroll
    for (int index = 0; index < 16; ++index) {
      const float(*const weights)[4] = scores + index / 4 * 2;
      const unsigned a[4] = {pair_of(weights[0]), pair_of(weights[0] + 2), pair_of(weights[1]),
                             pair_of(weights[1] + 2)};
      load_fragment<true>(b, values, index / 4 * 16, index % 4 * 16);
      multiply(sums[index % 4 * 2], a, b[0], b[1]);
      multiply(sums[index % 4 * 2 + 1], a, b[2], b[3]);
    }
  }
#pragma unroll
  for (int row = 0; row < 2; ++row) {
    for (const int distance : {1, 2}) totals[row] += __shfl_xor_sync(~0U, totals[row], distance);
    float* const own = out + head + (blockIdx.x * tile_rows + first_row + 8 * row + threadIdx.x % 32 / 4) * depth;
#pragma unroll
    for (int index = 0; index < 16; ++index)
      own[index / 2 * 8 + threadIdx.x % 4 * 2 + index % 2] = sums[index / 2][2 * row + index % 2] / totals[row];
  }
}

__attribute__((noipa)) void native_attention(const float* q, const float* k, const float* v, float* out) {
  for (int row = 0; row < heads * length; ++row, q += depth, out += depth) {
    const int head = row / length * length * depth;
    float scores[length] = {}, sums[depth] = {}, total = 0;
    for (int key = 0; key < length; ++key) {
      for (int index = 0; index < depth; ++index) scores[key] += q[index] * k[head + key * depth + index];
    }
    const float largest = *std::max_element(scores, scores + length);
    for (int key = 0; key < length; ++key) {
      const float weight = std::exp((scores[key] - largest) * 0.125F);
      total += weight;
      for (int index = 0; index < depth; ++index) sums[index] += weight * v[head + key * depth + index];
    }
    for (int index = 0; index < depth; ++index) out[index] = sums[index] / total;
  }
}

void time_attention() {
  constexpr int count = heads * length * depth;
  const std::vector<float> q = normal_values(count, 1), k = normal_values(count, 2), v = normal_values(count, 3);
  std::vector<float> out(count);
  const half *const on_q = to_device<half>(q), *const on_k = to_device<half>(k), *const on_v = to_device<half>(v);
  float* const on_out = to_device<float>(out);
  const double native = milliseconds([&] { native_attention(q.data(), k.data(), v.data(), out.data()); });
  const double ours =
      milliseconds([&] { attention<<<dim3(length / tile_rows, heads), 128>>>(on_q, on_k, on_v, on_out); });
  require_near(on_out, out, 2e-3F);
  std::printf("attention at 8 x 512 x 64: %.0f ms, %.2f times a native loop's %.0f ms\n", ours, ours / native, native);
}

}  // namespace
// NOLINTEND(bugprone-implicit-widening-*)

int main(int count, char** words) {
  const std::string name = count == 2 ? words[1] : "";
  require(name == "halves" || name == "wmma" || name == "attention", "reading the arguments");
  (name == "halves" ? time_halves : name == "wmma" ? time_wmma : time_attention)();
}
