// The calls for graphs that take HIP's own structures.
#pragma once

#include <cstddef>
#include <vector>

#include <ktest/sim/api/common/nodes.hpp>
#include <ktest/sim/api/hip/launches.hpp>
#include <ktest/sim/api/hip/memory.hpp>
#include <ktest/sim/device/executables.hpp>

namespace ktest::detail::sim::api::hip {

[[nodiscard]] inline work kernel_node(call& now, const hipKernelNodeParams* asked) {
  const core::launch_shape shape = shape_of(given(asked).gridDim, given(asked).blockDim, given(asked).sharedMemBytes);
  return prepare(now, asked->func, shape, asked->kernelParams, asked->extra);
}

[[nodiscard]] inline work copy_node(call& now, const hipMemcpy3DParms* asked) {
  return check_copy(now, box_copy(now, asked)).what;
}

inline void get_kernel_node(call& now, node_handle handle, hipKernelNodeParams* result) {
  work& found = work_of(now, handle, work_kind::kernel);
  const core::launch_shape& shape = found.launched.request.shape;
  given(result) = {extent_as<dim3>(shape.group),
                   nullptr,
                   const_cast<void*>(found.launched.function),
                   extent_as<dim3>(shape.grid),
                   argument_list(found),
                   static_cast<unsigned>(shape.shared_bytes)};
}

inline void get_fill_node(call& now, node_handle handle, hipMemsetParams* result) {
  const fill_work& fill = work_of(now, handle, work_kind::fill).fill;
  given(result) = {fill.target.first, fill.element_bytes, fill.size.height,
                   fill.target.pitch, fill.value,         fill.size.width / fill.element_bytes};
}

inline void get_node_type(call& now, node_handle handle, int* result) {
  constexpr int allocation_type = 10, free_type = 11;  // HIP 5.2 has no names for them
  // In the order of `work_kind`.
  constexpr int types[] = {hipGraphNodeTypeEmpty,  hipGraphNodeTypeKernel,      hipGraphNodeTypeMemcpy,
                           hipGraphNodeTypeMemset, hipGraphNodeTypeHost,        free_type,
                           allocation_type,        hipGraphNodeTypeEventRecord, hipGraphNodeTypeWaitEvent,
                           hipGraphNodeTypeGraph};
  given(result) = types[static_cast<int>(now.device().find_node(handle).get().what.kind)];
}

inline void instantiate_with_flags(call& now, executable_handle* result, graph_handle handle,
                                   unsigned long long flags) {
  constexpr unsigned frees_on_launch = 1;
  require(result != nullptr);
  *result = instantiate(now, handle, (flags & frees_on_launch) != 0, flags);
}

inline void instantiate_graph(call& now, executable_handle* result, graph_handle handle) {
  instantiate_with_flags(now, result, handle, 0);
}

inline void update_executable(call& now, executable_handle handle, graph_handle from, node_handle* at_fault,
                              hipGraphExecUpdateResult* outcome) {
  // In the order of `update_failure`.
  constexpr hipGraphExecUpdateResult results[] = {
      hipGraphExecUpdateSuccess, hipGraphExecUpdateErrorTopologyChanged, hipGraphExecUpdateErrorNodeTypeChanged,
      hipGraphExecUpdateErrorNotSupported, hipGraphExecUpdateErrorParametersChanged};
  require(at_fault != nullptr && outcome != nullptr);
  const update_result done = update(*now.device().executables.at(handle)->body, *now.device().graphs.at(from));
  *at_fault = done.node;
  *outcome = results[static_cast<int>(done.failure)];
  require(done.failure == update_failure::none, hipErrorGraphExecUpdateFailure);
}

}  // namespace ktest::detail::sim::api::hip
