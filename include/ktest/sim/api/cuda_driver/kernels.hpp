// A kernel's attributes and occupancy. A CUfunction and a CUkernel are the same handle.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>

#include <ktest/sim/api/cuda_driver/launches.hpp>
#include <ktest/sim/api/cudart/kernels.hpp>

namespace ktest::detail::sim::api::cuda_driver {

inline void get_function_attribute(call& now, int* result, CUfunction_attribute attribute, const void* function) {
  cudaFuncAttributes all{};
  cudart::get_kernel_attributes(now, &all, function);
  // In the order of CUfunction_attribute.
  const int values[] = {all.maxThreadsPerBlock,
                        static_cast<int>(all.sharedSizeBytes),
                        static_cast<int>(all.constSizeBytes),
                        static_cast<int>(all.localSizeBytes),
                        all.numRegs,
                        all.ptxVersion,
                        all.binaryVersion,
                        all.cacheModeCA,
                        all.maxDynamicSharedSizeBytes,
                        all.preferredShmemCarveout,
                        all.clusterDimMustBeSet,
                        all.requiredClusterWidth,
                        all.requiredClusterHeight,
                        all.requiredClusterDepth,
                        all.nonPortableClusterSizeAllowed,
                        all.clusterSchedulingPolicyPreference};
  require(static_cast<std::size_t>(attribute) < std::size(values));
  given(result) = values[attribute];
}

inline void get_kernel_attribute(call& now, int* result, CUfunction_attribute attribute, const void* function,
                                 int ordinal) {
  cudart::require_device(ordinal);
  get_function_attribute(now, result, attribute, function);
}

inline void set_kernel_attribute(call& now, cudaFuncAttribute attribute, int value, const void* function, int ordinal) {
  cudart::set_kernel_attribute_on(now, function, attribute, value, ordinal);
}

inline void load_function(call& now, const void* function) { static_cast<void>(kernel_at(now, function)); }

/// Asking loads it.
inline void get_loading_state(call& now, int* result, const void* function) {
  constexpr int loaded = 1;
  load_function(now, function);
  given(result) = loaded;
}

/// The block size with which a multiprocessor holds the most threads; the largest among equals.
inline void get_best_block_size(call& now, int* grid_size, int* block_size, const void* function,
                                CUoccupancyB2DSize dynamic_bytes_for, std::size_t dynamic_bytes, int limit) {
  require(grid_size != nullptr && block_size != nullptr && limit >= 0);
  loaded_kernel& loaded = *kernel_at(now, function);
  const int most = limit != 0 ? std::min(limit, loaded.max_block_size()) : loaded.max_block_size();
  constexpr int step = device_model::warp_size;
  int best_blocks = 0;
  *block_size = 0;
  for (int threads = most; threads > 0; threads = (threads - 1) / step * step) {
    const int blocks =
        loaded.occupancy(threads, dynamic_bytes_for != nullptr ? dynamic_bytes_for(threads) : dynamic_bytes);
    if (blocks * threads <= best_blocks * *block_size) continue;
    best_blocks = blocks;
    *block_size = threads;
  }
  *grid_size = best_blocks * now.model().multiprocessors;
}

inline void get_best_block_size_with_flags(call& now, int* grid_size, int* block_size, const void* function,
                                           CUoccupancyB2DSize dynamic_bytes_for, std::size_t dynamic_bytes, int limit,
                                           unsigned flags) {
  require_only(flags, CU_OCCUPANCY_DISABLE_CACHING_OVERRIDE);
  get_best_block_size(now, grid_size, block_size, function, dynamic_bytes_for, dynamic_bytes, limit);
}

inline void get_max_cluster_size(call& now, int* size, const void* function, const CUlaunchConfig* config) {
  const cudaLaunchConfig_t converted = runtime_config(config);
  cudart::get_max_cluster_size(now, size, function, &converted);
}

inline void get_max_active_clusters(call& now, int* count, const void* function, const CUlaunchConfig* config) {
  const cudaLaunchConfig_t converted = runtime_config(config);
  cudart::get_max_active_clusters(now, count, function, &converted);
}

}  // namespace ktest::detail::sim::api::cuda_driver
