// Tests of tensors that any backend can run. test_tensors.py says what each must report.
#pragma once

#include <ktest/tensor.hpp>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

/// One group for each row.
static __global__ void copy_rows(const float* from, float* to, int from_stride, int to_stride) {
  to[blockIdx.x * to_stride + threadIdx.x] = from[blockIdx.x * from_stride + threadIdx.x];
}

static __global__ void check_alignment(const float* values) {
  KTEST_CHECK(reinterpret_cast<unsigned long long>(values) % 16 == 0U);
}

static std::vector<float> counting(int count) { return ktest::iota<float>(static_cast<std::size_t>(count)); }

KTEST_HOST("copies in every layout") {
  for (const int rows : ktest::each("rows", {1, 5})) {
    for (const ktest::layout layout : ktest::layouts()) {
      const ktest::tensor<float> from({rows, 7}, counting(rows * 7), layout);
      ktest::tensor<float> to({rows, 7}, layout);
      ktest::launch(copy_rows, {dim3(rows), 7}, from, to, from.stride(0), to.stride(0));
      KTEST_CHECK_RANGE(to, counting(rows * 7));
      KTEST_CHECK_RANGE(to, from, ktest::approx());
      KTEST_CHECK(to.to_host() == counting(rows * 7));
    }
  }
}

KTEST_HOST("describes its axes") {
  const ktest::tensor<short> three({2, std::size_t{3}, 5U}, short{9}, ktest::padded(2));
  KTEST_CHECK(std::vector<long long>{three.shape(0), three.shape(1), three.shape(-1), three.rank()} ==
              std::vector<long long>{2, 3, 5, 3});
  KTEST_CHECK(std::vector<long long>{three.stride(0), three.stride(1), three.stride(2)} ==
              std::vector<long long>{21, 7, 1});
  KTEST_CHECK(three.to_host() == std::vector<short>(30, 9));
  KTEST_CHECK(ktest::tensor<int>({}, 4).to_host() == std::vector<int>{4});
  KTEST_CHECK(ktest::tensor<int>({3, 0}, 4, ktest::padded(1)).size() == 0U);
  KTEST_CHECK(ktest::tensor<bool>(std::vector<int>{2, 1}, {true, false}, ktest::padded(3)).to_host() ==
              std::vector<bool>{true, false});
  KTEST_CHECK(reinterpret_cast<unsigned long long>(ktest::tensor<double>({4}, ktest::offset(3)).data()) % 256 == 24U);
  KTEST_CHECK((ktest::offset(3).offset() == 3 && ktest::padded(2).padding() == 2 && ktest::dense != ktest::offset(1)));
}

KTEST_HOST("keeps rows that are larger than one copy") {
  const std::vector<int> values = ktest::iota<int>(3 * 100'003);
  for (const int columns : ktest::each("columns", {3, 100'003})) {
    const ktest::tensor<int> padded({3 * 100'003 / columns, columns}, values, ktest::padded(5));
    KTEST_CHECK_RANGE(padded, values);
  }
}

KTEST_HOST("takes its input for dense") {
  for (const ktest::layout layout : ktest::layouts()) {
    ktest::tensor<float> to({3, 4});
    ktest::launch(copy_rows, {3, 4}, ktest::tensor<float>({3, 4}, counting(12), layout).named("q"), to, 4, 4);
    KTEST_CHECK_RANGE(to, counting(12));
  }
}

KTEST_HOST("writes to its padding") {
  auto to = ktest::tensor<float>({3, 4}, 0.0F, ktest::padded(1)).named("k");
  ktest::launch(copy_rows, {3, 4}, ktest::tensor<float>({3, 4}, 0.0F), to, 4, 4);
}

KTEST_HOST("takes its input for aligned") {
  for (const ktest::layout layout : ktest::layouts())
    ktest::launch(check_alignment, {1, 1}, ktest::tensor<float>({8}, layout));
}

KTEST_HOST("overruns a named buffer") {
  ktest::buffer<float> to(3);
  ktest::launch(copy_rows, {1, 4}, ktest::buffer<float>(4, 0.0F), to.named(std::string("sums")), 0, 0);
}

KTEST_HOST("leaves a row unwritten") {
  ktest::tensor<float> to({3, 4}, ktest::padded(2));
  ktest::launch(copy_rows, {2, 4}, ktest::tensor<float>({3, 4}, counting(12)), to, 4, to.stride(0));
  KTEST_CHECK_RANGE(to, counting(12));
}

KTEST_HOST("has too few values") { ktest::tensor<float>({2, 3}, counting(5)); }
KTEST_HOST("has a negative size") { ktest::tensor<float>({2, -3}); }
KTEST_HOST("has an absurd size") { ktest::tensor<float>({1LL << 40, 1LL << 40}); }
KTEST_HOST("has negative padding") { ktest::tensor<float>({2, 3}, ktest::padded(-1)); }
KTEST_HOST("lacks an axis") { KTEST_CHECK(ktest::tensor<float>({2, 3}).stride(2) == 1); }

// ---- Mismatches

KTEST_HOST("is wrong in a pattern") {
  std::vector<float> wrong(128 * 128, 1);
  for (int row = 64; row < 96; ++row) {
    for (int column = 3; column < 128; column += 8) wrong[row * 128 + column] = wrong[row * 128 + column - 1] = 1.5F;
  }
  std::vector<float> expected(wrong.size(), 1);
  wrong[70 * 128 + 10] = 1010;
  expected[70 * 128 + 10] = 1000;
  KTEST_CHECK_RANGE(ktest::tensor<float>({128, 128}, wrong, ktest::padded(4)), expected, ktest::approx());
}

KTEST_HOST("is wrong in one batch") {
  std::vector<int> wrong(2 * 3 * 4);
  wrong[13] = wrong[21] = 1;
  KTEST_CHECK_RANGE(wrong, ktest::tensor<int>({2, 3, 4}, 0));
}

KTEST_HOST("has another shape") {
  KTEST_CHECK_RANGE(ktest::tensor<int>({1, 2, 3}, 0), ktest::tensor<int>({2, 3}, 0));
  KTEST_CHECK_RANGE(ktest::tensor<int>({3, 2}, 0), ktest::tensor<int>({2, 3}, 0));
}

// ---- Numbers

/// Eighths, in a format that ktest does not know.
struct fixed_point {
  int eighths;

  fixed_point() = default;
  explicit fixed_point(float value) : eighths(static_cast<int>(std::lround(value * 8))) {}
  explicit operator float() const { return static_cast<float>(eighths) / 8; }
  /// Unlike that of the floats.
  bool operator==(fixed_point other) const { return eighths / 8 == other.eighths / 8; }
};

/// The upper half of a float, as a library would define bfloat16.
struct own_bfloat {
  unsigned short bits;

  own_bfloat() = default;
  explicit own_bfloat(float value) { std::memcpy(&bits, reinterpret_cast<char*>(&value) + 2, 2); }
  explicit operator float() const {
    float value = 0;
    std::memcpy(reinterpret_cast<char*>(&value) + 2, &bits, 2);
    return value;
  }
};

struct with_generator : fixed_point {
  using fixed_point::fixed_point;
};

template <>
struct ktest::generator<with_generator> {
  using from = int;
  static with_generator make(int /*number*/) { return with_generator(7); }
};

KTEST_HOST("compares a user's numbers") {
  const ktest::tensor<fixed_point> eighths({2}, {fixed_point(1.5F), fixed_point(-2)});
  KTEST_CHECK_RANGE(eighths, std::vector<double>{1.55, -2}, ktest::absolute(0.1));
  KTEST_CHECK_RANGE(eighths, {fixed_point(1.25F), fixed_point(-2)});
  KTEST_CHECK_NEAR(fixed_point(0.5F), 0.5, ktest::approx());
  KTEST_CHECK_NEAR(own_bfloat(258), 256, ktest::ulps(1));
  KTEST_CHECK_NEAR(own_bfloat(101), 100, ktest::approx());
  KTEST_CHECK_RANGE(ktest::iota<own_bfloat>(3), {0, 1, 2});
  KTEST_CHECK_RANGE(ktest::uniform<fixed_point>(50, 3, 4), std::vector<float>(50, 3.5F), ktest::absolute(0.5));
  KTEST_CHECK_RANGE(ktest::normal<with_generator>(2, 0, 1), std::vector<int>{7, 7}, ktest::approx());
}

KTEST_HOST("finds a user's numbers wrong") {
  KTEST_CHECK_NEAR(own_bfloat(260), 256, ktest::ulps(1));
  KTEST_CHECK_RANGE(std::vector{fixed_point(1.5F)}, std::vector{fixed_point(1.25F)}, ktest::absolute(0.125));
  KTEST_CHECK_RANGE(std::vector{fixed_point(1.5F)}, std::vector{fixed_point(2)});
  KTEST_CHECK_RANGE(ktest::buffer<fixed_point>(1), ktest::buffer<fixed_point>(1), ktest::approx());
}

KTEST_HOST("is approximately right") {
  KTEST_CHECK_NEAR(1000.00125F, 1000, ktest::approx());
  KTEST_CHECK_NEAR(9e-6F, 0, ktest::approx());
  KTEST_CHECK_NEAR(1 + 1.9e-7, 1, ktest::approx());
  KTEST_CHECK_RANGE(std::vector<float>{INFINITY, 2, 100}, {INFINITY, 2.0F, 100.00007F}, ktest::approx());
}

KTEST_HOST("is not approximately right") {
  KTEST_CHECK_NEAR(1000.0014F, 1000, ktest::approx());
  KTEST_CHECK_NEAR(1 + 2.1e-7, 1, ktest::approx());
  KTEST_CHECK_NEAR(1'000'000'001, 1'000'000'000, ktest::approx());
  KTEST_CHECK_NEAR(NAN, NAN, ktest::approx());
  KTEST_CHECK_RANGE(std::vector<float>{1, NAN}, {1.0F, NAN}, ktest::approx());
}

KTEST_HOST("draws from a normal distribution") {
  constexpr int count = 200'000;
  double moments[5] = {};
  for (const double each : ktest::normal<double>(count, 5, 2)) {
    for (int power = 1; power <= 4; ++power) moments[power] += std::pow((each - 5) / 2, power) / count;
  }
  KTEST_CHECK_RANGE(moments, {0, 0, 1, 0, 3}, ktest::absolute(0.01) + ktest::relative(0.02));
  KTEST_CHECK_RANGE(ktest::normal<unsigned char>(2, -1000, 1), {0, 0});
  KTEST_CHECK_RANGE(ktest::normal<int>(2, -6.6, 0), {-7, -7});
  KTEST_CHECK(ktest::edge_sizes(32) == std::vector<int>{1, 31, 32, 33, 64, 97});
  KTEST_CHECK(ktest::edge_sizes(8) == std::vector<int>{1, 7, 8, 9, 16, 29});
  KTEST_CHECK(ktest::edge_sizes(1) == std::vector<int>{1, 2, 5});
}

KTEST_HOST("prints normal values") {
  for (const double each : ktest::normal<double>(2, 0, 1)) std::printf("%a ", each);
}

KTEST_HOST("has a negative deviation") { static_cast<void>(ktest::normal<float>(1, 0, -1)); }
KTEST_HOST("has an empty tile") { static_cast<void>(ktest::edge_sizes(0)); }

KTEST_HOST("asks for the simulator", ktest::no_bank_conflicts(), ktest::min_coalescing(0.5), ktest::finite(),
           ktest::edge_groups(2)) {
  ktest::launch(check_alignment, {1, 1}, nullptr);
}

KTEST_HOST("asks for too much coalescing", ktest::min_coalescing(90)) {}

// ---- NumPy's files

/// Fails, so that --dump writes back what was read.
template <class T>
static void load_and_dump() {
  const char* const path = std::getenv("SELFTEST_NPY");
  if (path == nullptr) KTEST_SKIP("no file");
  const ktest::npy_array<T> loaded = ktest::load_npy<T>(path);
  std::printf("rank %zu\n", loaded.shape.size());
  const ktest::tensor on_device(loaded, ktest::padded(1));
  KTEST_CHECK_RANGE(on_device, std::vector<T>(loaded.size(), T(77)), ktest::absolute(0));
}

KTEST_HOST("loads doubles") { load_and_dump<double>(); }
KTEST_HOST("loads shorts") { load_and_dump<short>(); }
KTEST_HOST("loads a user's numbers") { load_and_dump<own_bfloat>(); }

struct pair_of_floats {
  float x, y;
};

KTEST_HOST("loads pairs") {
  const char* const path = std::getenv("SELFTEST_NPY");
  if (path == nullptr) KTEST_SKIP("no file");
  const auto loaded = ktest::load_npy<pair_of_floats>(path);
  KTEST_CHECK_RANGE(loaded, std::vector<pair_of_floats>(loaded.size()));
}
