// Sequences, seeds, the device's own data, vector types and users' types. data_expectations.py says what each must
// give.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>

#include <algorithm>
#include <cstdio>
#include <ktest/ktest.hpp>
#include <valarray>

struct ticket {
  short row;
  char letters[6];

  __host__ __device__ bool operator==(const ticket& other) const { return row == other.row; }
};

template <>
struct doctest::StringMaker<ticket> {
  static String convert(const ticket& each) { return "row " + toString(each.row); }
};

template <>
struct ktest::generator<ticket> {
  using from = short;
  __host__ __device__ static ticket make(short row) { return {row, "A"}; }
};

KTEST_HOST("counts up") {
  KTEST_CHECK_RANGE(ktest::iota<int>(4), {0, 1, 2, 3});
  KTEST_CHECK_RANGE(ktest::iota<bool>(3), {false, true, false});
  KTEST_CHECK_RANGE(ktest::iota<float2>(2), {{0, 1}, {2, 3}});
  KTEST_CHECK(ktest::iota<signed char>(258)[257] == 1);
  KTEST_CHECK(static_cast<float>(ktest::iota<__half>(2052)[2051]) == 2052);
  KTEST_CHECK(static_cast<float>(ktest::iota<__nv_bfloat16>(258)[257]) == 256);
  KTEST_CHECK(ktest::iota<ticket>(3)[2].row == 2);
  KTEST_CHECK(ktest::iota<double>(0).empty());
}

KTEST_HOST_TEMPLATE("makes runs of every allowed length and no other", T,
                    ktest::types<bool, unsigned char, long long, __half, double, ticket>) {
  const std::vector<T> values = ktest::runs<T>(20000, 2, 5);
  std::vector<int> lengths{1};
  for (std::size_t index = 1; index < values.size(); ++index)
    values[index] == values[index - 1] ? ++lengths.back() : lengths.emplace_back(1);
  KTEST_CHECK(values.size() == 20000U);
  KTEST_CHECK(lengths.back() <= 5);
  lengths.pop_back();
  std::sort(lengths.begin(), lengths.end());
  lengths.erase(std::unique(lengths.begin(), lengths.end()), lengths.end());
  KTEST_CHECK_RANGE(lengths, {2, 3, 4, 5});
}

KTEST_HOST("generates vector types") {
  const std::vector<int3> long_run = ktest::runs<int3>(3, 1LL << 62, 1LL << 62);
  KTEST_CHECK(long_run[0] == long_run[2]);
  KTEST_CHECK(long_run[0].x != long_run[0].y);
  for (const __half2& each : ktest::uniform<__half2>(50, 1, 2))
    KTEST_CHECK_NEAR(each, make_float2(1.5, 1.5), ktest::absolute(0.5));

  std::vector<unsigned short> seconds;
  for (const ushort4& each : ktest::edge_values<ushort4>()) seconds.push_back(each.y);
  std::rotate(seconds.rbegin(), seconds.rbegin() + 1, seconds.rend());
  KTEST_CHECK_RANGE(seconds, ktest::edge_values<unsigned short>());
}

template <class T>
__global__ void draw(T* out, int low, int high) {
  out[ktest::global_rank()] = ktest::random<T>(ktest::global_rank(), low, high);
}

KTEST_HOST_TEMPLATE("draws in kernels what the host draws", T,
                    ktest::types<signed char, long long, __half, __nv_bfloat16, float, double2, ticket>) {
  std::vector<T> before;
  for ([[maybe_unused]] auto seed : ktest::seeds(2)) {
    ktest::buffer<T> drawn(200);
    ktest::launch(draw<T>, {2, 100}, drawn, -100, 100);
    std::vector<T> expected;
    expected.reserve(200);
    for (int index = 0; index < 200; ++index) expected.push_back(ktest::random<T>(index, -100, 100));
    KTEST_CHECK_RANGE(drawn, expected);
    if constexpr (!std::is_same_v<T, double2>) KTEST_CHECK(before != expected);
    before = expected;
  }
}

KTEST_DEVICE("draws between the bounds, and reaches both", ktest::group_sizes(64)) {
  const int whole = ktest::random<int>(ktest::rank(), -1, 1);
  KTEST_CHECK(whole * whole <= 1);
  KTEST_CHECK(__syncthreads_or(whole == -1));
  KTEST_CHECK(__syncthreads_or(whole == 1));
  KTEST_CHECK_NEAR(ktest::random<float>(ktest::rank(), 1e-40, 3e-40), 2e-40, ktest::absolute(1e-40));
  KTEST_CHECK(ktest::random<unsigned long long>(ktest::rank(), ~0ULL - 1, ~0ULL) >= ~0ULL - 1);
}

KTEST_DEVICE("fails with the device's data", ktest::group_sizes(1)) {
  KTEST_CHECK(ktest::random<int>(7, 1, 1 << 30) == 0);
}

KTEST_HOST("fails with one seed of several") {
  for (auto seed : ktest::seeds(4)) {
    const int drawn = ktest::uniform<int>(1, 1, 1 << 30)[0];
    if (seed == 2) KTEST_CHECK(drawn == 0);
  }
}

KTEST_HOST("prints its sequences") {
  const std::vector<short> values = ktest::runs<short>(6, 1, 3);
  std::printf("| %d %d %d %a\n", values[0], values[5], ktest::random<int>(5, 0, 999), ktest::random<double>(5, -1, 1));
  KTEST_CHECK(values.size() == 6U);
}

KTEST_HOST("has no seeds") {
  for ([[maybe_unused]] auto seed : ktest::seeds(0)) KTEST_CHECK(true);
}
KTEST_HOST("has empty runs") { static_cast<void>(ktest::runs<int>(5, 0, 3)); }
KTEST_HOST("swaps the lengths of runs") { static_cast<void>(ktest::runs<int>(5, 4, 3)); }
KTEST_HOST("counts up to a negative count") { static_cast<void>(ktest::iota<int4>(~std::size_t{0})); }
KTEST_HOST("has bad bounds on the host") { static_cast<void>(ktest::random<unsigned char>(0, 0, 256)); }
KTEST_DEVICE("has bad bounds on the device", ktest::group_sizes(2), doctest::should_fail()) {
  static_cast<void>(ktest::random<float>(0, 2, 1));
}

KTEST_HOST("compares Thrust's vectors, vector types and users' types") {
  const thrust::host_vector<int> on_host = ktest::iota<int>(1000000);
  const thrust::device_vector<int> on_device = on_host;
  KTEST_CHECK_RANGE(on_device, on_host);
  enum { three = 3 };
  KTEST_CHECK_RANGE(std::valarray<int>(3, 2), ktest::uniform<int>(2, three, three));
  KTEST_CHECK(std::isfinite(ktest::uniform<float>(1, -3.4028235e38, 3.4028235e38)[0]));
  KTEST_CHECK_RANGE(thrust::device_vector<float>(), std::vector<float>());
  KTEST_CHECK_NEAR(ktest::buffer<float>({1, 2}), {1.5, 2.5}, ktest::absolute(0.5));
  KTEST_CHECK_RANGE(ktest::buffer<float4>(2, {0, 1, 2, NAN}), std::vector<double>({-0.0, 1, 2, NAN, 0, 1, 2, NAN}));
  KTEST_CHECK_RANGE(ktest::buffer<ticket>(ktest::iota<ticket>(2)), {{0, "B"}, {1, "C"}});
}

KTEST_HOST("has ten million elements, of which some differ") {
  const std::vector<float> expected = ktest::iota<float>(10000000);
  std::vector<float> actual = expected;
  for (std::size_t index = 1000; index < actual.size(); index += 1000) actual[index] += 1;
  actual[777] = NAN;
  actual[5000000] = -3;
  KTEST_CHECK_RANGE(actual, expected);
}

KTEST_HOST("has vectors and objects that differ") {
  KTEST_CHECK_RANGE(ktest::iota<int2>(2), {{0, 1}, {2, 4}});
  KTEST_CHECK_RANGE(ktest::iota<ticket>(2), {{0, ""}, {5, ""}});
  KTEST_CHECK_RANGE(ktest::buffer<ticket>(1), ktest::buffer<ticket>(1));
  KTEST_CHECK_RANGE(ktest::buffer<char4>(1), ktest::buffer<char4>(1));
  KTEST_CHECK_RANGE(std::vector<__half>{__float2half(2048)}, {2049.0}, ktest::absolute(0.5));
  KTEST_CHECK_NEAR(make_float2(1, 2), make_double2(1, 3), ktest::ulps(1));
}
