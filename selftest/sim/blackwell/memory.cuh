// Accesses of 256 bits, and st.bulk.
#pragma once

#include <vector>

#include <ktest/ktest.hpp>

template <class Element>
struct alignas(32) wide {
  static constexpr int count = 32 / sizeof(Element);
  Element at[count];
};

template <class Element>
__global__ void reverse_each(const Element* in, Element* out) {
  const wide<Element> loaded = reinterpret_cast<const wide<Element>*>(in)[threadIdx.x];
  wide<Element> reversed;
  for (int index = 0; index < loaded.count; ++index) reversed.at[index] = loaded.at[loaded.count - 1 - index];
  reinterpret_cast<wide<Element>*>(out)[threadIdx.x] = reversed;
}

KTEST_EXPECT_PTX("nvcc uses vectors of 8 words", reverse_each<float>, ktest::has("ld.global.v8"),
                 ktest::has("st.global.v8"));
KTEST_EXPECT_PTX("nvcc uses vectors of 4 doubles", reverse_each<double>, ktest::has("ld.global.v4"),
                 ktest::has("st.global.v4"));

KTEST_HOST_TEMPLATE("an access of 256 bits moves each element", T, ktest::types<float, double>) {
  constexpr int count = wide<T>::count;
  const std::vector<T> values = ktest::iota<T>(40 * count);
  std::vector<T> expected(values.size());
  for (int index = 0; index < 40 * count; ++index) expected[index] = values[index ^ (count - 1)];
  ktest::buffer<T> in(values), out(values.size());
  ktest::launch(reverse_each<T>, {1, 40}, in, out);
  KTEST_CHECK_RANGE(out, expected);
}

__global__ void clear_middle(int* out, unsigned long long bytes) {
  __shared__ alignas(8) int row[8];
  if (threadIdx.x < 2 || threadIdx.x >= 6) row[threadIdx.x] = 9;
  if (threadIdx.x == 0)
    asm volatile("st.bulk.weak.shared::cta [%0+8], %1, 0;" ::"l"(__cvta_generic_to_shared(row)), "l"(bytes) : "memory");
  __syncthreads();
  out[threadIdx.x] = row[threadIdx.x] + 1;
}

KTEST_HOST("st.bulk writes zeros") {
  ktest::buffer<int> out(8);
  ktest::launch(clear_middle, {1, 8}, out, 16);
  KTEST_CHECK_RANGE(out, {10, 10, 1, 1, 1, 1, 10, 10});
}
