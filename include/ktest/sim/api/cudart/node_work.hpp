// Converts between CUDA's parameters of a graph node and the device's `work`.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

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

[[nodiscard]] inline work range_copy_node(call& now, void* to, const void* from, std::size_t bytes,
                                          copy_direction direction) {
  return check_copy(now, range_copy(now, to, from, bytes, direction)).what;
}

[[nodiscard]] inline work to_symbol_node(call& now, const void* on_host, const void* from, std::size_t bytes,
                                         std::size_t offset, copy_direction direction) {
  return check_copy(now, copy_to_variable(now, on_host, from, bytes, offset, direction)).what;
}

[[nodiscard]] inline work from_symbol_node(call& now, void* to, const void* on_host, std::size_t bytes,
                                           std::size_t offset, copy_direction direction) {
  return check_copy(now, copy_from_variable(now, to, on_host, bytes, offset, direction)).what;
}

[[nodiscard]] inline work fill_node(call& now, const cudaMemsetParams* asked) {
  const unsigned element = given(asked).elementSize;
  std::size_t width = 0;
  require((element == 1 || element == 2 || element == 4) && number_of(asked->dst) % element == 0);
  require(!__builtin_mul_overflow(asked->width, element, &width));
  fill_work fill = rows_fill(asked->dst, asked->pitch, asked->value, width, asked->height);
  fill.element_bytes = element;
  check_fill(now, fill);
  return fill;
}

[[nodiscard]] inline work host_node(call&, const cudaHostNodeParams* asked) {
  return host_function(given(asked).fn, given(asked).userData);
}

[[nodiscard]] inline work child_node(call& now, cudaGraph_t handle) {
  work made(work_kind::child_graph);
  made.child = now.device().graphs.at(handle)->clone();
  return made;
}

[[nodiscard]] inline work empty_node(call&) { return work(); }

[[nodiscard]] inline work record_node(call& now, cudaEvent_t handle) {
  return {work_kind::record_event, now.device().events.at(handle)};
}

[[nodiscard]] inline work wait_node(call& now, cudaEvent_t handle) {
  return {work_kind::wait_for_event, now.device().events.at(handle)};
}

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
      const cudaHostNodeParams called = older(cudaHostNodeParams{}, asked->host);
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

[[nodiscard]] inline work& work_of(call& now, cudaGraphNode_t handle, work_kind kind) {
  work& found = now.device().find_node(handle).get().what;
  require(found.kind == kind);
  return found;
}

[[nodiscard]] inline dim3 as_dim3(core::extent size) {
  return {static_cast<unsigned>(size.x), static_cast<unsigned>(size.y), static_cast<unsigned>(size.z)};
}

inline void get_kernel_node(call& now, cudaGraphNode_t handle, cudaKernelNodeParams* result) {
  work& found = work_of(now, handle, work_kind::kernel);
  launch& request = found.launched.request;
  auto& arguments = found.front_end.as<std::vector<void*>>();
  arguments.clear();
  for (const slot& each : found.launched.code->code().parameters)
    arguments.push_back(request.parameters.data() + each.offset);
  given(result) = {const_cast<void*>(found.launched.function),
                   as_dim3(request.shape.grid),
                   as_dim3(request.shape.group),
                   static_cast<unsigned>(request.shape.shared_bytes),
                   arguments.data(),
                   nullptr};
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

inline void get_host_node(call& now, cudaGraphNode_t handle, cudaHostNodeParams* result) {
  const auto& called = work_of(now, handle, work_kind::host).host;
  given(result) = {reinterpret_cast<cudaHostFn_t>(called.function), called.data};
}

inline void get_child_node(call& now, cudaGraphNode_t handle, cudaGraph_t* result) {
  const std::shared_ptr<graph>& body = work_of(now, handle, work_kind::child_graph).child;
  body->is_child = true;
  given(result) = now.device().add_graph(body);
}

template <work_kind Kind>
void get_event_node(call& now, cudaGraphNode_t handle, cudaEvent_t* result) {
  given(result) = device::handle{work_of(now, handle, Kind).target->number};
}

inline void get_allocation_node(call& now, cudaGraphNode_t handle, cudaMemAllocNodeParams* result) {
  work& found = work_of(now, handle, work_kind::allocate);
  auto& properties = found.front_end.as<cudaMemPoolProps>();
  properties.allocType = cudaMemAllocationTypePinned;  // a captured cudaMallocAsync has set neither
  properties.location.type = cudaMemLocationTypeDevice;
  given(result) = {properties, nullptr, 0, now.device().memory.find_even_if_freed(number_of(found.address))->whole.size,
                   found.address};
}

inline void get_free_node(call& now, cudaGraphNode_t handle, void** result) {
  given(result) = work_of(now, handle, work_kind::free).address;
}

}  // namespace ktest::detail::sim::api::cudart
