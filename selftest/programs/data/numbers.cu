// Generators and comparisons as a user calls them. data_expectations.py says what those that fail on purpose must
// report.
#include <ktest/ktest.hpp>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <string>

// ---- Comparisons

constexpr float third = 1.0F / 3;

__host__ __device__ inline void check_what_is_near() {
  KTEST_CHECK_NEAR(third, 1.0 / 3, ktest::ulps(0));
  KTEST_CHECK_NEAR(1.0000002F, 1, ktest::ulps(2));
  KTEST_CHECK_NEAR(-1e-45F, 1e-45F, ktest::ulps(2));
  KTEST_CHECK_NEAR(__float2half(2050), 2048.5, ktest::ulps(1));
  KTEST_CHECK_NEAR(__float2bfloat16(258), 258, ktest::bitwise());
  KTEST_CHECK_NEAR(-0.0, 0.0, ktest::ulps(0));
  KTEST_CHECK_NEAR(NAN, -NAN, ktest::bitwise());
  KTEST_CHECK_NEAR(-1, ~0U, ktest::bitwise());
  KTEST_CHECK_NEAR(0x1.000002p60F, (1LL << 60) + (1LL << 36) + 1, ktest::ulps(0));  // a tie, if rounded twice
  KTEST_CHECK_NEAR(DBL_MAX, -DBL_MAX, ktest::relative(2));
  KTEST_CHECK_NEAR(-3, 4U, ktest::absolute(7));
  KTEST_CHECK_NEAR(112, 100, ktest::absolute(2) + ktest::relative(0.1));
  KTEST_CHECK_NEAR(-88.0, -100.0, ktest::relative(0.1) + ktest::absolute(2));
}

__host__ __device__ inline void check_what_is_far() {
  KTEST_CHECK_NEAR(1.0000002F, 1.0, ktest::ulps(1));
  KTEST_CHECK_NEAR(__float2half(2050), 2047.9, ktest::ulps(0));
  KTEST_CHECK_NEAR(__float2bfloat16(-0.0F), 0, ktest::bitwise());
  KTEST_CHECK_NEAR(113, 100, ktest::absolute(2) + ktest::relative(0.1));
  KTEST_CHECK_NEAR(1e-45F, 0, ktest::relative(0.5));
  KTEST_CHECK_NEAR(LLONG_MAX, LLONG_MAX - 1, ktest::absolute(0.5));
  KTEST_CHECK_NEAR(DBL_MAX, -DBL_MAX, ktest::relative(1.5));
  KTEST_CHECK_NEAR(INFINITY, FLT_MAX, ktest::ulps(4));
  KTEST_CHECK_NEAR(NAN, 1, ktest::absolute(INFINITY));
}

TEST_CASE("is near on the host") { check_what_is_near(); }
KTEST_DEVICE("is near on the device", ktest::group_sizes(1)) { check_what_is_near(); }
TEST_CASE("is far on the host") { check_what_is_far(); }
KTEST_DEVICE("is far on the device", ktest::group_sizes(1)) { check_what_is_far(); }

KTEST_DEVICE("is far in some threads", ktest::group_sizes(40)) {
  KTEST_CHECK_NEAR(__float2half(static_cast<float>(ktest::rank())), 0.25, ktest::absolute(30));
}

TEST_CASE("has negative tolerances on the host" * doctest::should_fail()) {
  KTEST_CHECK_NEAR(1, 1, ktest::ulps(-1));
  KTEST_CHECK_NEAR(1, 1, ktest::absolute(NAN));
  KTEST_CHECK_RANGE(std::vector<int>{}, {}, ktest::absolute(1) + ktest::relative(-0.5));
}

KTEST_DEVICE("has a negative tolerance on the device", doctest::should_fail()) {
  KTEST_CHECK_NEAR(1, 1, ktest::absolute(-2));
}

TEST_CASE("compares ranges of every kind") {
  const int plain[] = {1, 0, 1};
  KTEST_CHECK_RANGE(plain, std::vector<double>{1, -0.0, 1});
  KTEST_CHECK_RANGE(std::array<char, 3>{1, 0, 1}, plain);
  KTEST_CHECK_RANGE(std::vector<bool>{true, false, true}, std::list<float>{1, 0, 1});
  KTEST_CHECK_RANGE(std::vector<float>{NAN, third}, {NAN, 0.3333333F}, ktest::ulps(1));
  KTEST_CHECK_RANGE(std::vector<__half>{__float2half(third)}, std::vector<double>{1.0 / 3}, ktest::bitwise());
}

TEST_CASE("has infinities in its ranges") {
  KTEST_CHECK_RANGE(std::vector<double>{1, INFINITY, NAN, 5, -INFINITY},
                    std::vector<float>{INFINITY, INFINITY, 1, 4, INFINITY}, ktest::relative(1));
}

TEST_CASE("has ranges that differ") {
  std::vector<float> actual(100000, 1);
  actual[70] = actual[99998] = 1.5F;
  actual[500] = 3;
  KTEST_CHECK_RANGE(actual, std::vector<double>(100000, 1), ktest::absolute(0.25));
  KTEST_CHECK_RANGE(std::vector<int>{1, 2}, {1, 2, 3});
  KTEST_CHECK_RANGE(std::vector<int>{1, -1}, std::vector<unsigned>{1, ~0U});
  KTEST_CHECK_RANGE(std::vector<float>{0.1F}, std::vector<double>{0.1});
}

__global__ void store_nan(float* to) { to[ktest::rank()] = NAN; }

KTEST_HOST("compares buffers") {
  ktest::buffer<float> written(2);
  store_nan<<<1, 2>>>(written.data());
  KTEST_CHECK_RANGE(written, {NAN, NAN});
  KTEST_CHECK_RANGE(ktest::buffer<bool>{true, false}, ktest::buffer<int>{1, 0});
  KTEST_CHECK_RANGE(ktest::buffer<short>(1, 0x7FFA), {0x7FFA});
}

KTEST_HOST("leaves poison in a buffer") {
  ktest::buffer<float> partly(5);
  store_nan<<<1, 3>>>(partly.data());
  KTEST_CHECK_RANGE(partly, std::vector<float>(5, NAN));
  KTEST_CHECK_RANGE(ktest::buffer<long long>(1).to_host(), ktest::buffer<long long>(1));
}

// ---- Generators

template <class T>
void check_spread(double low, double high) {
  std::array<int, 4> quarters{};
  for (const T value : ktest::uniform<T>(4000, low, high)) {
    const auto number = static_cast<double>(value);
    KTEST_REQUIRE(number >= low);
    KTEST_REQUIRE(number < high + (std::is_integral_v<T> ? 1 : 0));
    ++quarters.at(static_cast<std::size_t>((number / 2 - low / 2) / (high / 2 - low / 2) * 3.9999));
  }
  KTEST_CHECK_RANGE(quarters, {1000, 1000, 1000, 1000}, ktest::absolute(150));
}

TEST_CASE("spreads uniform values between their bounds") {
  check_spread<signed char>(-128, 127);
  check_spread<unsigned short>(4, 7);
  check_spread<int>(-1e9, 2e9);
  check_spread<unsigned long long>(0, 1.8e19);
  check_spread<__half>(-0.7, 0.7);
  check_spread<__nv_bfloat16>(-8, 8);
  check_spread<float>(-FLT_MAX, FLT_MAX);
  check_spread<double>(-DBL_MAX, DBL_MAX);
  KTEST_CHECK_RANGE(ktest::uniform<long long>(2, LLONG_MIN, LLONG_MIN), {LLONG_MIN, LLONG_MIN});
  KTEST_CHECK_RANGE(ktest::uniform<float>(1, 0.1, 0.1), {0.1F});
  KTEST_CHECK_RANGE(ktest::uniform<int>(20, 0x7FFA7FFA, 0x7FFA7FFB), std::vector<int>(20, 0x7FFA7FFB));  // no poison
  KTEST_CHECK(ktest::uniform<int>(0, 1, 2).empty());
  const std::vector<bool> coins = ktest::uniform<bool>(1000, false, true);
  KTEST_CHECK_NEAR(std::count(coins.begin(), coins.end(), true), 500, ktest::absolute(80));
}

TEST_CASE("swaps the bounds") { static_cast<void>(ktest::uniform<float>(3, 2, 1.5)); }
TEST_CASE("has a negative unsigned bound") { static_cast<void>(ktest::uniform<unsigned>(3, -1, 1)); }
TEST_CASE("has a bound beyond half") { static_cast<void>(ktest::uniform<__half>(3, 0, 1e5)); }
TEST_CASE("has an infinite bound") { static_cast<void>(ktest::uniform<double>(3, 0, INFINITY)); }
TEST_CASE("has bounds between two integers") { static_cast<void>(ktest::uniform<int>(3, 0.25, 0.75)); }
TEST_CASE("has a negative count") { static_cast<void>(ktest::uniform<int>(static_cast<std::size_t>(-1), 0, 1)); }
TEST_CASE("has a huge count") { static_cast<void>(ktest::uniform<int>(1ULL << 60, 0, 1)); }

static unsigned long long draw() { return ktest::uniform<unsigned long long>(1, 0, ULLONG_MAX)[0]; }

TEST_CASE("draws by the loops' values and the draws before") {
  const unsigned long long outside = draw();
  std::vector<unsigned long long> drawn;
  for ([[maybe_unused]] const int n : ktest::each("n", {5, 7})) drawn.insert(drawn.end(), {draw(), draw()});
  KTEST_CHECK(draw() != outside);
  for ([[maybe_unused]] const int n : ktest::each("n", {7}))
    KTEST_CHECK_RANGE(std::array{draw(), draw()}, {drawn[2], drawn[3]});
  drawn.push_back(outside);
  std::sort(drawn.begin(), drawn.end());
  KTEST_CHECK(std::adjacent_find(drawn.begin(), drawn.end()) == drawn.end());
}

TEST_CASE("prints what it draws") {
  const auto print = [](const auto& values) {
    for (const auto value : values) std::printf("%a ", static_cast<double>(value));
  };
  print(ktest::uniform<int>(2, -1000, 1000));
  print(ktest::uniform<float>(2, -1, 1));
  for ([[maybe_unused]] const int n : ktest::each("n", {12})) print(ktest::uniform<double>(1, 0.1, 7));
  const int local = 0;
  for ([[maybe_unused]] const int* address : ktest::each("address", {&local})) print(ktest::uniform<__half>(2, 0, 9));
  KTEST_CHECK(local == 0);
}

KTEST_HOST("fails on its data in a sweep") {
  for (const ktest::config cfg : ktest::sweep(store_nan, ktest::group_sizes(1, 2, 3))) {
    const unsigned long long value = draw();
    if (cfg.group_size() == 3) KTEST_CHECK(value == 0);
  }
}

TEST_CASE("fails on its data in a subcase") {
  const unsigned long long value = draw();
  SUBCASE("first") {}
  SUBCASE("second") { KTEST_CHECK(value == 0); }
}

TEST_CASE("crashes on its data") {
  if (draw() != 0) std::abort();
}

TEST_CASE("lists edge values") {
  KTEST_CHECK_RANGE(ktest::edge_values<bool>(), {false, true});
  KTEST_CHECK_RANGE(ktest::edge_values<signed char>(),
                    {0, 1, 2, 3, 7, 8, 15, 16, 85, 126, 127, -128, -127, -86, -16, -2, -1});
  KTEST_CHECK_RANGE(ktest::edge_values<unsigned>(),
                    {0U, 1, 2, 3, 31, 32, 0xFFFF, 0x10000, 0x55555555, INT_MAX - 1, INT_MAX, 0x80000000, 0x80000001,
                     0xAAAAAAAA, 0xFFFF0000, UINT_MAX - 1, UINT_MAX});
  KTEST_CHECK(ktest::edge_values<long long>()[11] == LLONG_MIN);

  const auto signed_both_ways = [](std::initializer_list<double> magnitudes) {
    std::vector<double> values;
    for (const double magnitude : magnitudes) values.insert(values.end(), {magnitude, -magnitude});
    values.push_back(NAN);
    return values;
  };
  KTEST_CHECK_RANGE(signed_both_ways({0, 0x1p-24, 0x3FFp-24, 0x1p-14, 0x1p-10, 0.5, 1 - 0x1p-11, 1, 1 + 0x1p-10, 1.5, 2,
                                      2.5, 2048, 65504, INFINITY}),
                    ktest::edge_values<__half>(), ktest::bitwise());
  KTEST_CHECK_RANGE(signed_both_ways({0, DBL_TRUE_MIN, DBL_MIN - DBL_TRUE_MIN, DBL_MIN, DBL_EPSILON, 0.5, 1 - 0x1p-53,
                                      1, 1 + DBL_EPSILON, 1.5, 2, 2.5, 0x1p53, DBL_MAX, INFINITY}),
                    ktest::edge_values<double>(), ktest::bitwise());
  KTEST_CHECK(ktest::edge_values<float>()[26] == FLT_MAX);
  KTEST_CHECK(__bfloat162float(ktest::edge_values<__nv_bfloat16>()[24]) == 256);
}

/// Every finite value, the ties between neighbours, and the doubles on either side of each tie.
template <class Narrow, class Raw>
void check_every_tie() {
  const auto value_of = [](int bits) { return Narrow(Raw{static_cast<unsigned short>(bits)}); };
  std::vector<double> exact;
  for (int bits = 0; std::isfinite(static_cast<float>(value_of(bits))); ++bits) {
    const double value = static_cast<float>(value_of(bits));
    const double tie = (value + static_cast<float>(value_of(bits + 1))) / 2;
    KTEST_CHECK_NEAR(value_of(bits), value, ktest::absolute(0));
    exact.insert(exact.end(), {tie, -tie, std::nextafter(tie, 0), std::nextafter(tie, INFINITY)});
  }
  KTEST_CHECK(exact.size() > 100000);
  KTEST_CHECK_RANGE(std::vector<Narrow>(exact.begin(), exact.end()), exact, ktest::bitwise());
}

template <class Narrow>
void check_rounding_agrees_with_cuda() {
  for (const double scale : ktest::each("scale", {1e-40, 1e-7, 1e-4, 1.0, 7e4, 1e39})) {
    const std::vector<double> exact = ktest::uniform<double>(2000, -scale, scale);
    KTEST_CHECK_RANGE(std::vector<Narrow>(exact.begin(), exact.end()), exact, ktest::bitwise());
  }
}

TEST_CASE("rounds an expected value as CUDA's conversions do") {
  check_every_tie<__half, __half_raw>();
  check_every_tie<__nv_bfloat16, __nv_bfloat16_raw>();
  check_rounding_agrees_with_cuda<__half>();
  check_rounding_agrees_with_cuda<__nv_bfloat16>();
  check_rounding_agrees_with_cuda<float>();
}
