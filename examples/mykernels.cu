#include <ktest/ktest.hpp>

#include <cub/block/block_scan.cuh>
#include <numeric>

#include "my_kernels.cuh"

// The body is a kernel. Every thread runs it, once for each group size.
KTEST_DEVICE("block_sum counts every thread") {
  const int sum = block_sum(1);
  KTEST_CHECK(sum == ktest::group_size());
}

// The body runs on the host and launches kernels of its own.
KTEST_HOST("copy reaches the last item") {
  for (int n : ktest::each("n", {1, 1000, 4097})) {
    std::vector<float> items(n);
    std::iota(items.begin(), items.end(), 1.0f);
    for (ktest::config cfg : ktest::sweep(copy<float, 4>, ktest::cover(n / 4 + 1))) {
      ktest::buffer<float> from(items), to(n);
      ktest::launch(copy<float, 4>, cfg, from, to, n);
      KTEST_CHECK(to.to_host() == items);
    }
  }
}

// clang-format off
// This one needs no GPU: it reads the PTX that nvcc put into the program.
KTEST_EXPECT_PTX("copy moves 16 bytes at a time", copy<float, 4>, R"(
  CHECK: ld.global{{.*}}.v4
  CHECK: st.global.v4
)", ktest::has_no(".local"));
// clang-format on

// CUB's block algorithms are compiled for one group size, so the test names it.
KTEST_DEVICE("cub::BlockScan numbers the threads", ktest::group_sizes(96)) {
  int before = 0;
  cub::BlockScan<int, 96>().ExclusiveSum(1, before);
  KTEST_CHECK(before == ktest::rank());
}
