// What the benchmarks of ML kernels share: their data, the timer, and the native matrix product.
#pragma once

#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <random>
#include <vector>

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "%s failed\n", what);
  std::exit(1);
}

/// The median of five runs, in CPU milliseconds.
template <class Work>
double milliseconds(Work work) {
  double all[5];
  for (double& each : all) {
    const std::clock_t start = std::clock();
    work();
    require(cudaDeviceSynchronize() == cudaSuccess, "the simulator");
    each = static_cast<double>(std::clock() - start) * 1e3 / CLOCKS_PER_SEC;
  }
  std::sort(all, all + 5);
  return all[2];
}

/// Normally distributed, and exact as halves.
inline std::vector<float> normal_values(int count, unsigned seed) {
  std::mt19937 draw(seed);
  std::normal_distribution<float> normal;
  std::vector<float> values(static_cast<std::size_t>(count));
  for (float& each : values) each = __half2float(__float2half(normal(draw)));
  return values;
}

template <class T>
T* to_device(const std::vector<float>& values) {
  const std::vector<T> converted(values.begin(), values.end());
  T* copy = nullptr;
  require(cudaMalloc(&copy, values.size() * sizeof(T)) == cudaSuccess, "cudaMalloc");
  cudaMemcpy(copy, converted.data(), values.size() * sizeof(T), cudaMemcpyDefault);
  return copy;
}

inline void require_near(const float* on_device, const std::vector<float>& expected, float tolerance) {
  std::vector<float> actual(expected.size());
  cudaMemcpy(actual.data(), on_device, actual.size() * sizeof(float), cudaMemcpyDefault);
  for (std::size_t index = 0; index < actual.size(); ++index)
    require(std::fabs(actual[index] - expected[index]) <= tolerance, "comparing the results");
}

/// Square matrices, row by row.
__attribute__((noipa)) inline void native_product(int n, const float* a, const float* b, float* c) {
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      float sum = 0;
      for (int k = 0; k < n; ++k) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
  }
}
