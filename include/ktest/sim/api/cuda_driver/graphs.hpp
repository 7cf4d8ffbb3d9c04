// The graph nodes whose parameters are not laid out as the runtime's.
#pragma once

#include <vector>

#include <ktest/sim/api/common/nodes.hpp>
#include <ktest/sim/api/cuda_driver/copies.hpp>
#include <ktest/sim/api/cuda_driver/launches.hpp>
#include <ktest/sim/api/cudart/node_work.hpp>

namespace ktest::detail::sim::api::cuda_driver {

[[nodiscard]] inline work kernel_node(call& now, const CUDA_KERNEL_NODE_PARAMS_v2* asked) {
  const void* const function = given(asked).func != nullptr ? static_cast<const void*>(asked->func) : asked->kern;
  std::vector<void*> arguments = list_arguments(now, function, asked->kernelParams, asked->extra);
  const cudaKernelNodeParams converted{const_cast<void*>(function),
                                       {asked->gridDimX, asked->gridDimY, asked->gridDimZ},
                                       {asked->blockDimX, asked->blockDimY, asked->blockDimZ},
                                       asked->sharedMemBytes,
                                       arguments.data(),
                                       nullptr};
  return cudart::kernel_node(now, &converted);
}

[[nodiscard]] inline work copy_node(call& now, const CUDA_MEMCPY3D* asked) {
  return check_copy(now, box_copy(now, asked)).what;
}

}  // namespace ktest::detail::sim::api::cuda_driver
