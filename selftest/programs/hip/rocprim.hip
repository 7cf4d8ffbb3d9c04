// rocPRIM's algorithms against the host's. They take other paths for waves of 64 and of 32, with DPP and swizzles.
#include <ktest/ktest.hpp>

#include <algorithm>
#include <numeric>
#include <rocprim/rocprim.hpp>
#include <vector>

namespace {

constexpr unsigned group = 256;

struct outputs {
  int *sums, *scans, *sorted;
};

__global__ __launch_bounds__(group) void in_waves(const int* items, outputs out) {
  constexpr unsigned lanes = rocprim::device_warp_size();
  __shared__ rocprim::warp_reduce<int, lanes>::storage_type for_sums[group / lanes];
  __shared__ rocprim::warp_scan<int, lanes>::storage_type for_scans[group / lanes];
  const unsigned wave = threadIdx.x / lanes;
  int item = items[threadIdx.x], sum = 0;
  rocprim::warp_reduce<int, lanes>().reduce(item, sum, for_sums[wave]);
  if (threadIdx.x % lanes == 0) out.sums[wave] = sum;
  rocprim::warp_scan<int, lanes>().inclusive_scan(item, out.scans[threadIdx.x], for_scans[wave]);
  rocprim::warp_sort<int, lanes>().sort(item);
  out.sorted[threadIdx.x] = item;
}

__global__ __launch_bounds__(group) void in_a_group(const int* items, outputs out) {
  int item[1] = {items[threadIdx.x]};
  int sum = 0;
  rocprim::block_reduce<int, group>().reduce(item[0], sum);
  if (threadIdx.x == 0) *out.sums = sum;
  rocprim::block_scan<int, group>().inclusive_scan(item[0], out.scans[threadIdx.x]);
  rocprim::block_radix_sort<int, group, 1>().sort(item);
  out.sorted[threadIdx.x] = item[0];
}

void check_in_pieces(void (*kernel)(const int*, outputs), unsigned piece) {
  std::vector<int> items = ktest::uniform<int>(group, -1000, 1000), scanned(group), summed;
  ktest::buffer<int> sums(group / piece), scans(group), sorted(group);
  ktest::launch(kernel, {1, group}, ktest::buffer<int>(items), outputs{sums.data(), scans.data(), sorted.data()});
  for (unsigned first = 0; first < group; first += piece) {
    std::partial_sum(&items[first], &items[first] + piece, &scanned[first]);
    summed.push_back(scanned[first + piece - 1]);
    std::sort(&items[first], &items[first] + piece);
  }
  KTEST_CHECK_RANGE(sums, summed);
  KTEST_CHECK_RANGE(scans, scanned);
  KTEST_CHECK_RANGE(sorted, items);
}

template <class Algorithm>
void with_scratch(Algorithm algorithm) {
  std::size_t bytes = 0;
  KTEST_REQUIRE_SUCCESS(algorithm(nullptr, bytes));
  ktest::buffer<char> scratch(bytes);
  KTEST_REQUIRE_SUCCESS(algorithm(scratch.data(), bytes));
}

struct is_odd {
  __host__ __device__ bool operator()(int value) const { return value % 2 != 0; }
};

}  // namespace

KTEST_HOST("waves reduce, scan and sort") { check_in_pieces(in_waves, ktest::device().warp_size); }

KTEST_HOST("a group reduces, scans and sorts") { check_in_pieces(in_a_group, group); }

KTEST_HOST("the device reduces, scans and sorts") {
  for (const unsigned count : ktest::each("count", {100U, 20011U})) {
    std::vector<int> items = ktest::uniform<int>(count, -1000, 1000), scanned(count);
    ktest::buffer<int> in(items), sum(1), scans(count), sorted(count);
    with_scratch([&](void* at, std::size_t& size) { return rocprim::reduce(at, size, in.data(), sum.data(), count); });
    with_scratch(
        [&](void* at, std::size_t& size) { return rocprim::inclusive_scan(at, size, in.data(), scans.data(), count); });
    with_scratch([&](void* at, std::size_t& size) {
      return rocprim::radix_sort_keys(at, size, in.data(), sorted.data(), count);
    });
    std::partial_sum(items.begin(), items.end(), scanned.begin());
    std::sort(items.begin(), items.end());
    KTEST_CHECK_RANGE(sum, {scanned.back()});
    KTEST_CHECK_RANGE(scans, scanned);
    KTEST_CHECK_RANGE(sorted, items);
  }
}

KTEST_HOST("the device selects, and encodes runs") {
  for (const unsigned count : ktest::each("count", {100U, 20011U})) {
    const std::vector<int> items = ktest::uniform<int>(count, 0, 2);
    std::vector<int> odd, heads, lengths;
    for (const int item : items) {
      if (is_odd()(item)) odd.push_back(item);
      if (heads.empty() || heads.back() != item) heads.push_back(item), lengths.push_back(0);
      ++lengths.back();
    }
    ktest::buffer<int> in(items), selected(odd.size()), unique(heads.size()), counts(heads.size()), totals(2);
    with_scratch([&](void* at, std::size_t& size) {
      return rocprim::select(at, size, in.data(), selected.data(), totals.data(), count, is_odd());
    });
    with_scratch([&](void* at, std::size_t& size) {
      return rocprim::run_length_encode(at, size, in.data(), count, unique.data(), counts.data(), totals.data() + 1);
    });
    KTEST_CHECK_RANGE(totals, {static_cast<int>(odd.size()), static_cast<int>(heads.size())});
    KTEST_CHECK_RANGE(selected, odd);
    KTEST_CHECK_RANGE(unique, heads);
    KTEST_CHECK_RANGE(counts, lengths);
  }
}
