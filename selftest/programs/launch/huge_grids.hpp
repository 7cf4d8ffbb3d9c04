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

TEST_SUITE("huge") {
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
