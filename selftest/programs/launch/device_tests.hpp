// Device tests, many of which fail on purpose; test_launch.py says what each must report. The same text runs on a
// GPU, the simulator and the fake GPU, whose kernels can use no barriers. Each includer defines fault() and spin().
#pragma once

#include <ktest/ktest.hpp>

// ---- Assertions

KTEST_DEVICE("indices agree", ktest::group_sizes(5, dim3(3, 5), dim3(7, 3, 5)), ktest::grid(dim3(2, 3, 2))) {
  const int group = static_cast<int>(blockIdx.x + 2 * blockIdx.y + 6 * blockIdx.z);
  KTEST_CHECK(ktest::rank() % blockDim.x == threadIdx.x);
  KTEST_CHECK(ktest::rank() / (blockDim.x * blockDim.y) == threadIdx.z);
  KTEST_CHECK(ktest::rank() < ktest::group_size());
  KTEST_CHECK(ktest::global_rank() == group * ktest::group_size() + ktest::rank());
  KTEST_CHECK(ktest::lane() == ktest::rank() % ktest::warp_size());
}

KTEST_DEVICE("fails unless the size is a power of two") {
  int rounded = 1;
  while (rounded * 2 <= ktest::group_size()) rounded *= 2;
  KTEST_CHECK(rounded == ktest::group_size());
}

KTEST_DEVICE("names the lowest failing thread", ktest::group_sizes(dim3(8, 8)), ktest::grid(3)) {
  KTEST_CHECK(ktest::global_rank() < 64 + 19);
}

KTEST_DEVICE("counts a thread once", ktest::group_sizes(4)) {
  for (int i = 0; i < 10; ++i) KTEST_CHECK(i < 0);
}

KTEST_DEVICE("fails in very many threads", ktest::group_sizes(128), ktest::cover(1 << 20)) {
  KTEST_CHECK(ktest::global_rank() < 5);
}

KTEST_DEVICE("gathers by assertion", ktest::group_sizes(1, 2, 3, 4)) {
  KTEST_CHECK(ktest::group_size() < 3);
  KTEST_CHECK(ktest::group_size() % 2 == 0);
}

enum class colour : short { red = -2, green = 5 };

struct tagged {
  char tag;
  unsigned char weight;
  __host__ __device__ bool operator==(const tagged& other) const { return tag == other.tag; }
};

constexpr int host_constant = 3;

__host__ __device__ inline void fail_with_every_kind_of_value() {
  KTEST_CHECK(-5 > host_constant);
  KTEST_CHECK(~0ULL <= 1);
  KTEST_CHECK(0.1F >= 0.25F);
  KTEST_CHECK(0.1F == 0.1);
  KTEST_CHECK(true != (host_constant == 3));
  KTEST_CHECK('a' == '\n');
  KTEST_CHECK(colour::red == colour::green);
  KTEST_CHECK(reinterpret_cast<int*>(0x1000) == nullptr);
  KTEST_CHECK(float4{1, 2.5F, -3, 4} == float4{1, 2.5F, -3, 5});
  KTEST_CHECK(dim3(1, 2, 3) != dim3(1, 2, 3));
  KTEST_CHECK(tagged{'a', 1} == tagged{'b', 255});
  KTEST_CHECK(6 & 1);
  KTEST_CHECK((host_constant < 0 || host_constant > 5));
  KTEST_CHECK(int2{1, 2} == int2{1, 2});
}

KTEST_DEVICE("shows values on the device", ktest::group_sizes(1)) { fail_with_every_kind_of_value(); }
TEST_CASE("shows values on the host") { fail_with_every_kind_of_value(); }

KTEST_DEVICE("evaluates a condition once", ktest::group_sizes(1)) {
  int calls = 0;
  KTEST_CHECK(++calls == 1);
  KTEST_CHECK(calls == 1);
}

KTEST_DEVICE("a requirement stops its thread", ktest::group_sizes(1, 40)) {
  KTEST_REQUIRE(ktest::rank() < 32);
  if (ktest::rank() >= 32) fault();
}

KTEST_DEVICE("has no assertion") {}

KTEST_DEVICE("checks only in large groups", ktest::group_sizes(1, 2, 64)) {
  if (ktest::rank() == 40) KTEST_CHECK(ktest::group_size() > 40);
}

template <int Count>
__device__ void fail_so_many_assertions() {
#define FAIL_AT(number) KTEST_CHECK(Count == -(number))
#define FAIL_TEN(tens) \
  FAIL_AT(tens##0);    \
  FAIL_AT(tens##1);    \
  FAIL_AT(tens##2);    \
  FAIL_AT(tens##3);    \
  FAIL_AT(tens##4);    \
  FAIL_AT(tens##5);    \
  FAIL_AT(tens##6);    \
  FAIL_AT(tens##7);    \
  FAIL_AT(tens##8);    \
  FAIL_AT(tens##9)
  FAIL_TEN(1);
  FAIL_TEN(2);
  FAIL_TEN(3);
  FAIL_TEN(4);
  FAIL_TEN(5);
  FAIL_TEN(6);
  FAIL_TEN(7);
}

KTEST_DEVICE("overflows the log", ktest::group_sizes(2)) { fail_so_many_assertions<70>(); }

// clang-format off
KTEST_DEVICE("first on its line") { KTEST_CHECK(ktest::rank() >= 0); } KTEST_DEVICE("second on its line") { KTEST_CHECK(ktest::rank() < 0); }
// clang-format on

// ---- Options

KTEST_DEVICE("names a size beyond the device", ktest::group_sizes(8, 4096)) { KTEST_CHECK(ktest::group_size() == 8); }
KTEST_DEVICE("names only sizes beyond the device", ktest::group_sizes(4096, dim3(1, 1, 65))) { KTEST_CHECK(false); }
KTEST_DEVICE("names a group of no threads", ktest::group_sizes(32, 0)) { KTEST_CHECK(true); }
KTEST_DEVICE("names an empty grid", ktest::grid(0)) { KTEST_CHECK(true); }

KTEST_DEVICE("sweeps every family",
             ktest::group_sizes(ktest::pow2, ktest::whole_warps, ktest::shapes_2d, ktest::shapes_3d)) {
  KTEST_CHECK(blockDim.z == 1);
}

KTEST_DEVICE("asks the device in its options", ktest::group_sizes(ktest::device().warp_size - 31),
             doctest::test_suite("asking")) {
  KTEST_CHECK(ktest::group_size() == ktest::warp_size() - 31);
}

KTEST_DEVICE("opts in to more shared memory", ktest::shared_bytes(60000), ktest::shared_per_thread<int>(2)) {
  int* const mine = ktest::shared<int>() + 15000 + 2 * static_cast<long long>(ktest::rank());
  mine[1] = ktest::rank();
  KTEST_CHECK(*static_cast<volatile int*>(mine + 1) == ktest::rank());
}

KTEST_DEVICE("stops where shared memory ends",
             ktest::shared_per_thread<char>(static_cast<int>(ktest::device().max_shared_bytes / 100))) {
  KTEST_CHECK(ktest::group_size() < 99);
}

KTEST_DEVICE("is too large to cooperate", ktest::cooperative(), ktest::grid(1000000)) { KTEST_CHECK(false); }

KTEST_DEVICE("needs what is there", ktest::needs(ktest::nvidia, ktest::warp(32), ktest::textures),
             ktest::needs(ktest::sm(50), ktest::memory(1 << 25))) {
  KTEST_CHECK(ktest::warp_size() == 32);
}
KTEST_DEVICE("needs real hardware", ktest::needs(ktest::hardware)) { KTEST_CHECK(ktest::rank() >= 0); }
KTEST_DEVICE("needs another vendor", ktest::needs(ktest::amd)) { KTEST_CHECK(ktest::warp_size() == 64); }
KTEST_DEVICE("needs wide warps", ktest::needs(ktest::warp(64))) { KTEST_CHECK(ktest::warp_size() == 64); }
KTEST_DEVICE("needs a device of the future", ktest::needs(ktest::sm(900))) { KTEST_CHECK(false); }
KTEST_DEVICE("needs newer code", ktest::needs(ktest::sm(80))) { KTEST_CHECK(false); }
KTEST_HOST("needs newer code on the host", ktest::needs(ktest::sm(80))) { KTEST_CHECK(false); }
KTEST_HOST("needs a petabyte", ktest::needs(ktest::memory(1ULL << 50))) { KTEST_CHECK(false); }

// ---- Faults, traps and hangs

KTEST_DEVICE("faults at one size", ktest::group_sizes(1, 2, 3)) {
  KTEST_CHECK(ktest::rank() < 3);
  if (ktest::group_size() == 2) fault();
}

KTEST_DEVICE("fails, then faults", ktest::group_sizes(1)) {
  KTEST_CHECK(ktest::rank() == 7);
  fault();
}

KTEST_DEVICE("traps everywhere", ktest::expect_trap(), ktest::group_sizes(1, 33)) { __trap(); }

KTEST_DEVICE("traps at one size only", ktest::expect_trap(), ktest::group_sizes(1, 2, 3)) {
  if (ktest::group_size() == 2) __trap();
}

KTEST_DEVICE("faults instead of trapping", ktest::expect_trap(), ktest::group_sizes(1)) { fault(); }
KTEST_DEVICE("traps unasked", ktest::group_sizes(1)) { __trap(); }

KTEST_DEVICE("fails, then hangs", ktest::group_sizes(1), ktest::timeout(1)) {
  KTEST_CHECK(ktest::rank() == 9);
  spin();
}
