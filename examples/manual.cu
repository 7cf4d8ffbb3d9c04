// The short tests that the pages in docs/ quote.
#include <ktest/ktest.hpp>
#include <ktest/texture.hpp>

#include <numeric>
#include <vector>

// ---- Patterns

__global__ void scale(float* values, float by) { values[threadIdx.x] *= by; }

// clang-format off
KTEST_EXPECT_PTX("scale multiplies what it loaded", scale, R"(
  // The load, then the product, with no local memory between them.
  CHECK:     ld.global.{{[fb]}}32 [[X:%[a-z]+[0-9]+]],
  CHECK-NOT: .local
  CHECK:     mul.f32 {{.*}}[[X]]
)", ktest::has_count("st.global", 1));
// clang-format on

// ---- Traps

__global__ void pick(const int* items, int count, int index, int* picked) {
  if (index >= count) __trap();
  *picked = items[index];
}

KTEST_HOST("pick rejects an index past the end") {
  ktest::buffer<int> items{7, 8}, picked(1);
  KTEST_REQUIRE_TRAP(ktest::launch(pick, {1, 1}, items, 2, 2, picked));
  ktest::launch(pick, {1, 1}, items, 2, 1, picked);
  KTEST_CHECK_RANGE(picked, {8});
}

// ---- Textures

__global__ void look(ktest::texture_handle image, float x, float y, float* seen) { *seen = tex2D<float>(image, x, y); }

KTEST_HOST("the middle is the mean", ktest::needs(ktest::textures)) {
  const ktest::sampler smooth{ktest::filter::linear, ktest::address::clamp, /*normalized=*/false};
  const ktest::texture<float, 2> image({0, 1, 2, 3}, dim3(2, 2), smooth);
  ktest::buffer<float> seen(1);
  ktest::launch(look, {1, 1}, image.handle(), 1.0f, 1.0f, seen);
  KTEST_CHECK_NEAR(seen.to_host()[0], image.sample(1, 1), ktest::absolute(3.0 / 256));
}

// ---- Coming from Catch2 and GoogleTest

template <class T>
__global__ void add_up(const T* items, int count, T* total) {
  if (ktest::global_rank() < count) atomicAdd(total, items[ktest::global_rank()]);
}

KTEST_HOST_TEMPLATE("add_up finds the total", T, ktest::types<int, float>) {
  for (int count : ktest::each("count", {1, 33, 1000})) {
    for (ktest::config cfg : ktest::sweep(add_up<T>, ktest::cover(count))) {
      const std::vector<T> items = ktest::uniform<T>(count, 1, 100);
      ktest::buffer<T> on_device(items), total(1, T{0});
      ktest::launch(add_up<T>, cfg, on_device, count, total);
      KTEST_CHECK_RANGE(total, {std::accumulate(items.begin(), items.end(), 0.0)}, ktest::relative(1e-5));
    }
  }
}

struct three_floats {
  ktest::buffer<float> values{1, 2, 3};
};

KTEST_HOST("scale treats all items alike") {
  three_floats fixture;  // made again for each subcase
  SUBCASE("by two") {
    ktest::launch(scale, {1, 3}, fixture.values, 2.0f);
    KTEST_CHECK_RANGE(fixture.values, {2, 4, 6});
  }
  SUBCASE("by minus one") {
    ktest::launch(scale, {1, 3}, fixture.values, -1.0f);
    KTEST_CHECK_RANGE(fixture.values, {-1, -2, -3});
  }
}
