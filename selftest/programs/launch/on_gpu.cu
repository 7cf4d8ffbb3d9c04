// The portable tests, on CUDA. This file is compiled for sm_75, so that a newer device runs older code.
#include <ktest/ktest.hpp>

static __device__ int* volatile nowhere = nullptr;

static __device__ void fault() { *nowhere = 1; }

static __device__ void spin() {
  while (nowhere == nullptr) {
  }
}

#define BOUNDED_TO_100 __launch_bounds__(100)
#include "device_tests.hpp"
#include "host_tests.hpp"
