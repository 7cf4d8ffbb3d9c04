// Clusters through cooperative groups and libcu++, and the runtime's rules for launching them.
#pragma once

#include <cooperative_groups.h>
#include <cuda/ptx>

#include "reference.cuh"

namespace cg = cooperative_groups;

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900
#define IN_CLUSTERS_OF(...)
#else
#define IN_CLUSTERS_OF(...) __cluster_dims__(__VA_ARGS__)
#endif

inline bool device_has_clusters() {
  int answer = 0;
  KTEST_REQUIRE_SUCCESS(cudaDeviceGetAttribute(&answer, cudaDevAttrClusterLaunch, 0));
  return answer != 0;
}

struct cluster_launch {
  cudaLaunchAttribute attribute{};
  cudaLaunchConfig_t config{};

  cluster_launch(unsigned blocks, unsigned cluster_size, std::size_t shared_bytes = 0) {
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {cluster_size, 1, 1};
    config = {blocks, 64, shared_bytes, nullptr, &attribute, cluster_size != 0 ? 1U : 0U};
  }
  cluster_launch(const cluster_launch&) = delete;
  cluster_launch& operator=(const cluster_launch&) = delete;

  /// The error, which it also clears.
  template <class... Parameters, class... Arguments>
  int operator()(void (*kernel)(Parameters...), Arguments... arguments) const {
    cudaLaunchKernelEx(&config, kernel, arguments...);
    return cudaGetLastError();
  }
};

/// The bins are spread over the shared memory of a cluster.
__global__ void count_in_cluster([[maybe_unused]] const int* samples, [[maybe_unused]] int count,
                                 [[maybe_unused]] int* bins, [[maybe_unused]] int bins_of_block) {
#if __CUDA_ARCH__ >= 900
  extern __shared__ int own_bins[];
  const cg::cluster_group cluster = cg::this_cluster();
  for (int bin = threadIdx.x; bin < bins_of_block; bin += blockDim.x) own_bins[bin] = 0;
  cluster.sync();
  for (int index = ktest::global_rank(); index < count; index += blockDim.x * gridDim.x)
    atomicAdd(cluster.map_shared_rank(own_bins, samples[index] / bins_of_block) + samples[index] % bins_of_block, 1);
  cluster.sync();
  for (int bin = threadIdx.x; bin < bins_of_block; bin += blockDim.x)
    atomicAdd(bins + cluster.block_rank() * bins_of_block + bin, own_bins[bin]);
#endif
}

KTEST_HOST("a histogram in distributed shared memory") {
  const std::vector<int> values = ktest::uniform<int>(3000, 0, 239);
  const ktest::buffer<int> samples(values);
  for (const int size : ktest::each("cluster", {1, 2, 3, 8})) {
    ktest::buffer<int> bins(240, 0);
    const int error = cluster_launch(2 * size, size, sizeof(int[240]) / size)(count_in_cluster, samples.data(), 3000,
                                                                              bins.data(), 240 / size);
    KTEST_CHECK((error == cudaSuccess) == (size == 1 || device_has_clusters()));
    if (device_has_clusters()) KTEST_CHECK_RANGE(bins, histogram(values, 240));
  }
}

__global__ void IN_CLUSTERS_OF(2, 2, 1) describe_cluster() {
#if __CUDA_ARCH__ >= 900
  __shared__ unsigned letter;
  __shared__ cuda::std::uint64_t delivered;
  const cg::cluster_group cluster = cg::this_cluster();
  const unsigned rank = cluster.block_rank();
  KTEST_CHECK(rank == blockIdx.x % 2 + blockIdx.y % 2 * 2);
  KTEST_CHECK(cluster.num_blocks() == 4U);
  KTEST_CHECK(cluster.dim_blocks().y == 2U);
  KTEST_CHECK(cluster.block_index().y == blockIdx.y % 2);
  KTEST_CHECK(cluster.thread_rank() == rank * blockDim.x + threadIdx.x);
  KTEST_CHECK(cg::this_grid().cluster_rank() == blockIdx.x / 2 + blockIdx.y / 2 * gridDim.x / 2);
  KTEST_CHECK(cluster.query_shared_rank(&letter) == rank);
  KTEST_CHECK(cluster.query_shared_rank(cluster.map_shared_rank(&letter, 3)) == 3U);

  if (threadIdx.x == 0) cuda::ptx::mbarrier_init(&delivered, 1);
  cluster.barrier_wait(cluster.barrier_arrive());
  if (threadIdx.x == 0) {
    cuda::ptx::mbarrier_arrive_expect_tx(cuda::ptx::sem_release, cuda::ptx::scope_cluster, cuda::ptx::space_shared,
                                         &delivered, sizeof letter);
    cuda::ptx::st_async(cluster.map_shared_rank(&letter, rank ^ 1), rank,
                        cluster.map_shared_rank(&delivered, rank ^ 1));
  }
  while (!cuda::ptx::mbarrier_try_wait_parity(cuda::ptx::sem_acquire, cuda::ptx::scope_cluster, &delivered, 0))
    continue;
  KTEST_CHECK(letter == (rank ^ 1));
#else
  KTEST_CHECK(blockDim.x == 40U);
#endif
}

KTEST_HOST("__cluster_dims__, the cluster's indices, and st.async") {
  ktest::launch(describe_cluster, {dim3(4, 4), dim3(40)});
}

__global__ void tell_cluster_size([[maybe_unused]] unsigned* size) {
#if __CUDA_ARCH__ >= 900
  if (ktest::global_rank() == 0) *size = cg::this_cluster().num_blocks();
#endif
}

KTEST_HOST("a cluster must fit the device, the grid and the kernel's attributes") {
  ktest::buffer<unsigned> size(1);
  const auto launch = [&](unsigned blocks, unsigned cluster_size) {
    return cluster_launch(blocks, cluster_size)(tell_cluster_size, size.data());
  };
  const auto set = [](cudaFuncAttribute attribute, int value) {
    KTEST_REQUIRE_SUCCESS(cudaFuncSetAttribute(tell_cluster_size, attribute, value));
  };
  KTEST_CHECK(launch(5, 2) != cudaSuccess);
  KTEST_CHECK(launch(16, 16) != cudaSuccess);
  if (!device_has_clusters()) return;

  int most = 0;
  const cluster_launch pairs(16, 2);
  KTEST_REQUIRE_SUCCESS(cudaOccupancyMaxPotentialClusterSize(&most, tell_cluster_size, &pairs.config));
  KTEST_CHECK(most == 8);
  set(cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  KTEST_REQUIRE_SUCCESS(cudaOccupancyMaxPotentialClusterSize(&most, tell_cluster_size, &pairs.config));
  KTEST_CHECK(launch(most, most) == cudaSuccess);
  KTEST_CHECK_RANGE(size, {static_cast<unsigned>(most)});
  KTEST_CHECK(launch(34, 17) != cudaSuccess);
  set(cudaFuncAttributeNonPortableClusterSizeAllowed, 0);

  int clusters = 0;
  int blocks = 0;
  int multiprocessors = 0;
  KTEST_REQUIRE_SUCCESS(cudaOccupancyMaxActiveClusters(&clusters, tell_cluster_size, &pairs.config));
  KTEST_REQUIRE_SUCCESS(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, tell_cluster_size, 64, 0));
  KTEST_REQUIRE_SUCCESS(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
  KTEST_CHECK(clusters >= multiprocessors / 2);
  KTEST_CHECK(clusters <= multiprocessors * blocks / 2);

  for (const int required : {1, 0}) {
    set(cudaFuncAttributeRequiredClusterWidth, 3 * required);
    set(cudaFuncAttributeRequiredClusterHeight, required);
    set(cudaFuncAttributeRequiredClusterDepth, required);
    KTEST_CHECK(launch(6, 0) == cudaSuccess);
    KTEST_CHECK_RANGE(size, {required != 0 ? 3U : 1U});
    KTEST_CHECK((launch(6, 2) == cudaSuccess) == (required == 0));
  }

  cudaFuncAttributes declared{};
  KTEST_REQUIRE_SUCCESS(cudaFuncGetAttributes(&declared, describe_cluster));
  KTEST_CHECK(declared.requiredClusterHeight == 2);
  KTEST_CHECK(cluster_launch(4, 4)(describe_cluster) != cudaSuccess);
  cudaFuncSetAttribute(describe_cluster, cudaFuncAttributeRequiredClusterWidth, 4);
  KTEST_CHECK(static_cast<int>(cudaGetLastError()) == cudaErrorNotPermitted);
}

KTEST_HOST("a graph's kernel node keeps its cluster when its parameters change") {
  ktest::buffer<unsigned> size(1);
  unsigned* result = size.data();
  void* arguments[] = {static_cast<void*>(&result)};
  cudaKernelNodeParams parameters{reinterpret_cast<void*>(tell_cluster_size), 2, 1, 0, arguments, nullptr};
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  KTEST_REQUIRE_SUCCESS(cudaGraphCreate(&graph, 0));
  KTEST_REQUIRE_SUCCESS(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
  const cluster_launch pairs(2, 2);
  cudaGraphKernelNodeSetAttribute(node, pairs.attribute.id, &pairs.attribute.val);
  KTEST_CHECK((cudaGetLastError() == cudaSuccess) == device_has_clusters());
  parameters.gridDim = 4;
  KTEST_REQUIRE_SUCCESS(cudaGraphKernelNodeSetParams(node, &parameters));
  cudaGraphExec_t executable = nullptr;
  KTEST_REQUIRE_SUCCESS(cudaGraphInstantiate(&executable, graph, 0));
  KTEST_REQUIRE_SUCCESS(cudaGraphLaunch(executable, nullptr));
  if (device_has_clusters()) KTEST_CHECK_RANGE(size, {2U});
  KTEST_REQUIRE_SUCCESS(cudaGraphExecDestroy(executable));
  KTEST_REQUIRE_SUCCESS(cudaGraphDestroy(graph));
}
