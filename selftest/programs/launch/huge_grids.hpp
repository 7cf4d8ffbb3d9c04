// Indices beyond 32 bits under ktest::edge_groups, for any backend. test_edge_groups.py says what each must report.
#pragma once

#include <ktest/tensor.hpp>

#include <cstddef>

inline constexpr long long huge_count = (1LL << 32) + 512;

/// A group has fewer threads than elements, since AMD's GPUs allow fewer than 2^32 threads on an axis.
template <class Index, class Count>
__global__ void twice(const float* in, float* out, Count count) {
  const Index first = static_cast<Index>(blockIdx.x) * 256U;  // the index
  for (unsigned within = threadIdx.x; within < 256; within += blockDim.x) {
    const Index i = first + within;
    if (static_cast<Count>(i) < count) out[i] = 2 * in[i];
  }
}

/// Each group takes the next tile, whatever its own index, so those that run write the first ones.
static __global__ void fill_by_ticket(float* out, unsigned* tickets, unsigned* hashes) {
  __shared__ unsigned tile;
  if (threadIdx.x == 0) tile = atomicAdd(tickets, 1);
  __syncthreads();
  atomicXor(hashes, (blockIdx.x * 256 + threadIdx.x + 1) * 2654435761U);
  out[std::size_t{tile} * 256 + threadIdx.x] = 6;
}

template <class Index, class Count>
void check_twice(long long count, float expected = 6, int idle_groups = 0) {
  const ktest::tensor<float> in({count}, 3.0F);
  const ktest::tensor<float> wanted({count}, expected);
  ktest::tensor<float> out({count});
  const dim3 groups((count + 255) / 256 + idle_groups);
  ktest::launch(twice<Index, Count>, {groups, 128}, in, out, static_cast<Count>(count));
  KTEST_CHECK_RANGE(out, wanted);
}

/// Only its reads go wrong, and they stay in bounds and give the right values.
template <class Index>
__global__ void copy_diagonal(const float* in, float* out, Index size) {
  const Index row = blockIdx.x;
  out[row] = in[row * size + row];
}

template <class Index>
void check_diagonal() {
  constexpr int size = 70000;
  ktest::tensor<float> out({size});
  ktest::launch(copy_diagonal<Index>, {size, 1}, ktest::tensor<float>({size, size}, 6.0F), out, size);
  KTEST_CHECK_RANGE(out, ktest::tensor<float>({size}, 6.0F));
}

template <class Index>
__global__ void fill_by_stride(float* out, std::size_t count) {
  const Index stride = static_cast<Index>(gridDim.x) * blockDim.x;
  for (Index i = static_cast<Index>(blockIdx.x) * blockDim.x + threadIdx.x; static_cast<std::size_t>(i) < count;
       i += stride)
    out[i] = 6;
}

template <class Index>
void check_stride(long long count) {
  ktest::tensor<float> out({count});
  ktest::launch(fill_by_stride<Index>, {1 << 20, 256}, out, count);
  KTEST_CHECK_RANGE(out, ktest::tensor<float>({count}, 6.0F));
}

static __global__ void fill_by_pitch(float* out, unsigned pitch) {
  const unsigned offset = blockIdx.x * pitch;
  *reinterpret_cast<float*>(reinterpret_cast<char*>(out) + offset) = 6;
}

/// Each of its 32-bit values wraps around on purpose.
static __global__ void wrap_around(const char* table, char* ring, char* out, unsigned slots) {
  __shared__ unsigned low_of_first;
  const std::size_t first = (std::size_t{blockIdx.x} << 11) + (std::size_t{1} << 32);
  const auto low = static_cast<unsigned>(first + threadIdx.x);
  if (threadIdx.x == 0) low_of_first = low;
  __syncthreads();
  const unsigned hash = (blockIdx.x + 9) * 500000009U;
  ring[low] = table[(first >> 32 << 32) + low];
  out[first + (low - low_of_first)] = static_cast<char>(table[hash % slots] | table[hash >> 1] | table[low & 1023]);
}

/// A quotient does not show whether its dividend was an index or a hash.
static __global__ void fill_by_rows(float* out, unsigned columns) {
  const unsigned i = blockIdx.x * 256 + threadIdx.x;
  out[std::size_t{i / columns} * columns + i % columns] = 6;
}

TEST_SUITE("huge") {
  KTEST_HOST("reads at a wide index", ktest::edge_groups(1)) { check_diagonal<long long>(); }
  KTEST_HOST("reads at an index that wraps around", ktest::edge_groups(1)) { check_diagonal<unsigned>(); }
  KTEST_HOST("strides with a wide index", ktest::edge_groups(1)) { check_stride<std::size_t>(5LL << 30); }
  KTEST_HOST("strides until an int is negative", ktest::edge_groups(1)) { check_stride<int>(1LL << 32); }
  KTEST_HOST("strides for ever", ktest::edge_groups(1)) { check_stride<unsigned>(1LL << 32); }

  KTEST_HOST("has an offset in bytes that wraps around", ktest::edge_groups(1)) {
    ktest::launch(fill_by_pitch, {5 << 20, 1}, ktest::tensor<float>({5 << 20, 256}), 1024);
  }

  KTEST_HOST("wraps around on purpose", ktest::edge_groups(2)) {
    const ktest::tensor<char> table({17LL << 30}, char{1});
    ktest::tensor<char> out({17LL << 30});
    ktest::launch(wrap_around, {1 << 20, 32}, table, ktest::tensor<char>({1LL << 32}), out, 4000000000U);
    KTEST_CHECK_RANGE(out, ktest::tensor<char>({17LL << 30}, char{1}));
  }

  KTEST_HOST("divides an index that wraps around", ktest::edge_groups(1)) {
    ktest::tensor<float> out({huge_count});
    ktest::launch(fill_by_rows, {dim3(huge_count / 256), 128}, out, 512);
    KTEST_CHECK_RANGE(out, ktest::tensor<float>({huge_count}, 6.0F));
  }

  KTEST_HOST("sets its input", ktest::edge_groups(1)) {
    ktest::tensor<float> in({huge_count});
    ktest::tensor<float> out({huge_count});
    KTEST_REQUIRE_SUCCESS(cudaMemset(in.data(), 0, huge_count * sizeof(float)));
    ktest::launch(twice<long long, long long>, {dim3(huge_count / 256), 128}, in, out, huge_count);
    KTEST_CHECK_RANGE(out, ktest::tensor<float>({huge_count}, 0.0F));
  }

  KTEST_HOST("has a wide index", ktest::edge_groups(2)) { check_twice<long long, long long>(huge_count); }
  KTEST_HOST("is wrong at the edges", ktest::edge_groups(2)) { check_twice<long long, long long>(huge_count, 7); }
  KTEST_HOST("has a negative index", ktest::edge_groups(2)) { check_twice<int, long long>(1LL << 32); }
  KTEST_HOST("takes its index for huge", ktest::edge_groups(2)) { check_twice<int, std::size_t>(1LL << 32); }
  KTEST_HOST("has an index that wraps around", ktest::edge_groups(2)) { check_twice<unsigned, long long>(huge_count); }
  KTEST_HOST("has a count that wraps around", ktest::edge_groups(2)) { check_twice<int, int>(huge_count); }
  KTEST_HOST("has an unsigned index that fits", ktest::edge_groups(2)) { check_twice<unsigned, unsigned>(3LL << 30); }
  KTEST_HOST("has idle groups", ktest::edge_groups(2)) { check_twice<long long, long long>(huge_count, 6, 2); }
  KTEST_HOST("has idle groups at an unsigned index", ktest::edge_groups(2)) {
    check_twice<unsigned, unsigned>(3LL << 30, 6, 2);
  }

  KTEST_HOST("takes tickets", ktest::edge_groups(2)) {
    ktest::tensor<float> out({huge_count});
    ktest::buffer<unsigned> counters(2, 0);
    ktest::launch(fill_by_ticket, {dim3(huge_count / 256), 128}, out, counters, counters.data() + 1);
    KTEST_CHECK_RANGE(out, ktest::tensor<float>({huge_count}, 6.0F));
  }
}
