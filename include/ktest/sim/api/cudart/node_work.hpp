// Converts between CUDA's parameters of a graph node and the device's `work`.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include <ktest/sim/api/common/node_work.hpp>
#include <ktest/sim/api/cudart/copies.hpp>
#include <ktest/sim/api/cudart/pools.hpp>
#include <ktest/sim/api/cudart/streams.hpp>

namespace ktest::detail::sim::api::cudart {

[[nodiscard]] inline work kernel_node(call& now, const cudaKernelNodeParams* asked) {
  require(given(asked).extra == nullptr || asked->kernelParams == nullptr);
  if (asked->extra != nullptr) throw unsupported_feature("a kernel's arguments in `extra`: use `kernelParams`");
  const core::launch_shape shape = shape_of(asked->gridDim, asked->blockDim, asked->sharedMemBytes);
  return prepare_launch(now, asked->func, shape, asked->kernelParams);
}

[[nodiscard]] inline work copy_node(call& now, const cudaMemcpy3DParms* asked) {
  return check_copy(now, box_copy(now, asked)).what;
}

[[nodiscard]] inline work fill_node(call& now, const cudaMemsetParams* asked) { return fill_node_from(now, asked); }

[[nodiscard]] inline work memory_node(call& now, cudaMemAllocNodeParams* asked) {
  require_device_memory(given(asked).poolProps.location, asked->poolProps.allocType);
  work made = allocation_node(now, asked->bytesize);
  made.front_end.as<cudaMemPoolProps>() = asked->poolProps;
  asked->dptr = made.address;
  return made;
}

#if CUDART_VERSION >= 12020

[[nodiscard]] inline work any_node(call& now, cudaGraphNodeParams* asked) {
  // Each of the newer structures begins as its older form does.
  const auto older = [](auto form, const auto& newer) {
    std::memcpy(static_cast<void*>(&form), &newer, sizeof form);
    return form;
  };
  switch (given(asked).type) {
    case cudaGraphNodeTypeKernel: {
      const cudaKernelNodeParams launched = older(cudaKernelNodeParams{}, asked->kernel);
      return kernel_node(now, &launched);
    }
    case cudaGraphNodeTypeMemset: {
      const cudaMemsetParams fill = older(cudaMemsetParams{}, asked->memset);
      return fill_node(now, &fill);
    }
    case cudaGraphNodeTypeHost: {
      const host_node_parameters called = older(host_node_parameters{}, asked->host);
      return host_node(now, &called);
    }
    case cudaGraphNodeTypeMemAlloc: {
      cudaMemAllocNodeParams memory = older(cudaMemAllocNodeParams{}, asked->alloc);
      work made = memory_node(now, &memory);
      asked->alloc.dptr = made.address;
      return made;
    }
    case cudaGraphNodeTypeMemcpy: return copy_node(now, &asked->memcpy.copyParams);
    case cudaGraphNodeTypeGraph:
#if CUDART_VERSION >= 13000
      if (asked->graph.ownership == cudaGraphChildGraphOwnershipMove &&
          now.device().graphs.at(asked->graph.graph)->manages_memory()) {
        throw unsupported_feature("a child graph that allocates or frees");
      }
#endif
      return child_node(now, asked->graph.graph);
    case cudaGraphNodeTypeEmpty: return empty_node(now);
    case cudaGraphNodeTypeWaitEvent: return wait_node(now, asked->eventWait.event);
    case cudaGraphNodeTypeEventRecord: return record_node(now, asked->eventRecord.event);
    case cudaGraphNodeTypeMemFree: return free_node(now, asked->free.dptr);
    default: throw unsupported_feature("graph nodes of type " + std::to_string(asked->type));
  }
}

#else

[[nodiscard]] inline work any_node(call&, void*) { throw newer_than_the_headers(); }

#endif

inline void get_node_type(call& now, cudaGraphNode_t handle, cudaGraphNodeType* result) {
  // In the order of `work_kind`.
  constexpr cudaGraphNodeType types[] = {
      cudaGraphNodeTypeEmpty,     cudaGraphNodeTypeKernel,  cudaGraphNodeTypeMemcpy,   cudaGraphNodeTypeMemset,
      cudaGraphNodeTypeHost,      cudaGraphNodeTypeMemFree, cudaGraphNodeTypeMemAlloc, cudaGraphNodeTypeEventRecord,
      cudaGraphNodeTypeWaitEvent, cudaGraphNodeTypeGraph};
  given(result) = types[static_cast<int>(now.device().find_node(handle).get().what.kind)];
}

inline void get_kernel_node(call& now, cudaGraphNode_t handle, cudaKernelNodeParams* result) {
  work& found = work_of(now, handle, work_kind::kernel);
  const core::launch_shape& shape = found.launched.request.shape;
  given(result) = {
      const_cast<void*>(found.launched.function), extent_as<dim3>(shape.grid), extent_as<dim3>(shape.group),
      static_cast<unsigned>(shape.shared_bytes),  argument_list(found),        nullptr};
}

inline void set_kernel_node_attribute(call& now, cudaGraphNode_t handle, cudaLaunchAttributeID which,
                                      const cudaLaunchAttributeValue* value) {
  auto& launched = work_of(now, handle, work_kind::kernel).launched;
  core::launch_shape shape = launched.request.shape;
  apply(which, given(value), shape);
  launched.request.resident_groups = launched.code->check_launch(shape);
  launched.request.shape = shape;
}

inline void get_copy_node(call& now, cudaGraphNode_t handle, cudaMemcpy3DParms* result) {
  const auto [to, from, size, direction] = work_of(now, handle, work_kind::copy).copy.asked;
  const auto array_of = [](const copy_side& side) -> cudaArray_t { return device::handle{number_of(side.array)}; };
  const auto corner_of = [](const copy_side& side) { return cudaPos{side.corner.x, side.corner.y, side.corner.z}; };
  const auto rows_of = [](const pitched_memory& rows) {
    return cudaPitchedPtr{rows.first, rows.pitch, rows.width, rows.rows_in_slice};
  };
  given(result) = {array_of(from),
                   corner_of(from),
                   rows_of(from.memory),
                   array_of(to),
                   corner_of(to),
                   rows_of(to.memory),
                   {size.width, size.height, size.depth},
                   static_cast<cudaMemcpyKind>(direction)};
}

inline void get_fill_node(call& now, cudaGraphNode_t handle, cudaMemsetParams* result) {
  const auto& fill = work_of(now, handle, work_kind::fill).fill;
  given(result) = {
      fill.target.first, fill.target.pitch, fill.value, fill.element_bytes, fill.size.width / fill.element_bytes,
      fill.size.height};
}

inline void get_allocation_node(call& now, cudaGraphNode_t handle, cudaMemAllocNodeParams* result) {
  work& found = work_of(now, handle, work_kind::allocate);
  auto& properties = found.front_end.as<cudaMemPoolProps>();
  properties.allocType = cudaMemAllocationTypePinned;  // a captured cudaMallocAsync has set neither
  properties.location.type = cudaMemLocationTypeDevice;
  given(result) = {properties, nullptr, 0, now.device().memory.find_even_if_freed(number_of(found.address))->whole.size,
                   found.address};
}

}  // namespace ktest::detail::sim::api::cudart
