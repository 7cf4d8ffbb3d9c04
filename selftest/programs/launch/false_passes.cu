// What must not pass although nothing obviously fails, beside what must. test_false_passes.py has their reports.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <ktest/ktest.hpp>

template <class T>
__global__ void fill(T* to, T value) {
  to[threadIdx.x] = value;
}

template <class T>
__global__ void copy(const T* from, T* to) {
  to[ktest::global_rank()] = from[ktest::global_rank()];
}

// ---- Unwritten elements

struct padded {
  char tag;
  int value;
  bool operator==(const padded& other) const { return tag == other.tag && value == other.value; }
};

struct empty {
  bool operator==(const empty&) const { return true; }
};

__global__ void set_members(padded* to) {
  to->tag = 1;
  to->value = 2;
}

using narrow_types = ktest::types<__half, __nv_bfloat16, unsigned char, short, bool>;

KTEST_HOST_TEMPLATE("both skip the tail", T, narrow_types) {
  ktest::buffer<T> ours(5), theirs(5);
  ktest::launch(fill<T>, {1, 3}, ours, T(1.0F));
  ktest::launch(fill<T>, {1, 3}, theirs, T(1.0F));
  KTEST_CHECK_RANGE(ours, theirs);
}

KTEST_HOST("compares unwritten bytes on the host") {
  KTEST_CHECK_RANGE(ktest::buffer<char>(3).to_host(), ktest::buffer<char>(3).to_host());
}

KTEST_HOST("compares unwritten structs") { KTEST_CHECK_RANGE(ktest::buffer<padded>(1), ktest::buffer<padded>(1)); }

KTEST_HOST_TEMPLATE("compares unwritten scalars", T, ktest::types<__half, float, int>) {
  const ktest::buffer<T> ours(1), theirs(1);
  KTEST_CHECK_NEAR(ours.to_host()[0], theirs.to_host()[0], ktest::absolute(1));
}

__global__ void check_near(const float* ours, const float* theirs) { KTEST_CHECK_NEAR(*ours, *theirs, ktest::ulps(1)); }

KTEST_HOST("compares unwritten scalars in a kernel") {
  ktest::launch(check_near, {1, 1}, ktest::buffer<float>(1), ktest::buffer<float>(1));
}

KTEST_HOST("shows an unwritten float") { KTEST_CHECK(ktest::buffer<float>(1).to_host()[0] == 1); }

KTEST_HOST("leaves only padding unwritten") {
  ktest::buffer<padded> structs(1);
  ktest::launch(set_members, {1, 1}, structs);
  KTEST_CHECK_RANGE(structs, std::vector<padded>{{1, 2}});
  KTEST_CHECK_RANGE(ktest::buffer<empty>(2), std::vector<empty>(2));
}

KTEST_HOST("writes poison's bits") {
  ktest::buffer<int> written(2);
  ktest::launch(fill<int>, {1, 2}, written, 0x7FFA7FFA);
  KTEST_CHECK_RANGE(written, {0x7FFA7FFA, 0x7FFA7FFA});
  KTEST_CHECK_NEAR(written.to_host()[0], 0x7FFA7FFA, ktest::absolute(0));
}

static std::vector<__half> every_half() {
  std::vector<__half> all;
  all.reserve(1 << 16);
  for (const unsigned short bits : ktest::iota<unsigned short>(1 << 16)) all.emplace_back(__half_raw{bits});
  return all;
}

KTEST_HOST("copies every half") {
  const std::vector<__half> all = every_half();
  ktest::buffer<__half> copied(all.size());
  ktest::launch(copy<__half>, {256, 256}, ktest::buffer<__half>(all), copied);
  KTEST_CHECK_RANGE(copied, all);
}

TEST_CASE("compares every half on the host") {
  KTEST_CHECK_RANGE(every_half(), every_half());
  for (const __half value : every_half()) KTEST_CHECK_NEAR(value, value, ktest::ulps(0));
}

KTEST_DEVICE("compares every half in a kernel", ktest::group_sizes(256), ktest::grid(256)) {
  const __half value = __ushort_as_half(static_cast<unsigned short>(ktest::global_rank()));
  KTEST_CHECK_NEAR(value, value, ktest::ulps(0));
}

TEST_CASE("compares only NaNs") {
  const std::vector<float> nans(3, __builtin_nanf(""));
  KTEST_CHECK_RANGE(nans, nans);
  KTEST_CHECK_NEAR(nans[0], nans[1], ktest::ulps(1));
}

// ---- Traps and resets

__global__ void prepare() { __trap(); }
__global__ void check_zero(int value) { KTEST_CHECK(value == 0); }
__global__ void nothing(const int*) {}

KTEST_HOST("traps in its set-up", ktest::expect_trap()) {
  ktest::launch(prepare, {1, 1});
  for (const int n : ktest::each("n", {1, 2})) ktest::launch(check_zero, {1, 1}, n);
}

KTEST_HOST("traps in a launch with chevrons", ktest::expect_trap()) { prepare<<<1, 1>>>(); }

KTEST_HOST("requires a trap of a launch with chevrons") {
  KTEST_REQUIRE_TRAP(prepare<<<1, 1>>>());
  KTEST_REQUIRE_TRAP(prepare<<<1, 1>>>(); KTEST_REQUIRE_SUCCESS(cudaDeviceSynchronize()));
}

KTEST_HOST("fails a check after a reset", ktest::expect_trap()) {
  cudaDeviceReset();
  check_zero<<<1, 1>>>(1);
}

KTEST_HOST("traps after a reset", ktest::expect_trap()) {
  cudaDeviceReset();
  prepare<<<1, 1>>>();
}

KTEST_HOST("is refused a launch before a reset") {
  check_zero<<<1, 4096>>>(0);
  KTEST_REQUIRE_SUCCESS(cudaDeviceReset());
}

KTEST_HOST("clears an error with a reset") {
  void* memory = nullptr;
  KTEST_CHECK(cudaMalloc(&memory, 1ULL << 50) == cudaErrorMemoryAllocation);
  KTEST_REQUIRE_SUCCESS(cudaDeviceReset());
}

#undef cudaDeviceReset
KTEST_HOST("fails a check after a reset that ktest cannot see", ktest::expect_trap()) {
  cudaDeviceReset();
  check_zero<<<1, 1>>>(1);
}

// ---- Stream capture

static void begin_capture() {
  cudaStream_t stream = nullptr;
  KTEST_REQUIRE_SUCCESS(cudaStreamCreate(&stream));
  KTEST_REQUIRE_SUCCESS(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
}

KTEST_HOST("requires inside a capture") {
  const ktest::buffer<int> alive(1);
  for (const int n : ktest::each("n", {1})) {
    begin_capture();
    KTEST_REQUIRE(n == 2);
  }
}

KTEST_HOST("skips inside a capture") {
  begin_capture();
  KTEST_SKIP("no graphs today");
}

KTEST_HOST("never ends its capture") { begin_capture(); }

// ---- Launch arguments

KTEST_HOST("passes NULL and a signed size") {
  const int bytes = ktest::device().warp_size;
  ktest::launch(nothing, {1, 1, bytes}, NULL);  // NOLINT(modernize-use-nullptr)
  const ktest::config cfg{2, 3, bytes, true};
  const auto [grid, group, shared_bytes, cooperative] = cfg;
  KTEST_CHECK((grid.x == 2 && group.x == 3 && shared_bytes == 32 && cooperative));
}

// ---- Findings and the kernel heap, which take the simulator

__global__ void race(int* to) {
  to[threadIdx.x] = 1;
  to[64] = to[threadIdx.x ^ 32];
}

static __device__ void* kept;

__global__ void take_heap(std::size_t bytes) {
  kept = malloc(bytes);
  KTEST_CHECK(kept != nullptr);
}

TEST_SUITE("simulated") {
  KTEST_DEVICE("should fail, and races", doctest::should_fail(), ktest::group_sizes(64), ktest::shared_bytes(256)) {
    KTEST_REQUIRE(ktest::rank() != 0);
    ktest::shared<int>()[ktest::rank()] = 1;
    KTEST_CHECK(ktest::shared<int>()[ktest::rank() < 32 ? ktest::rank() : 95 - ktest::rank()] != 77);
  }

  KTEST_DEVICE("should fail, and overruns", doctest::should_fail(), ktest::group_sizes(2), ktest::shared_bytes(4)) {
    KTEST_REQUIRE(ktest::rank() != 0);
    ktest::shared<int>()[ktest::rank()] = 1;
  }

  KTEST_DEVICE("should fail, and misses its work", doctest::should_fail(), ktest::group_sizes(2),
               ktest::shared_bytes(8)) {
    KTEST_REQUIRE(ktest::rank() != 0);
    ktest::shared<int>()[ktest::rank()] = 1;
    __syncthreads();
    KTEST_CHECK(ktest::shared<int>()[0] == 1);
  }

  KTEST_HOST("races with a capture") {
    ktest::buffer<int> data(65, 0);
    const int variant = 7;
    CAPTURE(variant);
    INFO("it has ", data.to_host().size(), " elements");
    ktest::launch(race, {1, 64}, data);
  }

  KTEST_HOST_TEMPLATE("takes the kernel heap", P, ktest::values<1, 2>) {
    ktest::launch(take_heap, {1, 1}, std::size_t{5} << 20);
  }
}
