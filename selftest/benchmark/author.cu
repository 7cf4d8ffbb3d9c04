// What tensors and the simulator's optional tools cost. A test that is timed prints its median CPU seconds.
#include <algorithm>
#include <cstdio>
#include <ctime>
#include <ktest/tensor.hpp>
#include <vector>

#include "workloads.cuh"

template <class Work>
void print_time(Work work) {
  std::vector<double> samples;
  for (int round = 0; round < 7; ++round) {
    const std::clock_t start = std::clock();
    work();
    samples.push_back(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  std::sort(samples.begin(), samples.end());
  std::printf("seconds %f\n", samples[samples.size() / 2]);
}

template <class T>
void time_kernel(void (*kernel)(int, const T*, const T*, T*), int n, dim3 grid, dim3 group) {
  const ktest::buffer<T> x(ktest::uniform<T>(n, 1, 1000)), y(ktest::uniform<T>(n, 1, 1000));
  ktest::buffer<T> out(n, 0);
  print_time([&] { ktest::launch(kernel, {grid, group}, n, x, y, out); });
}

KTEST_HOST("saxpy") { time_kernel(as_cuda::saxpy, 1 << 20, 1 << 12, 256); }
KTEST_HOST("product") { time_kernel(as_cuda::product, 1 << 15, dim3(8, 16), dim3(16, 16)); }
KTEST_HOST("reduction") { time_kernel(as_cuda::reduction, 1 << 18, 1 << 10, 256); }
KTEST_HOST("histogram") { time_kernel(as_cuda::histogram, 1 << 20, 1 << 12, 256); }
KTEST_HOST("branches") { time_kernel(as_cuda::branches, 1 << 17, 1 << 9, 256); }

void time_comparison(ktest::layout how) {
  const std::vector<float> values = ktest::uniform<float>(10'000'000, 0, 1);
  const ktest::tensor<float> actual({10'000, 1000}, values, how);
  print_time([&] { KTEST_CHECK_RANGE(actual, values, ktest::approx()); });
}

KTEST_HOST("dense") { time_comparison(ktest::dense); }
KTEST_HOST("padded") { time_comparison(ktest::padded(3)); }

__global__ void add_one(const float* in, float* out, long long count) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < count) out[i] = in[i] + 1;
}

KTEST_HOST("overflow", ktest::edge_groups(2)) {
  constexpr long long count = 1LL << 32;
  ktest::launch(add_one, {count / 256, 256}, ktest::tensor<float>({count}, 1.0F), ktest::tensor<float>({count}), count);
}
