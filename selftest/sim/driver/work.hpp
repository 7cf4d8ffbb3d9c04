// Streams, events and graphs.
#pragma once

#include "common.hpp"

inline void hand_over(bool waits) {
  start();
  CUfunction kernel = load_kernel(fill_ptx.c_str(), "fill");
  CUstream one = nullptr;
  CUstream two = nullptr;
  CUevent done = nullptr;
  MUST(cuStreamCreate(&one, CU_STREAM_NON_BLOCKING));
  MUST(cuStreamCreate(&two, CU_STREAM_NON_BLOCKING));
  MUST(cuEventCreate(&done, CU_EVENT_DISABLE_TIMING));
  const CUdeviceptr data = zeros(2);
  MUST(launch_fill(kernel, 1, 1, data, one));
  MUST(cuEventRecord(done, one));
  if (waits) MUST(cuStreamWaitEvent(two, done, 0));
  MUST(cuMemcpyDtoDAsync(data + 4, data, 4, two));
  MUST(cuStreamSynchronize(two));
  MUST(cuEventQuery(done));
  EXPECT(on_host(data, 2) == numbers{11, 11});
  MUST(cuStreamDestroy(one));
  FAILS(INVALID_HANDLE, cuStreamQuery(one));
}

CASE(an_event_orders_two_streams) { hand_over(true); }
CASE(finding_race) { hand_over(false); }

CASE(a_graph_is_captured_and_extended) {
  start();
  CUfunction kernel = load_kernel(fill_ptx.c_str(), "fill");
  CUdeviceptr data = zeros(3);
  CUgraph graph = nullptr;
  MUST(cuStreamBeginCapture(CU_STREAM_PER_THREAD, CU_STREAM_CAPTURE_MODE_GLOBAL));
  MUST(launch_fill(kernel, 2, 1, data, CU_STREAM_PER_THREAD));
  MUST(cuStreamEndCapture(CU_STREAM_PER_THREAD, &graph));
  CUgraphNode nodes[3] = {};
  std::size_t count = 1;
  MUST(cuGraphGetNodes(graph, nodes, &count));

  int value = 2;
  void* arguments[] = {&value, &data};
  const CUDA_KERNEL_NODE_PARAMS launch{kernel, 1, 1, 1, 1, 1, 1, 0, arguments, nullptr, nullptr, nullptr};
  MUST(cuGraphAddKernelNode(nodes + 1, graph, nodes, 1, &launch));
  const CUDA_MEMSET_NODE_PARAMS set{data + 8, 0, 9, 4, 1, 1};
  MUST(cuGraphAddMemsetNode(nodes + 2, graph, nullptr, 0, &set, nullptr));
  CUgraphExec executable = nullptr;
  MUST(cuGraphInstantiate(&executable, graph, 0));
  EXPECT(on_host(data, 3) == numbers{0, 0, 0});
  MUST(cuGraphLaunch(executable, nullptr));
  EXPECT(on_host(data, 3) == numbers{12, 11, 9});
}
