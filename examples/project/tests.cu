#include <ktest/ktest.hpp>

__global__ void saxpy(int n, float a, const float* x, float* y) {
  const long long i = ktest::global_rank();
  if (i < n) y[i] = a * x[i] + y[i];
}

KTEST_HOST("saxpy scales and adds") {
  for (ktest::config cfg : ktest::sweep(saxpy, ktest::cover(3))) {
    ktest::buffer<float> x{1, 2, 3}, y(3, 10.0f);
    ktest::launch(saxpy, cfg, 3, 2.0f, x, y);
    KTEST_CHECK(y.to_host() == std::vector<float>{12, 14, 16});
  }
}

KTEST_EXPECT_PTX("saxpy fuses its multiply and add", saxpy, ktest::has("fma.rn.f32"));
