// Tests that launch, many of which fail on purpose; test_launch.py says what each must report. The same text runs on
// the fake GPU and on a real one, so its kernels use no barriers. Each includer defines fault() and spin().
#pragma once

#include <ktest/ktest.hpp>

#include <cstdio>
#include <stdexcept>
#include <string>
#include <thread>

// ---- Device tests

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

KTEST_DEVICE("needs what is there", ktest::needs(ktest::nvidia, ktest::warp(32), ktest::textures, ktest::hardware),
             ktest::needs(ktest::sm(50), ktest::memory(1 << 21))) {
  KTEST_CHECK(ktest::warp_size() == 32);
}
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

// ---- Host tests

static __global__ void add(const int* from, int* to, int count, long long amount) {
  const long long i = ktest::global_rank();
  if (i < count) to[i] = from[i] + static_cast<int>(amount);
}

static __global__ void store(int* to, int index) { to[index] = 1; }

static __global__ void copy_one(const int* from, int* to, int index) { to[index] = from[index]; }

static __global__ void check_below(int limit) { KTEST_CHECK(ktest::rank() < limit); }

static __global__ void require_below(int limit) { KTEST_REQUIRE(ktest::rank() < limit); }

static __global__ void trap_above(int value, int limit) {
  if (value > limit) __trap();
}

static __global__ void fault_at(int size) {
  if (ktest::group_size() == size) fault();
}

static __global__ void BOUNDED_TO_100 bounded(int* size) { *size = ktest::group_size(); }

KTEST_HOST("launches over buffers") {
  for (const int n : ktest::each("n", {0, 1, 1000})) {
    for (const ktest::config cfg : ktest::sweep(add, ktest::cover(n))) {
      KTEST_CHECK(cfg.thread_count() >= n);
      KTEST_CHECK(cfg.thread_count() - n <= cfg.group_size() - (n > 0 ? 1 : 0));
      const ktest::buffer<int> from(n, 4);
      ktest::buffer<int> to(n);
      ktest::launch(add, cfg, from, to, n, 3);
      KTEST_CHECK(to.to_host() == std::vector<int>(n, 7));
    }
  }
}

KTEST_HOST("a launch alone is a check") { ktest::launch(trap_above, {1, 1}, 0, 1); }

KTEST_HOST("only makes a buffer") { const ktest::buffer<int> unused(3); }

struct alignas(512) spacious {
  char letter;
};

KTEST_HOST("buffers hold what they were given") {
  KTEST_CHECK(ktest::buffer<int>{1, 2, 3}.to_host() == std::vector<int>{1, 2, 3});
  KTEST_CHECK(ktest::buffer<int>{1, 2, 3}.to_host(2) == std::vector<int>{1, 2});
  KTEST_CHECK(ktest::buffer<double>(std::vector<double>{0.5}).to_host() == std::vector<double>{0.5});
  KTEST_CHECK(ktest::buffer<bool>(std::vector<bool>{true, false}).to_host() == std::vector<bool>{true, false});
  KTEST_CHECK(ktest::buffer<tagged>(100001, {'x', 0}).to_host() == std::vector<tagged>(100001, {'x', 0}));
  KTEST_CHECK(ktest::buffer<char>(3).to_host() == std::vector<char>{'\xFA', '\x7F', '\xFA'});
  KTEST_CHECK(ktest::buffer<int>(70001).to_host() == std::vector<int>(70001, 0x7FFA7FFA));
  KTEST_CHECK(__builtin_isnan(ktest::buffer<float>(1).to_host()[0]));
  KTEST_CHECK(__builtin_isnan(ktest::buffer<double>(1).to_host()[0]));
  KTEST_CHECK(reinterpret_cast<std::size_t>(ktest::buffer<spacious>(2).data()) % 512 == 0);

  KTEST_CHECK(ktest::buffer<int2>(4, {0, 0}).to_host()[3] == int2{0, 0});

  ktest::buffer<int> first{7};
  const ktest::buffer<int> second = std::move(first);
  KTEST_CHECK(second.size() == 1);
  KTEST_CHECK(second.to_host()[0] == 7);
}

KTEST_HOST("a buffer may outlive its test") {
  static ktest::buffer<int> kept(4, 0);
  ktest::launch(store, {1, 1}, kept, 3);
}

KTEST_HOST("writes past the end") {
  ktest::buffer<int> overrun(10);
  ktest::launch(store, {1, 1}, overrun, 10);
  ktest::launch(store, {1, 1}, overrun, 9);
}

KTEST_HOST("writes before the start") {
  ktest::buffer<int> underrun(10);
  ktest::launch(store, {1, 1}, underrun, -2);
}

KTEST_HOST("copies one guard onto another") {
  ktest::buffer<int> from(10), to(10);
  ktest::launch(copy_one, {1, 1}, from, to, 10);
}

KTEST_HOST("makes a buffer larger than the device") { const ktest::buffer<char> huge(1ULL << 50); }
KTEST_HOST("makes a buffer of a negative size") { const ktest::buffer<int> negative(static_cast<std::size_t>(-4)); }
KTEST_HOST("reads more than a buffer has") { static_cast<void>(ktest::buffer<int>(2).to_host(3)); }

KTEST_HOST("names the values of its loops") {
  for (const int limit : ktest::each("limit", std::vector<int>{64, 8, 4})) {
    for (const ktest::config cfg : ktest::sweep(check_below, ktest::group_sizes(4, 6, 16))) {
      ktest::launch(check_below, cfg, limit);
    }
  }
}

KTEST_HOST("forgets a loop that it has left") {
  for (const char* word : ktest::each("word", {"one", "two"})) {
    if (word == std::string("one")) break;
  }
  try {
    for (const int n : ktest::each("n", {1})) throw n;
  } catch (int) {  // NOLINT(bugprone-empty-catch)
  }
  KTEST_CHECK(std::string("left") == "right");
}

KTEST_HOST("loops over no values") {
  for (const int n : ktest::each("n", std::vector<int>{})) KTEST_CHECK(n == 0);
}

TEST_CASE("shows where two vectors differ") {
  std::vector<int> actual(1000);
  actual[700] = 1;
  KTEST_CHECK(actual == std::vector<int>(1000));
}

KTEST_HOST("throws inside a loop") {
  for (const double x : ktest::each("x", {0.5, 1.5})) {
    if (x > 1) throw std::runtime_error("too large");
  }
}

KTEST_HOST("gives its options to its sweeps", ktest::group_sizes(3, 5), ktest::grid(2)) {
  std::vector<long long> threads;
  for (const ktest::config cfg : ktest::sweep(store)) threads.push_back(cfg.thread_count());
  for (const ktest::config cfg : ktest::sweep(store, ktest::group_sizes(7))) threads.push_back(cfg.thread_count());
  KTEST_CHECK(threads == std::vector<long long>{6, 10, 14});
}

KTEST_HOST("covers axis by axis") {
  const auto configs = ktest::sweep(store, ktest::cover(dim3(17, 8)), ktest::group_sizes(dim3(8, 4)));
  KTEST_REQUIRE(configs.size() == 1);
  KTEST_CHECK(configs[0].grid == dim3(3, 2));
}

KTEST_HOST("stops at the kernel's own limit") {
  std::vector<int> sizes;
  for (const ktest::config cfg : ktest::sweep(bounded)) {
    ktest::buffer<int> size(1);
    ktest::launch(bounded, cfg, size);
    sizes.push_back(size.to_host()[0]);
  }
  KTEST_CHECK(sizes == std::vector<int>{1, 2, 7, 31, 32, 33, 48, 64, 96, 99, 100});
}

KTEST_HOST("has nothing to sweep") {
  KTEST_CHECK(ktest::device().warp_size > 0);
  for (const ktest::config cfg : ktest::sweep(bounded, ktest::group_sizes(101))) KTEST_CHECK(cfg.group_size() < 0);
}

KTEST_HOST("is refused one past each limit") {
  const auto device = ktest::device();
  const auto outcome = [](const ktest::config& cfg) { return ktest::try_launch(trap_above, cfg, 0, 1); };
  KTEST_CHECK(outcome({1, static_cast<unsigned>(device.max_group_size)}) == ktest::outcome::ok);
  KTEST_CHECK(outcome({1, static_cast<unsigned>(device.max_group_size + 1)}) == ktest::outcome::refused);
  KTEST_CHECK(outcome({1, dim3(1, 1, device.max_group.z)}) == ktest::outcome::ok);
  KTEST_CHECK(outcome({1, dim3(1, 1, device.max_group.z + 1)}) == ktest::outcome::refused);
  KTEST_CHECK(outcome({dim3(1, device.max_grid.y), 1}) == ktest::outcome::ok);
  KTEST_CHECK(outcome({dim3(1, device.max_grid.y + 1), 1}) == ktest::outcome::refused);
  KTEST_CHECK(outcome({1, 1, device.max_shared_bytes}) == ktest::outcome::ok);
  KTEST_CHECK(outcome({1, 1, device.max_shared_bytes + 1}) == ktest::outcome::refused);
  KTEST_CHECK(outcome({1, 1, 1ULL << 32}) == ktest::outcome::refused);
  KTEST_CHECK(outcome({1000000, 1, 0, true}) == ktest::outcome::refused);
  KTEST_CHECK(outcome({1, 0}) == ktest::outcome::refused);
}

KTEST_HOST("expects a refusal in vain") {
  KTEST_CHECK(ktest::try_launch(trap_above, {1, 1}, 0, 1) == ktest::outcome::refused);
}

KTEST_HOST("launches beyond the kernel's limit") {
  ktest::buffer<int> size(1);
  ktest::launch(bounded, {1, 101}, size);
  KTEST_CHECK(size.size() == 0);
}

KTEST_HOST("a kernel's requirement ends the test") {
  ktest::launch(require_below, {1, 4}, 3);
  KTEST_CHECK(ktest::device().warp_size == 0);
}

KTEST_HOST("requires success") {
  KTEST_REQUIRE_SUCCESS(cudaSuccess);
  KTEST_CHECK(cudaErrorInvalidValue == cudaSuccess);
  KTEST_REQUIRE_SUCCESS(cudaErrorInvalidValue);
  KTEST_CHECK(ktest::device().warp_size == 1);
}

KTEST_HOST("skips itself") {
  KTEST_CHECK(ktest::device().multiprocessors > 0);
  KTEST_SKIP(std::string("not on ") + "Fridays");
}

KTEST_HOST("skips after a failure") {
  KTEST_CHECK(ktest::device().memory_bytes == 0);
  KTEST_SKIP("too late");
}

KTEST_HOST("uses doctest's assertions") {
  for (const int n : ktest::each("n", {1, 2})) {
    SUBCASE("halved") {
      CAPTURE(n);
      CHECK(n / 2 == 1);
    }
  }
}

KTEST_HOST("asserts from several threads") {
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([] {
      for (int step = 0; step < 1000; ++step) KTEST_CHECK(step < 750);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

KTEST_HOST("faults inside a sweep") {
  for (const ktest::config cfg : ktest::sweep(fault_at, ktest::group_sizes(1, 2, 3))) {
    const ktest::buffer<int> alive(1);
    ktest::launch(fault_at, cfg, 2);
  }
}

KTEST_HOST("expects one trap", ktest::expect_trap()) { ktest::launch(trap_above, {1, 1}, 2, 1); }
KTEST_HOST("expects a trap in vain", ktest::expect_trap()) { ktest::launch(trap_above, {1, 1}, 1, 1); }

KTEST_HOST("expects traps in nested loops") {
  for (const int value : ktest::each("value", {5, 0})) {
    for (const ktest::config cfg : ktest::sweep(trap_above, ktest::group_sizes(1, 2), ktest::expect_trap())) {
      ktest::launch(trap_above, cfg, value + cfg.group_size(), 1);
    }
  }
}

KTEST_HOST("fails once before its traps") {
  KTEST_CHECK(ktest::device().warp_size == 2);
  for (const ktest::config cfg : ktest::sweep(trap_above, ktest::group_sizes(1, 2), ktest::expect_trap())) {
    ktest::launch(trap_above, cfg, 2, 1);
  }
  KTEST_CHECK(ktest::device().warp_size == 3);
}

KTEST_HOST("expects traps in subcases", ktest::expect_trap()) {
  SUBCASE("traps") { ktest::launch(trap_above, {1, 1}, 2, 1); }
  SUBCASE("does not") { ktest::launch(trap_above, {1, 1}, 1, 1); }
}

KTEST_HOST("sweeps on after an empty sweep") {
  for (const ktest::config cfg : ktest::sweep(bounded, ktest::group_sizes(101))) KTEST_CHECK(cfg.group_size() > 0);
  for (const ktest::config cfg : ktest::sweep(check_below, ktest::group_sizes(2))) ktest::launch(check_below, cfg, 1);
}

KTEST_HOST("sweeps for ever") {
  for (;;) static_cast<void>(ktest::sweep(store, ktest::timeout(0.5)));
}

KTEST_DEVICE("should fail, and faults", doctest::should_fail(), ktest::group_sizes(1)) { fault(); }
KTEST_DEVICE("should fail, and does", doctest::should_fail()) { KTEST_CHECK(ktest::rank() < 5); }

TEST_CASE("a plain case launches a kernel that fails") { ktest::launch(check_below, {1, 3}, 2); }

KTEST_DEVICE("runs after all that") { KTEST_CHECK(ktest::rank() < ktest::group_size()); }
