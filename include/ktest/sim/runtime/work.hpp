// What a stream or a graph's node is asked to do.
#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <variant>
#include <vector>

#include <ktest/sim/engine.hpp>
#include <ktest/sim/runtime/loaded_kernel.hpp>
#include <ktest/sim/runtime/transfer.hpp>

namespace ktest::detail::sim::runtime {

struct event;
struct graph;

/// Marks a place in the order.
struct no_work {};

struct kernel_work {
  std::shared_ptr<loaded_kernel> code;
  const void* function;  // as the program named it
  launch what;
  std::vector<void*> arguments{};  // into the parameters, for cudaGraphKernelNodeGetParams
};

struct host_work {
  cudaHostFn_t function;  // or the callback, which is called after a fault too
  void* data;
  cudaStreamCallback_t callback = nullptr;
  cudaStream_t stream = nullptr;
};

struct free_work {
  void* memory;
};

// The rest are only in graphs.

struct allocation_work {
  std::shared_ptr<void> lease;
  cudaMemAllocNodeParams asked;
};

struct event_work {
  std::shared_ptr<event> target;
  cudaEvent_t handle;
};
struct record_work : event_work {};
struct wait_work : event_work {};

struct child_work {
  std::shared_ptr<graph> body;
};

using work = std::variant<kernel_work, copy_work, fill_work, host_work, child_work, no_work, wait_work, record_work,
                          allocation_work, free_work>;

[[nodiscard]] inline cudaGraphNodeType node_type_of(const work& what) {
  constexpr cudaGraphNodeType types[std::variant_size_v<work>] = {
      cudaGraphNodeTypeKernel,   cudaGraphNodeTypeMemcpy, cudaGraphNodeTypeMemset,    cudaGraphNodeTypeHost,
      cudaGraphNodeTypeGraph,    cudaGraphNodeTypeEmpty,  cudaGraphNodeTypeWaitEvent, cudaGraphNodeTypeEventRecord,
      cudaGraphNodeTypeMemAlloc, cudaGraphNodeTypeMemFree};
  return types[what.index()];
}

}  // namespace ktest::detail::sim::runtime
