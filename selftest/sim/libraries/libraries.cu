// NVIDIA's own libraries against the host. One translation unit, since their headers take longer than the tests.
#include "clusters.cuh"
#include "cooperative_groups.cuh"
#include "cub_block.cuh"
#include "cub_run_length_encode.cuh"
#include "cub_warp.cuh"

// Under -G these would take longer than all the rest.
#if !defined(__CUDACC_DEBUG__)
#include "cub_device.cuh"
#include "libcudacxx.cuh"
#include "thrust.cuh"
#endif

__global__ void tell_architecture([[maybe_unused]] int* architecture) {
#if defined(__CUDA_ARCH__)
  *architecture = __CUDA_ARCH__;
#endif
}

KTEST_HOST("the device runs the newest code that it can") {
  int major = 0;
  KTEST_REQUIRE_SUCCESS(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
  ktest::buffer<int> architecture(1);
  ktest::launch(tell_architecture, {1, 1}, architecture);
  KTEST_CHECK_RANGE(architecture, {major >= 9 ? 900 : 750});
}
