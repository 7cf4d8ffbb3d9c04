// How the runner reports the simulator's findings. test_simulated.py says what must come of each.
#include <ktest/ktest.hpp>
#include <ktest/text_stream.hpp>

#include <cstdlib>
#include <stdexcept>

__global__ void gather(const int* from, int* to) { to[ktest::rank()] = from[ktest::rank()]; }

__global__ void store(int* to) { *to = 1; }

/// Something that the simulator lacks, and whose error does not stay.
static cudaError_t share_with_another_process() {
  cudaIpcMemHandle_t handle;
  return cudaIpcGetMemHandle(&handle, nullptr);
}

KTEST_HOST("reads past a buffer") {
  for (const int n : ktest::each("n", {8, 5})) {
    for (const ktest::config cfg : ktest::sweep(gather, ktest::group_sizes(5, 6))) {
      const ktest::buffer<int> short_one(n, 0);
      ktest::buffer<int> to(8);
      ktest::launch(gather, cfg, short_one, to);
    }
  }
}

KTEST_HOST("writes to an empty buffer") { ktest::launch(store, {1, 1}, ktest::buffer<int>(0)); }

KTEST_HOST("uses a buffer that is gone") {
  int* const dangling = ktest::buffer<int>(3).data();
  ktest::launch(store, {1, 1}, dangling);
}

KTEST_HOST("sets bytes past a buffer") {
  ktest::buffer<int> values(3);
  KTEST_REQUIRE_SUCCESS(cudaMemset(values.data(), 0, 4 * sizeof(int)));
}

KTEST_DEVICE("overruns at several sizes", ktest::group_sizes(8, 9, 4, 40), ktest::shared_bytes(8 * sizeof(int))) {
  ktest::shared<volatile int>()[ktest::rank()] = 1;
  KTEST_CHECK(ktest::rank() >= 0);
}

TEST_CASE("a plain case has a finding") { store<<<1, 1>>>(nullptr); }

TEST_CASE("throws the error of a finding") {
  store<<<1, 1>>>(nullptr);
  if (cudaDeviceSynchronize() != cudaSuccess) throw std::runtime_error("the library gives up");
}

TEST_CASE("aborts on the error of a finding") {
  store<<<1, 1>>>(nullptr);
  if (cudaDeviceSynchronize() != cudaSuccess) std::abort();
}

KTEST_HOST("may fail, and has a finding", doctest::may_fail()) { ktest::launch(store, {1, 1}, nullptr); }

KTEST_DEVICE("deadlocks instead of trapping", ktest::expect_trap(), ktest::group_sizes(64)) {
  asm volatile("bar.sync %0, 64;" : : "r"(1 + ktest::rank() / 32));
  __trap();
}

KTEST_HOST("requires what is unsupported", doctest::should_fail()) {
  KTEST_REQUIRE_SUCCESS(share_with_another_process());
  KTEST_CHECK(ktest::device().warp_size == 0);
}

KTEST_HOST("goes on after what is unsupported") {
  static_cast<void>(share_with_another_process());
  ktest::synchronize();
  store<<<1, 4096>>>(nullptr);
}

KTEST_DEVICE("misses the work of a stopped thread", ktest::group_sizes(64)) {
  __shared__ int word;
  __shared__ int* volatile target;
  if (ktest::rank() == 0) target = nullptr;
  KTEST_REQUIRE(ktest::rank() != 0);
  if (ktest::rank() == 0) target = &word;
  __syncthreads();
  *target = 1;
}

__global__ void add_one(int* to) { to[ktest::rank()] += 1; }

__global__ void store_rank(int* to) { *to = ktest::rank(); }

KTEST_HOST("copies poison, and adds to what it has written") {
  const ktest::buffer<int> poisoned(4);
  ktest::buffer<int> values(4);
  ktest::launch(gather, {1, 4}, poisoned, values);
  KTEST_REQUIRE_SUCCESS(cudaMemset(values.data(), 0, 2 * sizeof(int)));
  ktest::launch(store, {1, 1}, values.data() + 2);
  ktest::launch(add_one, {1, 3}, values);
  KTEST_CHECK_RANGE(values.to_host(3), {1, 1, 2});
}

KTEST_HOST("adds to poison that the host has copied") {
  const ktest::buffer<int> source(2);
  ktest::buffer<int> values(4, 0);
  KTEST_REQUIRE_SUCCESS(cudaMemcpy(values.data() + 2, source.data() + 1, sizeof(int), cudaMemcpyDefault));
  ktest::launch(add_one, {1, 4}, values);
}

KTEST_HOST("adds to what the host left out") {
  for (const bool is_managed : ktest::each("managed", {true, false})) {
    int* values = nullptr;
    KTEST_REQUIRE_SUCCESS(is_managed ? cudaMallocManaged(&values, 16) : cudaMallocHost(&values, 16));
    values[0] = values[1] = values[3] = 0;
    ktest::launch(add_one, {1, 4}, values);
  }
}

__global__ void negate_texel(cudaTextureObject_t image, int* to) { *to = -tex1Dfetch<int>(image, 0); }

KTEST_HOST("samples what is unwritten") {
  int* texels = nullptr;
  KTEST_REQUIRE_SUCCESS(cudaMalloc(&texels, 8 * sizeof(int)));
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeLinear;
  resource.res.linear = {texels, cudaCreateChannelDesc<int>(), 8 * sizeof(int)};
  const cudaTextureDesc sampler{};
  cudaTextureObject_t image = 0;
  KTEST_REQUIRE_SUCCESS(cudaCreateTextureObject(&image, &resource, &sampler, nullptr));
  ktest::launch(negate_texel, {1, 1}, image, ktest::buffer<int>(1));
}

KTEST_HOST("races to write what nobody reads") { ktest::launch(store_rank, {1, 2}, ktest::buffer<int>(1)); }

KTEST_HOST("races to write what the host reads") {
  ktest::buffer<int> last(1);
  ktest::launch(store_rank, {1, 2}, last);
  KTEST_CHECK(last.to_host()[0] < 2);
}

__global__ void assert_and_print(const int* values, ktest::text_stream out) {
  out << *values << ktest::endl;
  KTEST_CHECK(*values == ktest::rank());
}

KTEST_HOST("fails and prints in many threads") {
  ktest::launch(assert_and_print, {3, 64}, ktest::buffer<int>(1, 5), ktest::text_stream(4096, 16));
}

KTEST_HOST("asserts on poison") {
  ktest::launch(assert_and_print, {1, 1}, ktest::buffer<int>(1), ktest::text_stream(4096, 16));
}

KTEST_HOST("leaks device memory") {
  void* kept = nullptr;
  KTEST_REQUIRE_SUCCESS(cudaMalloc(&kept, 12));
}

KTEST_HOST("releases all that it makes") {
  ktest::launch(assert_and_print, {1, 1}, ktest::buffer<int>(1, 0), ktest::text_stream(4096, 16));
}

KTEST_HOST("has a finding after its end") {
  KTEST_CHECK(std::atexit([] { static_cast<void>(share_with_another_process()); }) == 0);
}
