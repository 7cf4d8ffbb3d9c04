// Pairs of a right and a wrong test, for any backend. With SELFTEST_WHOLE all groups run, which shows which is which.
// test_edge_groups.py says what each must report.
#pragma once

#include <ktest/tensor.hpp>
#include <ktest/text_stream.hpp>

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <vector>

/// Of 10 groups, only the first and the last run.
static auto edges() { return ktest::edge_groups(std::getenv("SELFTEST_WHOLE") != nullptr ? 5 : 1); }

#define RIGHT_AND_WRONG(name)                            \
  static void name(bool is_right);                       \
  KTEST_HOST("right " #name, edges()) { (name)(true); }  \
  KTEST_HOST("wrong " #name, edges()) { (name)(false); } \
  static void name(bool is_right)

template <class T>
struct managed {
  T* pointer = nullptr;

  explicit managed(T value) {
    KTEST_REQUIRE_SUCCESS(cudaMallocManaged(&pointer, sizeof value));
    *pointer = value;
  }
  managed(const managed&) = delete;
  managed& operator=(const managed&) = delete;
  ~managed() { static_cast<void>(cudaFree(pointer)); }
};

static int copy_of(const int* on_device) {
  int value = 0;
  KTEST_REQUIRE_SUCCESS(cudaMemcpy(&value, on_device, sizeof value, cudaMemcpyDefault));
  return value;
}

/// The numbers from 0 to 9, with one of them wrong if asked.
static std::vector<int> numbers(bool is_right = true, int at = 0, int wrong = -1) {
  std::vector<int> all = ktest::iota<int>(10);
  if (!is_right) all[at] = wrong;
  return all;
}

struct key_and_value {
  int key;
  int value;

  bool operator==(const key_and_value& other) const { return key == other.key && value == other.value; }
};

struct arguments {
  const int* in;
  int* out;
};

struct outputs {
  int* each[2];
};

static __device__ int found_group = -1;

static __device__ void trap() {
#if defined(__HIP__)
  __builtin_trap();
#else
  __trap();
#endif
}

static __global__ void count_groups(int* count) { atomicAdd(count, 1); }
static __global__ void number_groups(int* out) { out[blockIdx.x] = static_cast<int>(blockIdx.x); }
static __global__ void copy_each(const int* in, int* out) { out[blockIdx.x] = in[blockIdx.x]; }
static __global__ void copy_by_struct(arguments given) { given.out[blockIdx.x] = given.in[blockIdx.x]; }
static __global__ void copy_one(const int* in, int index, int* out) { *out = in[index]; }
static __global__ void expect_value(const int* value, int expected) { KTEST_CHECK(*value == expected); }
static __global__ void expect_equal(int value, int expected) { KTEST_CHECK(value == expected); }
static __global__ void number_batches(int* const* outs) { *outs[blockIdx.x] = static_cast<int>(blockIdx.x); }
static __global__ void mark_fifth(outputs outs) { outs.each[blockIdx.x == 5 ? 1 : 0][blockIdx.x] = 1; }
static __global__ void set_bytes(char* bytes) { bytes[blockIdx.x] = 1; }
static __global__ void print_group(ktest::text_stream out) { out << "group " << blockIdx.x << "\n"; }

static __global__ void number_pairs(key_and_value* out) { out[blockIdx.x] = {static_cast<int>(blockIdx.x), 1}; }

static __global__ void find_fifth(int* found) {
  if (blockIdx.x == 5) *found = 5;
}

static __global__ void find_fifth_in_variable() {
  if (blockIdx.x == 5) found_group = 5;
}

static __global__ void read_variable(int* out) { *out = found_group; }

static __global__ void zero_negatives(int* values) {
  if (values[blockIdx.x] < 0) values[blockIdx.x] = 0;
}

static __global__ void trap_in(unsigned group) {
  if (blockIdx.x == group) trap();
}

static __global__ void count_under_lock(int* lock, int* count) {
  while (atomicCAS(lock, 0, 1) != 0) continue;
  __threadfence();
  *count += 1;
  __threadfence();
  atomicExch(lock, 0);
}

/// The group that finishes last replaces the first partial sum by the total.
static __global__ void sum_in_last_group(int* sums, int* finished) {
  sums[blockIdx.x] = 1;
  __threadfence();
  if (atomicAdd(finished, 1) != static_cast<int>(gridDim.x) - 1) return;
  __threadfence();
  for (unsigned group = 1; group < gridDim.x; ++group) sums[0] += sums[group];
}

static __global__ void pass_on(int* flags, long long patience) {
  for (long long attempts = 0; blockIdx.x > 0 && atomicAdd(&flags[blockIdx.x - 1], 0) == 0;) {
    if (patience != 0 && ++attempts == patience) trap();
  }
  atomicExch(&flags[blockIdx.x], 1);
}

static __global__ void report_timeout(volatile int* flags, int* has_timed_out) {
  int attempts = 0;
  while (blockIdx.x > 0 && attempts < 100 && flags[blockIdx.x - 1] == 0) ++attempts;
  has_timed_out[blockIdx.x] = attempts == 100 ? 1 : 0;
  flags[blockIdx.x] = 1;
}

/// The pointer passes through shared memory in two halves.
static __global__ void number_staged_batches(const unsigned* outs) {
  alignas(8) __shared__ unsigned halves[2];
  halves[threadIdx.x] = outs[2 * blockIdx.x + threadIdx.x];
  __syncthreads();
  int* out = nullptr;
  __builtin_memcpy(static_cast<void*>(&out), halves, sizeof out);
  if (threadIdx.x == 0) *out = static_cast<int>(blockIdx.x);
}

static __global__ void number_and_count(int* out, int* count) {
  out[blockIdx.x] = static_cast<int>(blockIdx.x);
  KTEST_CHECK(out[blockIdx.x] < 10);
  atomicAdd(count, 1);
}

// A wrong test expects what the groups at the edges alone give.
TEST_SUITE("inconclusive") {
  RIGHT_AND_WRONG(sum_in_a_buffer) {
    ktest::buffer<int> count{0};
    ktest::launch(count_groups, {10, 1}, count);
    KTEST_CHECK_RANGE(count, {is_right ? 10 : 2});
  }

  RIGHT_AND_WRONG(single_values) {
    ktest::buffer<int> count{0};
    ktest::launch(count_groups, {10, 1}, count);
    const int sum = copy_of(count.data());
    const int expected = is_right ? 10 : 2;
    KTEST_CHECK(sum == expected);
    KTEST_CHECK_NEAR(sum, expected, ktest::absolute(1));
    KTEST_REQUIRE(sum == expected);
  }

  RIGHT_AND_WRONG(managed_memory) {
    const managed count(0);
    ktest::launch(count_groups, {10, 1}, count.pointer);
    KTEST_CHECK(*count.pointer == (is_right ? 10 : 2));
  }

  RIGHT_AND_WRONG(a_launch_that_ktest_does_not_see) {
    const managed count(0);
    count_groups<<<10, 1>>>(count.pointer);
    KTEST_CHECK(cudaDeviceSynchronize() == cudaSuccess);
    KTEST_CHECK_RANGE(std::vector<int>{*count.pointer}, {is_right ? 10 : 2});
  }

  RIGHT_AND_WRONG(a_value_beside_a_calls_success) {
    const managed count(0);
    count_groups<<<10, 1>>>(count.pointer);
    KTEST_CHECK((cudaDeviceSynchronize() == cudaSuccess && *count.pointer == (is_right ? 10 : 2)));
    CHECK((cudaDeviceSynchronize() == cudaSuccess && *count.pointer == (is_right ? 10 : 2)));
  }

  RIGHT_AND_WRONG(managed_memory_in_a_kernel) {
    const managed count(0);
    count_groups<<<10, 1>>>(count.pointer);
    expect_value<<<1, 1>>>(count.pointer, is_right ? 10 : 2);
  }

  RIGHT_AND_WRONG(a_kernels_copy_to_managed_memory) {
    ktest::buffer<int> out(10, 0);
    const managed fifth(0);
    ktest::launch(number_groups, {10, 1}, out);
    ktest::launch(copy_one, {1, 1}, out, 5, fifth.pointer);
    KTEST_CHECK(*fifth.pointer == (is_right ? 5 : 0));
  }

  RIGHT_AND_WRONG(the_tests_own_copy) {
    ktest::buffer<int> count{0};
    count_groups<<<10, 1>>>(count.data());
    KTEST_CHECK(copy_of(count.data()) == (is_right ? 10 : 2));
  }

  RIGHT_AND_WRONG(doctests_checks) {
    ktest::buffer<int> count{0};
    ktest::launch(count_groups, {10, 1}, count);
    const int sum = copy_of(count.data());
    CHECK(sum == (is_right ? 10 : 2));
    REQUIRE(sum == (is_right ? 10 : 2));
  }

  RIGHT_AND_WRONG(doctests_fail) {
    ktest::buffer<int> count{0};
    ktest::launch(count_groups, {10, 1}, count);
    if (copy_of(count.data()) == (is_right ? 2 : 10)) FAIL("the wrong sum");
    KTEST_CHECK(true);
  }

  RIGHT_AND_WRONG(an_exception) {
    ktest::buffer<int> count{0};
    ktest::launch(count_groups, {10, 1}, count);
    if (copy_of(count.data()) == (is_right ? 2 : 10)) throw std::runtime_error("the wrong sum");
    KTEST_CHECK(true);
  }

  RIGHT_AND_WRONG(a_count_for_ktest) {
    ktest::buffer<int> count{0};
    ktest::launch(count_groups, {10, 1}, count);
    KTEST_CHECK(count.to_host(copy_of(count.data()) == (is_right ? 10 : 2) ? 1 : 2).size() == 1U);
  }

  // Sorting does not change the partial result, so nothing shows that the test has touched it.
  RIGHT_AND_WRONG(a_sorted_download) {
    ktest::buffer<int> out(10, 0);
    ktest::launch(number_groups, {10, 1}, out);
    std::vector<int> sorted = out.to_host();
    std::sort(sorted.begin(), sorted.end());
    KTEST_CHECK_RANGE(sorted, is_right ? numbers() : std::vector<int>{0, 0, 0, 0, 0, 0, 0, 0, 0, 9});
  }

  RIGHT_AND_WRONG(a_copy_on_the_expected_side) {
    ktest::buffer<int> count{0};
    ktest::launch(count_groups, {10, 1}, count);
    KTEST_CHECK_RANGE(ktest::buffer<int>{is_right ? 10 : 2}, {copy_of(count.data())});
  }

  RIGHT_AND_WRONG(a_size_for_the_runtime) {
    ktest::buffer<int> count{0};
    ktest::launch(count_groups, {10, 1}, count);
    const bool is_expected = copy_of(count.data()) == (is_right ? 10 : 2);
    KTEST_REQUIRE_SUCCESS(cudaMemset(count.data(), 0, is_expected ? 4 : 8));
    KTEST_REQUIRE_SUCCESS(cudaMemset(count.data(), 0, is_expected ? 4 : 1 << 20));
    KTEST_CHECK(is_expected);
  }

  RIGHT_AND_WRONG(a_copy_as_an_argument) {
    ktest::buffer<int> count{0};
    ktest::launch(count_groups, {10, 1}, count);
    ktest::launch(expect_equal, {1, 1}, copy_of(count.data()), is_right ? 10 : 2);
  }

  RIGHT_AND_WRONG(a_kernels_use) {
    ktest::buffer<int> out(10, 0);
    ktest::launch(number_groups, {10, 1}, out);
    ktest::launch(expect_value, {1, 1}, out.data() + 5, is_right ? 5 : 0);
  }

  RIGHT_AND_WRONG(a_second_sum) {
    ktest::buffer<int> count{0};
    ktest::launch(count_groups, {10, 1}, count);
    ktest::launch(count_groups, {2, 1}, count);
    KTEST_CHECK_RANGE(count, {is_right ? 12 : 4});
  }

  RIGHT_AND_WRONG(copies_into_later_buffers) {
    ktest::buffer<int> out(10, 0);
    ktest::launch(number_groups, {10, 1}, out);
    ktest::buffer<int> by_kernel(1);
    ktest::launch(copy_one, {1, 1}, out, 5, by_kernel);
    out = ktest::buffer<int>(1);
    KTEST_REQUIRE_SUCCESS(cudaMemcpy(out.data(), by_kernel.data(), sizeof(int), cudaMemcpyDefault));
    KTEST_CHECK_RANGE(by_kernel, {is_right ? 5 : 0});
    KTEST_CHECK_RANGE(out, {is_right ? 5 : 0});
  }

  RIGHT_AND_WRONG(an_untouched_argument) {
    ktest::buffer<int> found{-1};
    ktest::launch(find_fifth, {10, 1}, found);
    KTEST_CHECK_RANGE(found, {is_right ? 5 : -1});
  }

  RIGHT_AND_WRONG(an_untouched_variable) {
    ktest::launch(find_fifth_in_variable, {10, 1});
    ktest::buffer<int> found(1);
    ktest::launch(read_variable, {1, 1}, found);
    KTEST_CHECK_RANGE(found, {is_right ? 5 : -1});
  }

  RIGHT_AND_WRONG(an_untouched_element_of_an_argument) {
    ktest::buffer<int> others(10, 0);
    ktest::buffer<int> fifth(10, 0);
    ktest::launch(mark_fifth, {10, 1}, outputs{{others.data(), fifth.data()}});
    KTEST_CHECK_RANGE(fifth, {0, 0, 0, 0, 0, is_right ? 1 : 0, 0, 0, 0, 0});
  }

  RIGHT_AND_WRONG(an_untouched_output_of_a_batch) {
    std::vector<ktest::buffer<int>> outs;
    std::vector<int*> pointers(10);
    for (int*& each : pointers) each = outs.emplace_back(1, 0).data();
    ktest::launch(number_batches, {10, 1}, ktest::buffer<int*>(pointers));
    KTEST_CHECK_RANGE(outs[5], {is_right ? 5 : 0});
  }

  RIGHT_AND_WRONG(an_untouched_output_of_a_staged_batch) {
    std::vector<ktest::buffer<int>> outs;
    std::vector<int*> pointers(10);
    for (int*& each : pointers) each = outs.emplace_back(1, 0).data();
    const ktest::buffer<int*> table(pointers);
    ktest::launch(number_staged_batches, {10, 2}, reinterpret_cast<const unsigned*>(table.data()));
    KTEST_CHECK_RANGE(outs[5], {is_right ? 5 : 0});
  }

  RIGHT_AND_WRONG(a_buffer_that_the_edges_only_read) {
    ktest::buffer<int> values(numbers(false, 5));
    ktest::launch(zero_negatives, {10, 1}, values);
    KTEST_CHECK_RANGE(values, numbers(false, 5, is_right ? 0 : -1));
  }

  RIGHT_AND_WRONG(an_element_of_several_groups) {
    ktest::buffer<int> word{0};
    ktest::launch(set_bytes, {4, 1}, reinterpret_cast<char*>(word.data()));
    KTEST_CHECK_RANGE(word, {is_right ? 0x01010101 : 0x01000001});
  }

  RIGHT_AND_WRONG(stores_under_a_lock) {
    ktest::buffer<int> count{0};
    ktest::launch(count_under_lock, {10, 1}, ktest::buffer<int>{0}, count);
    KTEST_CHECK_RANGE(count, {is_right ? 10 : 2});
  }

  RIGHT_AND_WRONG(stores_for_the_last_group) {
    ktest::buffer<int> sums(10);
    ktest::launch(sum_in_last_group, {10, 1}, sums, ktest::buffer<int>{0});
    KTEST_CHECK_RANGE(sums, {is_right ? 10 : 1, 1, 1, 1, 1, 1, 1, 1, 1, 1});
  }

  RIGHT_AND_WRONG(a_wait) {
    ktest::buffer<int> flags(10, 0);
    ktest::launch(pass_on, {10, 1}, flags, 0);
    KTEST_CHECK_RANGE(flags, std::vector<int>(10, is_right ? 1 : 0));
  }

  RIGHT_AND_WRONG(a_wait_that_counts_its_attempts) {
    ktest::buffer<int> flags(10, 0);
    ktest::launch(pass_on, {10, 1}, flags, 1000000);
    KTEST_CHECK_RANGE(flags, std::vector<int>(10, is_right ? 1 : 0));
  }

  RIGHT_AND_WRONG(a_wait_that_gives_up) {
    ktest::buffer<int> has_timed_out(10);
    ktest::launch(report_timeout, {10, 1}, ktest::buffer<int>(10, 0), has_timed_out);
    KTEST_CHECK_RANGE(has_timed_out, {0, 0, 0, 0, 0, 0, 0, 0, 0, is_right ? 0 : 1});
  }

  RIGHT_AND_WRONG(a_trap) { KTEST_REQUIRE_TRAP(ktest::launch(trap_in, {10, 1}, is_right ? 5 : 10)); }

  RIGHT_AND_WRONG(printed_text) {
    const ktest::text_stream out(1024, 64);
    ktest::launch(print_group, {10, 1}, out);
    KTEST_CHECK_TEXT(out, ktest::has_count("group", is_right ? 10 : 2));
  }
}

// A wrong test is wrong at an edge.
TEST_SUITE("conclusive") {
  RIGHT_AND_WRONG(the_tests_own_copy_of_the_last_element) {
    ktest::buffer<int> out(10, 0);
    number_groups<<<10, 1>>>(out.data());
    KTEST_CHECK(copy_of(out.data() + 9) == (is_right ? 9 : 0));
  }

  RIGHT_AND_WRONG(a_download_of_the_first_element) {
    ktest::buffer<int> out(10);
    ktest::launch(number_groups, {10, 1}, out);
    KTEST_CHECK_RANGE(out.to_host(1), {is_right ? 0 : 1});
  }

  RIGHT_AND_WRONG(checks_in_a_loop) {
    for (const int padding : ktest::each("padding", {0, 3})) {
      KTEST_REQUIRE(padding >= 0);
      ktest::tensor<int> out({2, 10}, 0, ktest::padded(padding));
      ktest::launch(number_groups, {10, 1}, out);
      std::vector<int> expected = numbers(is_right || padding == 0);
      expected.resize(20);
      KTEST_CHECK_RANGE(out, expected);
    }
  }

  RIGHT_AND_WRONG(objects) {
    std::vector<key_and_value> expected(10);
    for (int key = 0; key < 10; ++key) expected[key] = {key, 1};
    ktest::buffer<key_and_value> out(10);
    ktest::launch(number_pairs, {10, 1}, out);
    KTEST_CHECK_RANGE(out, expected);
    expected[9].value = is_right ? 1 : 0;
    KTEST_CHECK_RANGE(out, expected);
  }

  RIGHT_AND_WRONG(an_input_in_managed_memory) {
    const managed in(7);
    ktest::buffer<int> out(10);
    ktest::launch(expect_value, {10, 1}, in.pointer, 7);
    ktest::launch(number_groups, {10, 1}, out);
    KTEST_CHECK_RANGE(out, numbers(is_right));
  }

  RIGHT_AND_WRONG(an_input_is_kept) {
    const ktest::buffer<int> in(numbers());
    const ktest::buffer<int> expected(numbers(is_right, 5));
    ktest::buffer<int> out(10);
    ktest::launch(copy_each, {10, 1}, in, out);
    KTEST_CHECK_RANGE(in, expected);
  }

  RIGHT_AND_WRONG(a_kernels_use_of_an_edge) {
    ktest::buffer<int> out(10, 0);
    ktest::launch(number_groups, {10, 1}, out);
    ktest::launch(expect_value, {1, 1}, out.data() + 9, is_right ? 9 : 0);
  }

  RIGHT_AND_WRONG(stores_beside_an_atomic) {
    ktest::buffer<int> out(10);
    ktest::launch(number_and_count, {10, 1}, out, ktest::buffer<int>{0});
    KTEST_CHECK_RANGE(out, numbers(is_right));
  }

  RIGHT_AND_WRONG(an_assertion_in_a_kernel_that_writes_managed_memory) {
    const managed count(0);
    ktest::launch(number_and_count, {is_right ? 10U : 11U, 1}, ktest::buffer<int>(11), count.pointer);
  }

  RIGHT_AND_WRONG(a_buffer_that_the_kernel_cannot_reach) {
    const ktest::buffer<int> other = is_right ? ktest::buffer<int>{0} : ktest::buffer<int>(1);
    ktest::launch(count_groups, {10, 1}, ktest::buffer<int>{0});
    KTEST_CHECK_RANGE(other, {0});
  }

  RIGHT_AND_WRONG(an_unwritten_input) {
    ktest::launch(zero_negatives, {10, 1}, is_right ? ktest::buffer<int>(10, 0) : ktest::buffer<int>(10));
  }

  RIGHT_AND_WRONG(a_result_that_is_overwritten) {
    ktest::buffer<int> count{0};
    ktest::launch(count_groups, {10, 1}, count);
    KTEST_REQUIRE_SUCCESS(cudaMemset(count.data(), 0, sizeof(int)));
    ktest::launch(count_groups, {2, 1}, count);
    KTEST_CHECK(count.to_host()[0] == (is_right ? 2 : 4));
  }
}

// Optimised PTX loads each member on its own. Other code takes the struct's address, which may lead to any of them.
TEST_SUITE("conclusive in optimised PTX") {
  RIGHT_AND_WRONG(an_input_in_a_struct_is_kept) {
    const ktest::buffer<int> in(numbers());
    ktest::buffer<int> out(10);
    ktest::launch(copy_by_struct, {10, 1}, arguments{in.data(), out.data()});
    KTEST_CHECK_RANGE(in, numbers(is_right, 5));
  }
}
