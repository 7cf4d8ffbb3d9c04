// Tests that the simulator's checks and schedules must pass or fail. test_checks.py says what must come of each.
#include <ktest/ktest.hpp>

#include <cstdio>

// NOLINTBEGIN(bugprone-branch-clone): the same barrier in two branches is the bug

namespace shop {

template <class T>
__device__ __noinline__ void wait_for_all(T* progress) {
  __syncthreads();
  progress[threadIdx.x] = 1;
}

}  // namespace shop

KTEST_DEVICE("barriers in two branches", ktest::group_sizes(32, 64, 96), ktest::shared_per_thread<int>()) {
  volatile int* const mine = ktest::shared<int>() + ktest::rank();
  if (ktest::rank() < 32) {
    *mine = 1;
    __syncthreads();  // first branch
    *mine = *mine + 2;
  } else {
    __syncthreads();  // second branch
    *mine = 3;
  }
  KTEST_CHECK(*mine == 3);
}

KTEST_DEVICE("one barrier called from two branches", ktest::group_sizes(64), ktest::shared_per_thread<int>(2)) {
  volatile int* const progress = ktest::shared<int>();
  if (ktest::rank() < 16) {
    progress[64 + ktest::rank()] = 1;
    shop::wait_for_all(progress);
    KTEST_CHECK(progress[ktest::rank()] == 1);
  } else {
    shop::wait_for_all(progress);
    KTEST_CHECK(progress[ktest::rank()] > 0);
  }
}

// NOLINTEND(bugprone-branch-clone)

KTEST_DEVICE("a lane outside its mask", ktest::group_sizes(16, 32)) {
  __syncwarp(0xFFFF);
  KTEST_CHECK(ktest::rank() < 32);
}

KTEST_DEVICE("threads leave before a barrier", ktest::group_sizes(48, 96)) {
  if (ktest::rank() % 3 == 0 || ktest::rank() >= 64) return;
  __syncwarp();
  KTEST_CHECK(__syncthreads_and(1) != 0);
}

__global__ void misuse_then_trap() {
  __syncwarp(1);
  __trap();
}

KTEST_HOST("a trap after a finding") { ktest::launch(misuse_then_trap, {1, 2}); }

KTEST_DEVICE("a hang after a finding", ktest::group_sizes(2), ktest::timeout(2), doctest::skip()) {
  __syncwarp(1);
  while (clock64() != 0) __nanosleep(1);
}

KTEST_DEVICE("one warp never reaches the barrier", ktest::group_sizes(96), ktest::timeout(1), doctest::skip()) {
  while (ktest::rank() >= 64 && clock64() != 0) continue;
  __syncthreads();  // in vain
}

#pragma nv_diag_suppress used_before_set
__global__ void add_up(const float* items, int count, float* result) {
  float total;
  for (int index = 0; index < count; ++index)
    total += items[index];  // NOLINT(clang-analyzer-core.uninitialized.Assign)
  *result = total;
}

KTEST_HOST("an accumulator is never zeroed") {
  ktest::launch(add_up, {1, 1}, ktest::buffer<float>{1, 4, 1}, 3, ktest::buffer<float>(1));
}

__global__ void double_some(const int* from, int* to, unsigned count) {
  const int value = from[threadIdx.x];
  if (threadIdx.x < count) to[threadIdx.x] = 2 * value;
}

KTEST_HOST("a load that the compiler may move") {
  ktest::launch(double_some, {1, 32}, ktest::buffer<int>(5, 1), ktest::buffer<int>(5), 5U);
}

KTEST_EXPECT_PTX("the compiler moves it behind the guard", double_some, "CHECK: bra\nCHECK: ld.global");

__global__ void scale_around(int* items, unsigned count, int factor) { items[threadIdx.x % count] *= factor; }

KTEST_HOST("256 threads wrap around 90 items") {
  for (const int factor : ktest::each("factor", {2, 1}))
    ktest::launch(scale_around, {1, 256}, ktest::buffer<int>(90, 3), 90U, factor);
}

// Volatile accesses never race, so only a schedule can show what is wrong with these.

KTEST_DEVICE("a sum that leans on lockstep", ktest::group_sizes(32)) {
  __shared__ volatile int sums[48];
  const int lane = ktest::lane();
  sums[lane] = 1;
  if (lane < 16) sums[32 + lane] = 0;
  __syncwarp();
  for (int distance = 16; distance > 0; distance /= 2) sums[lane] = sums[lane] + sums[lane + distance];
  if (lane == 0) KTEST_CHECK(sums[0] == 32);
}

__global__ void take_tickets(int* next, int* tickets) { tickets[ktest::global_rank()] = atomicAdd(next, 1); }

KTEST_HOST("shows its order and its data") {
  for (const ktest::config cfg : ktest::sweep(take_tickets, ktest::group_sizes(40, 70), ktest::grid(3))) {
    ktest::buffer<int> tickets(cfg.thread_count());
    ktest::launch(take_tickets, cfg, ktest::buffer<int>{0}, tickets);
    unsigned order = 0;
    for (const int ticket : tickets.to_host()) order = order * 31 + static_cast<unsigned>(ticket);
    std::printf("size %d data %d order %u\n", cfg.group_size(), ktest::uniform<int>(1, 0, 1 << 30)[0], order);
    if (cfg.group_size() == 70) KTEST_CHECK(tickets.to_host()[0] == 0);
  }
}

__global__ void add_atomically(const float* items, float* total) { atomicAdd(total, items[ktest::global_rank()]); }

KTEST_HOST("a float sum has the same bits twice") {
  const ktest::buffer<float> items(ktest::uniform<float>(512, -1, 1));
  ktest::buffer<float> first{0}, second{0};
  ktest::launch(add_atomically, {4, 128}, items, first);
  ktest::launch(add_atomically, {4, 128}, items, second);
  KTEST_CHECK_RANGE(first, second.to_host());
}

KTEST_DEVICE("traps at each size", ktest::expect_trap(), ktest::group_sizes(1, 2)) { __trap(); }

KTEST_HOST("faults unless lane 0 is first") {
  ktest::buffer<int> tickets(2);
  ktest::launch(take_tickets, {1, 2}, ktest::buffer<int>{0}, tickets);
  std::puts("ran");
  ktest::launch(double_some, {1, 1}, tickets, tickets.to_host()[0] == 0 ? tickets.data() : nullptr, 1U);
}
