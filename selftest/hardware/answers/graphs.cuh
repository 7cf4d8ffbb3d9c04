// Questions about graphs and their updates.
#pragma once

#include "common.cuh"

inline cudaGraphNode_t add_put(cudaGraph_t g, void* kernel, int value, cudaGraphNode_t after = nullptr,
                               unsigned threads = 1) {
  void* arguments[] = {&words, &value};
  cudaKernelNodeParams k{kernel, dim3(1), dim3(threads), 0, arguments, nullptr};
  cudaGraphNode_t n = nullptr;
  cudaGraphAddKernelNode(&n, g, after ? &after : nullptr, after ? 1 : 0, &k);
  return n;
}
inline cudaGraph_t new_graph() {
  cudaGraph_t g;
  cudaGraphCreate(&g, 0);
  return g;
}
inline cudaGraph_t graph_that_sets(size_t width, size_t height) {
  cudaGraph_t g = new_graph();
  cudaGraphNode_t n;
  cudaMemsetParams m{words, 512, 0, 1, width, height};
  cudaGraphAddMemsetNode(&n, g, nullptr, 0, &m);
  return g;
}
inline cudaGraph_t graph_that_copies(void* to, const void* from, size_t bytes) {
  cudaGraph_t g = new_graph();
  cudaGraphNode_t n;
  cudaGraphAddMemcpyNode1D(&n, g, nullptr, 0, to, from, bytes, cudaMemcpyDefault);
  return g;
}
inline void try_update(const char* name, cudaGraph_t from, cudaGraph_t to, unsigned long long flags = 0) {
  cudaGraphExec_t x;
  cudaGraphExecUpdateResultInfo info{};
  if (cudaError_t e = cudaGraphInstantiate(&x, from, flags)) return print_error(name, e);
  const cudaError_t e = cudaGraphExecUpdate(x, to, &info);
  std::printf("update.%s: %s result %d names_a_node %d\n", name, cudaGetErrorName(e), info.result,
              info.errorNode != nullptr);
  cudaGetLastError();
  cudaGraphExecDestroy(x);
}

inline void graph() {
  cudaGraph_t g = new_graph(), h;
  cudaGraphExec_t x, y;
  cudaGraphNode_t n, list[4];
  size_t count = 4;
  unsigned on = 9;
  print_error("graph.create_flags_1", cudaGraphCreate(&h, 1));
  print_error("graph.instantiate_empty", cudaGraphInstantiate(&x, g, 0));
  print_error("graph.launch_empty", cudaGraphLaunch(x, 0));
  print_error("graph.instantiate_unknown_flags", cudaGraphInstantiate(&y, g, 1 << 10));
  print_error("graph.instantiate_upload_flag", cudaGraphInstantiateWithFlags(&y, g, cudaGraphInstantiateFlagUpload));
  cudaGraphNode_t a = add_put(g, (void*)put, 1), b = add_put(g, (void*)put, 2, a), twice[] = {a, a};
  {
    void* none[] = {nullptr};
    cudaKernelNodeParams k{(void*)nop, dim3(1), dim3(1025), 0, none, nullptr};
    print_error("graph.kernel_group_1025", cudaGraphAddKernelNode(&n, new_graph(), nullptr, 0, &k));
    k.blockDim = 1;
    k.gridDim = 0;
    print_error("graph.kernel_grid_0", cudaGraphAddKernelNode(&n, new_graph(), nullptr, 0, &k));
  }
  print_error("graph.dependency_twice", cudaGraphAddEmptyNode(&n, g, twice, 2));
  print_error("graph.dependency_in_other_graph", cudaGraphAddEmptyNode(&n, new_graph(), &a, 1));
  print_error("graph.edge_again", cudaGraphAddDependencies(g, &a, &b, nullptr, 1));
  print_error("graph.edge_to_itself", cudaGraphAddDependencies(g, &a, &a, nullptr, 1));
  print_error("graph.remove_missing_edge", cudaGraphRemoveDependencies(g, &b, &a, nullptr, 1));
  VALUE_OF("graph.nodes_with_room_for_4", count, cudaGraphGetNodes(g, list, &count));
  count = 0;
  VALUE_OF("graph.nodes_with_room_for_0", count, cudaGraphGetNodes(g, list, &count));
  {
    cudaMemsetParams m{};
    print_error("graph.memset_params_of_kernel", cudaGraphMemsetNodeGetParams(a, &m));
    m = {words, 0, 0, 3, 4, 1};
    print_error("graph.memset_element_3", cudaGraphAddMemsetNode(&n, new_graph(), nullptr, 0, &m));
    m = {words, 0, 0, 1, 0, 1};
    print_error("graph.memset_width_0", cudaGraphAddMemsetNode(&n, new_graph(), nullptr, 0, &m));
    m = {words, 0, 0x1ff, 1, 4, 1};
    print_error("graph.memset_value_too_wide", cudaGraphAddMemsetNode(&n, new_graph(), nullptr, 0, &m));
  }
  print_error("graph.memcpy_0_bytes",
              cudaGraphAddMemcpyNode1D(&n, new_graph(), nullptr, 0, words, host, 0, cudaMemcpyDefault));
  if (!cudaGraphInstantiate(&x, g, 0)) {
    print_error("graph.disable", cudaGraphNodeSetEnabled(x, b, 0));
    VALUE_OF("graph.enabled", on, cudaGraphNodeGetEnabled(x, b, &on));
    cudaGraphLaunch(x, 0);
    print_number("graph.result_with_last_disabled", first_word());
  }
  h = new_graph();
  cudaGraphAddEmptyNode(&n, h, nullptr, 0);
  if (!cudaGraphInstantiate(&y, h, 0)) print_error("graph.disable_empty_node", cudaGraphNodeSetEnabled(y, n, 0));
  print_error("graph.edge_makes_cycle", cudaGraphAddDependencies(g, &b, &a, nullptr, 1));
  print_error("graph.instantiate_cycle", cudaGraphInstantiate(&y, g, 0));
  const auto single = [](void* k, int v, unsigned t = 1) {
    cudaGraph_t q = new_graph();
    add_put(q, k, v, nullptr, t);
    return q;
  };
  const auto pair = [](bool chained) {
    cudaGraph_t q = new_graph();
    cudaGraphNode_t f = add_put(q, (void*)put, 1);
    add_put(q, (void*)put, 1, chained ? f : nullptr);
    return q;
  };
  const auto ranked = [](int priority) {
    cudaGraph_t q = new_graph();
    cudaKernelNodeAttrValue v{};
    v.priority = priority;
    cudaGraphKernelNodeSetAttribute(add_put(q, (void*)put, 1), cudaKernelNodeAttributePriority, &v);
    return q;
  };
  char* pinned;
  cudaMallocHost(&pinned, 64);
  try_update("argument", single((void*)put, 1), single((void*)put, 2));
  try_update("function", single((void*)put, 1), single((void*)put2, 1));
  try_update("group_size", single((void*)put, 1), single((void*)put, 1, 32));
  try_update("more_nodes", single((void*)put, 1), pair(true));
  try_update("fewer_nodes", pair(true), single((void*)put, 1));
  try_update("edges", pair(true), pair(false));
  try_update("node_type", single((void*)put, 1), graph_that_sets(4, 1));
  try_update("priority", ranked(0), ranked(-1));
  try_update("priority_in_use", ranked(0), ranked(-1), cudaGraphInstantiateFlagUseNodePriority);
  try_update("memset_1d_width", graph_that_sets(4, 1), graph_that_sets(8, 1));
  try_update("memset_2d_height", graph_that_sets(4, 2), graph_that_sets(4, 3));
  try_update("memset_1d_to_2d", graph_that_sets(4, 1), graph_that_sets(4, 2));
  try_update("memcpy_size", graph_that_copies(words, words + 64, 4), graph_that_copies(words, words + 64, 8));
  try_update("memcpy_device_to_pinned_source", graph_that_copies(words, words + 64, 4),
             graph_that_copies(words, pinned, 4));
  try_update("memcpy_pinned_to_pageable_source", graph_that_copies(words, pinned, 4),
             graph_that_copies(words, host, 4));
  cudaMemAllocNodeParams m{};
  m.bytesize = 64;
  m.poolProps.allocType = cudaMemAllocationTypePinned;
  m.poolProps.location = {cudaMemLocationTypeDevice, 0};
  g = new_graph();
  if (cudaError_t e = cudaGraphAddMemAllocNode(&n, g, nullptr, 0, &m)) return print_error("graph.alloc_node", e);
  print_error("graph.alloc.clone", cudaGraphClone(&h, g));
  print_error("graph.alloc.as_child", cudaGraphAddChildGraphNode(&a, new_graph(), nullptr, 0, g));
  if (cudaError_t e = cudaGraphInstantiate(&x, g, 0)) return print_error("graph.alloc.instantiate", e);
  print_error("graph.alloc.instantiate_twice", cudaGraphInstantiate(&y, g, 0));
  print_error("graph.alloc.launch", cudaGraphLaunch(x, 0));
  cudaDeviceSynchronize();
  print_error("graph.alloc.launch_again_unfreed", cudaGraphLaunch(x, 0));
  cudaDeviceSynchronize();
  print_error("graph.alloc.free", cudaFree(m.dptr));
}
