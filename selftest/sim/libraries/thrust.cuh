// Thrust, with its own vectors. For sm_90 its transform copies in bulk, and waits on an mbarrier.
#pragma once

#include <thrust/binary_search.h>
#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/reduce.h>
#include <thrust/remove.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/unique.h>

#include "reference.cuh"

template <class T>
std::vector<T> from_device(const thrust::device_vector<T>& values) {
  std::vector<T> copied(values.size());
  thrust::copy(values.begin(), values.end(), copied.begin());
  return copied;
}

KTEST_HOST("thrust::transform, reduce and inclusive_scan") {
  for (const int n : sizes()) {
    const std::vector<int> left = ktest::uniform<int>(n, -100, 100), right = ktest::uniform<int>(n, -100, 100);
    std::vector<int> expected(n);
    std::transform(left.begin(), left.end(), right.begin(), expected.begin(), std::multiplies<>());

    const thrust::device_vector<int> ours(left), theirs(right);
    thrust::device_vector<int> products(n);
    thrust::transform(ours.begin(), ours.end(), theirs.begin(), products.begin(), cuda::std::multiplies<int>());
    KTEST_CHECK_RANGE(from_device(products), expected);
    KTEST_CHECK(thrust::reduce(products.begin(), products.end()) == sums(expected, n)[0]);
    thrust::inclusive_scan(products.begin(), products.end(), products.begin());
    KTEST_CHECK_RANGE(from_device(products), running_sums(expected, n));
  }
}

KTEST_HOST("thrust::sort and upper_bound make a histogram") {
  for (const int n : sizes()) {
    const std::vector<int> samples = ktest::uniform<int>(n, 0, 299);
    thrust::device_vector<int> sorted(samples), ends(300);
    thrust::sort(sorted.begin(), sorted.end());
    const thrust::counting_iterator<int> bins(0);
    thrust::upper_bound(sorted.begin(), sorted.end(), bins, bins + 300, ends.begin());
    KTEST_CHECK_RANGE(from_device(sorted), gathered(samples, stable_order(samples)));
    KTEST_CHECK_RANGE(from_device(ends), running_sums(histogram(samples, 300), 300));
  }
}

KTEST_HOST("thrust::transform in place, from an unaligned address") {
  std::vector<int> expected = ktest::uniform<int>(20000, -100, 100);
  thrust::device_vector<int> items(expected);
  thrust::transform(items.begin() + 1, items.end(), items.begin() + 1, cuda::std::negate<int>());
  std::transform(expected.begin() + 1, expected.end(), expected.begin() + 1, std::negate<>());
  KTEST_CHECK_RANGE(from_device(items), expected);
}

struct is_zero {
  __host__ __device__ bool operator()(int value) const { return value == 0; }
};

KTEST_HOST("thrust::unique and remove_if compact several tiles in place") {
  std::vector<int> expected = ktest::uniform<int>(20000, 0, 3);
  thrust::device_vector<int> items(expected);
  items.erase(thrust::unique(items.begin(), items.end()), items.end());
  expected.erase(std::unique(expected.begin(), expected.end()), expected.end());
  KTEST_CHECK_RANGE(from_device(items), expected);
  items.erase(thrust::remove_if(items.begin(), items.end(), is_zero()), items.end());
  expected.erase(std::remove_if(expected.begin(), expected.end(), is_zero()), expected.end());
  KTEST_CHECK_RANGE(from_device(items), expected);
}
