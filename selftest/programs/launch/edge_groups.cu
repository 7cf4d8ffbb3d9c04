// ktest::edge_groups. test_edge_groups.py says what each test must report.
#include <thrust/device_vector.h>

#include "huge_grids.hpp"
#include "left_out.hpp"

__global__ void increment(int* values) { ++values[(blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x]; }

KTEST_HOST("updates in place", ktest::edge_groups(1)) {
  ktest::tensor<int> values({5, 4 * 2}, 0);
  ktest::launch(increment, {dim3(4, 5), 2}, values);
  ktest::launch(expect_value, {1, 1}, values.data() + 39, 1);
  KTEST_CHECK_RANGE(values, std::vector<int>(40, 1));
}

__global__ void write_nothing(int* /*out*/) {}

KTEST_HOST("forgets a small grid's output", ktest::edge_groups(1)) {
  ktest::launch(count_groups, {10, 1}, ktest::buffer<int>{0});
  ktest::buffer<int> later(2);
  ktest::launch(write_nothing, {2, 1}, later);
  KTEST_CHECK_RANGE(later, {0, 0});
}

KTEST_HOST("changes a variable", ktest::edge_groups(1)) { ktest::launch(find_fifth_in_variable, {10, 1}); }

KTEST_HOST("reads that variable") {
  ktest::buffer<int> found(1);
  ktest::launch(read_variable, {1, 1}, found);
  KTEST_CHECK_RANGE(found, {-1});
}

/// Only the last group's accesses are scattered.
__global__ void scatter_the_tail(int* out) {
  out[blockIdx.x * 32 + threadIdx.x * (blockIdx.x == gridDim.x - 1 ? 2 : 1)] = 1;
}

__global__ void mark_fifth_texel(cudaSurfaceObject_t surface) {
  if (blockIdx.x == 5) surf1Dwrite(5, surface, 0);
}

/// It loads its pointers as nvcc does those of CUTLASS's parameters, through a register.
__global__ void copy_by_address(const __grid_constant__ arguments given) {
  const int* in = nullptr;
  int* out = nullptr;
  asm("{ .reg .b64 first, second; mov.b64 first, _Z15copy_by_address9arguments_param_0; add.s64 second, first, 8;"
      "ld.param.u64 %0, [second+-8]; ld.param.u64 %1, [second]; }"
      : "=l"(in), "=l"(out));
  static_cast<void>(given);
  if (blockIdx.x == 5) *out = *in;
}

KTEST_HOST("loads its parameters through a register", ktest::edge_groups(1)) {
  const ktest::buffer<int> in{1};
  ktest::buffer<int> out{0};
  ktest::launch(copy_by_address, {10, 1}, arguments{in.data(), out.data()});
  KTEST_CHECK_RANGE(in, {1});
  KTEST_CHECK_RANGE(out, {1});
}

__constant__ int constant_count;
__global__ void read_constant(int* out) { *out = constant_count; }

__global__ void wait_for_count(int* count, int expected) {
  while (atomicAdd(count, 0) != expected) continue;
}

__managed__ int managed_count = 0;
__global__ void count_in_variable() { atomicAdd(&managed_count, 1); }

TEST_SUITE("inconclusive") {
  RIGHT_AND_WRONG(a_share_of_the_sectors) {
    const auto share = ktest::min_coalescing(is_right ? 0.9 : 0.95);
    for (const ktest::config one : ktest::sweep(scatter_the_tail, ktest::group_sizes(32), share))
      ktest::launch(scatter_the_tail, {10, one.group}, ktest::buffer<int>(std::size_t{11} * 32));
  }

  RIGHT_AND_WRONG(an_expected_trap) {
    for (const ktest::config one : ktest::sweep(trap_in, ktest::group_sizes(1), ktest::expect_trap()))
      ktest::launch(trap_in, {10, one.group}, is_right ? 5 : 10);
  }

  RIGHT_AND_WRONG(a_managed_variable) {
    managed_count = 0;
    ktest::launch(count_in_variable, {10, 1});
    KTEST_CHECK(managed_count == (is_right ? 10 : 2));
  }

  RIGHT_AND_WRONG(a_copy_in_constant_memory) {
    ktest::buffer<int> count{0};
    ktest::launch(count_groups, {10, 1}, count);
    KTEST_REQUIRE_SUCCESS(cudaMemcpyToSymbol(constant_count, count.data(), sizeof(int), 0, cudaMemcpyDefault));
    ktest::launch(read_constant, {1, 1}, count);
    KTEST_CHECK_RANGE(count, {is_right ? 10 : 2});
  }

  RIGHT_AND_WRONG(a_wait_in_another_stream) {
    ktest::buffer<int> count{0};
    cudaStream_t streams[2];
    for (cudaStream_t& each : streams) KTEST_REQUIRE_SUCCESS(cudaStreamCreate(&each));
    wait_for_count<<<1, 1, 0, streams[0]>>>(count.data(), is_right ? 10 : 11);
    count_groups<<<10, 1, 0, streams[1]>>>(count.data());
    KTEST_REQUIRE_SUCCESS(cudaDeviceSynchronize());
  }

  // As a destructor of Thrust's does after an error.
  RIGHT_AND_WRONG(an_abort_after_a_wait) {
    ktest::buffer<int> flags(10, 0);
    pass_on<<<10, 1>>>(flags.data(), 0);
    if ((cudaDeviceSynchronize() == cudaSuccess) != is_right) std::abort();
    KTEST_CHECK_RANGE(flags, std::vector<int>(10, 1));
  }

  RIGHT_AND_WRONG(a_callback_with_pinned_memory) {
    int* pinned = nullptr;
    KTEST_REQUIRE_SUCCESS(cudaMallocHost(&pinned, 2 * sizeof(int)));
    pinned[1] = is_right ? 10 : 2;
    ktest::buffer<int> count{0};
    count_groups<<<10, 1>>>(count.data());
    KTEST_REQUIRE_SUCCESS(cudaMemcpyAsync(pinned, count.data(), sizeof(int), cudaMemcpyDefault));
    const auto compare = [](void* both) { KTEST_CHECK(static_cast<int*>(both)[0] == static_cast<int*>(both)[1]); };
    KTEST_REQUIRE_SUCCESS(cudaLaunchHostFunc(nullptr, compare, pinned));
    KTEST_REQUIRE_SUCCESS(cudaFreeHost(pinned));
  }

  RIGHT_AND_WRONG(a_reset_before_the_check) {
    int* count = nullptr;
    KTEST_REQUIRE_SUCCESS(cudaMalloc(&count, sizeof(int)));
    KTEST_REQUIRE_SUCCESS(cudaMemset(count, 0, sizeof(int)));
    count_groups<<<10, 1>>>(count);
    const int sum = copy_of(count);
    KTEST_REQUIRE_SUCCESS(cudaDeviceReset());
    KTEST_CHECK(sum == (is_right ? 10 : 2));
  }

  RIGHT_AND_WRONG(an_untouched_surface) {
    const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypeArray;
    cudaArray_t& array = resource.res.array.array;
    cudaSurfaceObject_t surface = 0;
    int texel = 0;
    KTEST_REQUIRE_SUCCESS(cudaMallocArray(&array, &format, 1, 0, cudaArraySurfaceLoadStore));
    KTEST_REQUIRE_SUCCESS(cudaMemcpy2DToArray(array, 0, 0, &texel, 4, 4, 1, cudaMemcpyHostToDevice));
    KTEST_REQUIRE_SUCCESS(cudaCreateSurfaceObject(&surface, &resource));
    ktest::launch(mark_fifth_texel, {10, 1}, surface);
    KTEST_REQUIRE_SUCCESS(cudaMemcpy2DFromArray(&texel, 4, array, 0, 0, 4, 1, cudaMemcpyDeviceToHost));
    KTEST_CHECK(texel == (is_right ? 5 : 0));
  }

  RIGHT_AND_WRONG(an_element_of_thrusts_vector) {
    thrust::device_vector<int> out(std::vector<int>(10, 0));
    ktest::launch(number_groups, {10, 1}, out.data().get());
    KTEST_CHECK(static_cast<int>(out[5]) == (is_right ? 5 : 0));
  }
}

TEST_SUITE("conclusive") {
  RIGHT_AND_WRONG(thrusts_vector) {
    thrust::device_vector<int> out(std::vector<int>(10, 0));
    ktest::launch(number_groups, {10, 1}, out.data().get());
    KTEST_CHECK_RANGE(out, numbers());
    KTEST_CHECK_RANGE(out, numbers(is_right));
  }
}
