// Cluster launch control. However many requests succeed, each block's work is done once.
#pragma once

#include <cuda/ptx>
#include <vector>

#include <ktest/ktest.hpp>

#if __has_include(<cuda/work_stealing>)  // since CUDA 13
#include <cuda/work_stealing>

__global__ void visit_blocks(int* visits) {
  cuda::for_each_canceled_block<1>([=](dim3 block) { atomicAdd(visits + block.x, 1); });
}

KTEST_HOST("cuda::for_each_canceled_block visits each block once") {
  ktest::buffer<int> visits(5, 0);
  ktest::launch(visit_blocks, {5, 64}, visits);
  KTEST_CHECK_RANGE(visits, std::vector<int>(5, 64));
}
#endif

__device__ void sync_cluster() { asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory"); }

/// The grid is one cluster, so there is nothing to cancel.
__global__ void __cluster_dims__(2) ask_for_all(int* has_canceled) {
  namespace ptx = cuda::ptx;
  __shared__ uint4 answer;
  __shared__ std::uint64_t arrived;
  ptx::mbarrier_init(&arrived, 1);
  ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cluster, ptx::space_shared, &arrived, sizeof answer);
  sync_cluster();
  if (blockIdx.x == 0) ptx::clusterlaunchcontrol_try_cancel_multicast(&answer, &arrived);
  while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, &arrived, 0)) continue;
  has_canceled[blockIdx.x] = ptx::clusterlaunchcontrol_query_cancel_is_canceled(answer);
  sync_cluster();
}

KTEST_HOST("a multicast request is answered in each block of the cluster") {
  ktest::buffer<int> has_canceled(2);
  ktest::launch(ask_for_all, {2, 1}, has_canceled);
  KTEST_CHECK_RANGE(has_canceled, {0, 0});
}
