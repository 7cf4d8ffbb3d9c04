// Compares CUTLASS's GEMM with a native loop: cutlass_gemm SIZE [time]
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "../../benchmark/timing.cuh"
#include "cutlass_gemm.cuh"

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): its message is printed
  const int n = count > 1 ? std::atoi(words[1]) : 0;
  require(n > 0, "reading the arguments");
  const std::vector<float> a = normal_values(n * n, 1), b = normal_values(n * n, 2);
  std::vector<float> c(a.size());
  const auto *const on_a = to_device<cutlass::half_t>(a), *const on_b = to_device<cutlass::half_t>(b);
  float* const on_c = to_device<float>(c);
  const auto natively = [&] { native_product(n, a.data(), b.data(), c.data()); };
  const auto on_device = [&] { require(cutlass_gemm::multiply(n, on_a, on_b, on_c), "the launch"); };
  natively();
  on_device();
  require_near(on_c, c, 1e-3F);
  if (count == 2) return std::puts("as expected"), 0;
  const double native = milliseconds(natively);
  const double ours = milliseconds(on_device);
  std::printf("CUTLASS at %d^3: %.0f ms, %.2f times a native loop's %.0f ms\n", n, ours, ours / native, native);
}
