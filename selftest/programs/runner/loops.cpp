// Loops, subcases, traps and faults on the fake GPU. test_loops.py says what each test must report.
#include "../../fakes/gpu/backend.hpp"

#include <ktest/ktest.hpp>

#include <unistd.h>

#include <array>
#include <cstdio>
#include <ostream>
#include <stdexcept>
#include <string>
#include <tuple>

namespace {

__global__ void fault_if(bool condition) {
  if (condition) throw fake_gpu::kernel_error{fake_gpu::illegal_address};
}

__global__ void trap_if(bool condition) {
  if (condition) __trap();
}

__global__ void check_zero(int value) { KTEST_CHECK(value == 0); }

[[maybe_unused]] const bool declared[] = {fake_gpu::declare(fault_if), fake_gpu::declare(trap_if),
                                          fake_gpu::declare(check_zero)};

struct opaque {
  int rows;
  int columns;
};

struct printed {
  int number;
  friend std::ostream& operator<<(std::ostream& to, printed self) { return to << (self.number < 10 ? "small" : "big"); }
};

}  // namespace

// ---- How values are shown

TEST_CASE("tuples") {
  for (auto [m, n] : ktest::each("mn", {std::tuple{32, 32}, std::tuple{33, 32}})) KTEST_CHECK(m % n == 0);
}

TEST_CASE("pairs") {
  for (auto [name, size] : ktest::each("p", {std::pair{"a b", 1.5}, std::pair{"c", 2.0}})) KTEST_CHECK(size == 2);
}

TEST_CASE("arrays") {
  for (auto shape : ktest::each("shape", {std::array{1, 2}, std::array{3, 4}})) KTEST_CHECK(shape[0] == 1);
}

TEST_CASE("strings") {
  for (const std::string& word : ktest::each("word", std::vector<std::string>{"it's\n", "x=y"}))
    KTEST_CHECK(word.empty());
}

TEST_CASE("structs") {
  for (opaque size : ktest::each("size", {opaque{1, 1}, opaque{2, 1}})) KTEST_CHECK(size.rows == size.columns);
}

TEST_CASE("pointers") {
  for (auto* kernel : ktest::each("kernel", {fault_if, trap_if})) KTEST_CHECK(kernel == &fault_if);
}

TEST_CASE("values that print alike") {
  for (printed value : ktest::each("v", {printed{1}, printed{2}, printed{30}})) KTEST_CHECK(value.number != 2);
}

// ---- Nested loops

TEST_CASE("nested") {
  for (int m : ktest::each("M", {1, 2, 3})) {
    for (int n : ktest::each("N", {1, 2, 3})) {
      std::printf("ran %d %d\n", m, n);
      KTEST_CHECK(m < n + 1);
    }
  }
}

TEST_CASE("stops in a nested loop") {
  for (int m : ktest::each("M", {1, 2})) {
    for (int n : ktest::each("N", {1, 2, 3})) KTEST_REQUIRE(m * 10 + n != 21);
  }
}

TEST_CASE("passes in a loop") {
  CHECK(true);
  for (int n : ktest::each("n", {1, 2})) KTEST_CHECK(n > 0);
}

// ---- Faults

KTEST_HOST("faults at every size") {
  for (int at : ktest::each("at", {0, 16, 2})) {
    for (auto cfg : ktest::sweep(fault_if, ktest::group_sizes(1, 32, 64))) {
      std::printf("ran %d %d\n", at, cfg.group_size());
      ktest::launch(fault_if, cfg, at == 16);
    }
  }
}

KTEST_HOST("faults before an inner loop") {
  for (int at : ktest::each("at", {0, 1})) {
    ktest::launch(fault_if, {1, 1}, at == 1);
    for (auto cfg : ktest::sweep(check_zero, ktest::group_sizes(1, 2)))
      ktest::launch(check_zero, cfg, cfg.group_size() - 1);
  }
}

KTEST_HOST("faults after an inner loop that faulted") {
  for (int at : ktest::each("at", {0, 1})) {
    for (int n : ktest::each("n", {0, 1})) ktest::launch(fault_if, {1, 1}, at == 0 && n == 1);
    ktest::launch(fault_if, {1, 1}, at == 0);
  }
}

KTEST_HOST("faults after a set-up loop") {
  int prepared = 0;
  for (int step : ktest::each("step", {1, 2})) prepared += step;
  for (int n : ktest::each("n", {0, 1, 2})) {
    KTEST_CHECK(prepared == 3);
    ktest::launch(fault_if, {1, 1}, n == 1);
  }
}

KTEST_HOST("faults a thousand times") {
  for (int n : ktest::each("n", ktest::iota<int>(1000))) ktest::launch(fault_if, {1, 1}, n >= 0);
}

// ---- Traps

KTEST_HOST("requires two traps") {
  int reached = 0;
  KTEST_REQUIRE_TRAP(ktest::launch(trap_if, {1, 1}, true));
  for (int n : ktest::each("n", {1, 2, 3})) {
    reached += n;
    KTEST_REQUIRE_TRAP(for (int inner : ktest::each("inner", {0, 1})) ktest::launch(trap_if, {1, 1}, inner == 1));
  }
  SUBCASE("first") { KTEST_REQUIRE_TRAP(ktest::launch(trap_if, {1, 1}, true)); }
  SUBCASE("second") { KTEST_CHECK(reached == 6); }
}

KTEST_HOST("fails after its trap") {
  KTEST_CHECK(1 == 2);
  KTEST_REQUIRE_TRAP(ktest::launch(trap_if, {1, 1}, true));
  KTEST_CHECK(3 == 4);
}

KTEST_HOST("requires a trap in vain") {
  KTEST_REQUIRE_TRAP(ktest::launch(trap_if, {1, 1}, false));
  KTEST_CHECK(5 == 6);
}

KTEST_HOST("traps before the statement") {
  ktest::launch(trap_if, {1, 1}, true);
  KTEST_REQUIRE_TRAP(ktest::launch(trap_if, {1, 1}, true));
}

KTEST_HOST("traps after the statement") {
  KTEST_REQUIRE_TRAP(ktest::launch(trap_if, {1, 1}, true));
  ktest::launch(trap_if, {1, 1}, true);
}

KTEST_HOST("faults in the statement") { KTEST_REQUIRE_TRAP(ktest::launch(fault_if, {1, 1}, true)); }
KTEST_HOST("throws in the statement") { KTEST_REQUIRE_TRAP(throw std::runtime_error("no launch")); }

KTEST_HOST("loops differently after its trap") {
  const bool is_first = std::fopen("was here", "wx") != nullptr;
  if (is_first) KTEST_REQUIRE_TRAP(ktest::launch(trap_if, {1, 1}, true));
}

// ---- Loops and subcases that do not run

KTEST_HOST("loops over nothing after its set-up") {
  KTEST_REQUIRE_SUCCESS(cudaSuccess);
  const cudaError_t error = cudaSuccess;
  KTEST_CHECK(error == cudaSuccess);
  REQUIRE(error == cudaSuccess);
  for (int n : ktest::each("n", std::vector<int>{})) KTEST_CHECK(n == -1);
}

TEST_CASE("checks beside a loop over nothing") {
  for (int n : ktest::each("n", std::vector<int>{})) KTEST_CHECK(n == -1);
  KTEST_CHECK(1 + 1 == 2);
}

KTEST_HOST("has an inner loop that is empty once") {
  for (int m : ktest::each("m", {0, 1})) {
    for ([[maybe_unused]] int n : ktest::each("n", ktest::iota<int>(m))) KTEST_REQUIRE_SUCCESS(cudaSuccess);
  }
}

TEST_CASE("has nested subcases") {
  CHECK(true);
  SUBCASE("outer") {
    CHECK(true);
    SUBCASE("inner") { CHECK(true); }
  }
  SUBCASE("a,b") { CHECK(true); }
}

// ---- Context and early ends

TEST_CASE("stops before its second subcase") {
  static int runs = 0;
  REQUIRE(++runs == 1);
  SUBCASE("first") {}
  SUBCASE("second") {}
}

KTEST_HOST("captures beside device failures") {
  const int variant = 7;
  CAPTURE(variant);
  const ktest::buffer<int> data{5};
  CAPTURE(data.to_host()[0]);
  ktest::launch(check_zero, {1, 1}, 1);
  ktest::launch(fault_if, {1, 1}, true);
}

TEST_CASE("prints, then waits") {
  std::puts("waiting");
  ::pause();
}

TEST_SUITE("aborted") {
  TEST_CASE("should fail" * doctest::should_fail()) { CHECK(false); }
  TEST_CASE("fails once") { CHECK(false); }
  TEST_CASE("fails often in doctest's way") {
    for (int i = 0; i < 5; ++i) {
      std::printf("round %d\n", i);
      CHECK(i < 0);
    }
  }
  KTEST_DEVICE("fails at every size") { KTEST_CHECK(ktest::rank() < 0); }
  TEST_CASE("fails often in ktest's way") {
    for (int i = 0; i < 5; ++i) {
      std::printf("round %d\n", i);
      KTEST_CHECK(i < 0);
    }
  }
}
