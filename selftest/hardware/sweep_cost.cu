// Prints what ktest's sweep costs beside the same launches through the bare runtime.
#include <chrono>
#include <cstdio>
#include <ktest/ktest.hpp>
#include <vector>

__global__ void store_rank(int* out) { out[threadIdx.x] = static_cast<int>(threadIdx.x); }

/// The first round is not counted, since it loads the kernel.
template <class Round>
double microseconds_for(Round round) {
  constexpr int rounds = 50;
  round();
  const auto start = std::chrono::steady_clock::now();
  for (int index = 0; index < rounds; ++index) round();
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() / rounds;
}

KTEST_HOST("the cost of a sweep") {
  ktest::buffer<int> out(ktest::device().max_group_size, 0);
  std::vector<ktest::config> configs;
  for (const ktest::config& each : ktest::sweep(store_rank)) configs.push_back(each);

  const double swept = microseconds_for([&] {
    for (const ktest::config& each : ktest::sweep(store_rank)) ktest::launch(store_rank, each, out);
  });
  const double bare = microseconds_for([&] {
    for (const ktest::config& each : configs) {
      store_rank<<<each.grid, each.group>>>(out.data());
      cudaDeviceSynchronize();
    }
  });
  KTEST_CHECK_RANGE(out, ktest::iota<int>(out.size()));
  std::printf("%zu launches: %.0f us in a sweep, %.0f us bare, ratio %.2f\n", configs.size(), swept, bare,
              swept / bare);
}
