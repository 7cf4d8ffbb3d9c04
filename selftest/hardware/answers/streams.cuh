// Questions about streams, events and capture.
#pragma once

#include "common.cuh"

inline void stream() {
  cudaStream_t s;
  cudaEvent_t a, b, untimed;
  int v = 0;
  unsigned f = 0;
  float ms;
  print_error("stream.unknown_flags", cudaStreamCreateWithFlags(&s, 8));
  cudaStreamCreateWithPriority(&s, 0, -100);
  VALUE_OF("stream.priority_minus_100", v, cudaStreamGetPriority(s, &v));
  cudaStreamCreateWithPriority(&s, 0, 100);
  VALUE_OF("stream.priority_100", v, cudaStreamGetPriority(s, &v));
  VALUE_OF("stream.flags_null", f, cudaStreamGetFlags(0, &f));
  VALUE_OF("stream.flags_per_thread", f, cudaStreamGetFlags(cudaStreamPerThread, &f));
  print_error("stream.destroy_null", cudaStreamDestroy(0));
  print_error("stream.host_function_null", cudaLaunchHostFunc(s, nullptr, nullptr));
  print_error("event.unknown_flags", cudaEventCreateWithFlags(&a, 0x100));
  print_error("event.interprocess_with_timing", cudaEventCreateWithFlags(&a, cudaEventInterprocess));
  cudaEventCreate(&a);
  cudaEventCreate(&b);
  cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming);
  print_error("event.query_unrecorded", cudaEventQuery(a));
  print_error("event.wait_unrecorded", cudaStreamWaitEvent(s, a));
  print_error("event.elapsed_unrecorded", cudaEventElapsedTime(&ms, a, b));
  cudaEventRecord(a, s);
  cudaEventRecord(untimed, s);
  cudaStreamSynchronize(s);
  print_error("event.elapsed_untimed", cudaEventElapsedTime(&ms, a, untimed));
  print_error("event.elapsed_null_result", cudaEventElapsedTime(nullptr, a, a));
  print_error("event.record_null", cudaEventRecord(nullptr, s));
  print_error("event.destroy_null", cudaEventDestroy(nullptr));
  print_error("event.wait_flags_8", cudaStreamWaitEvent(s, a, 8));
  print_error("event.record_external_outside_capture", cudaEventRecordWithFlags(a, s, cudaEventRecordExternal));
  print_error("event.wait_external_outside_capture", cudaStreamWaitEvent(s, a, cudaEventWaitExternal));
}

template <class F>
void try_in_capture(const char* name, cudaStreamCaptureMode mode, unsigned flags, F action) {
  cudaStream_t s;
  cudaGraph_t g = nullptr;
  cudaStreamCaptureStatus status{};
  size_t nodes = 0;
  cudaStreamCreateWithFlags(&s, flags);
  cudaStreamBeginCapture(s, mode);
  nop<<<1, 1, 0, s>>>();
  const cudaError_t e = action(s);
  cudaStreamIsCapturing(s, &status);
  const cudaError_t end = cudaStreamEndCapture(s, &g);
  if (!end && g) {
    cudaGraphGetNodes(g, nullptr, &nodes);
    cudaGraphDestroy(g);
  }
  std::printf("capture.%s: %s status %d end %s nodes %zu\n", name, cudaGetErrorName(e), status, cudaGetErrorName(end),
              nodes);
  cudaGetLastError();
  cudaDeviceSynchronize();
}
#define DURING_CAPTURE(name, ...)                                            \
  try_in_capture(name, cudaStreamCaptureModeGlobal, 0, [&](cudaStream_t s) { \
    (void)s;                                                                 \
    __VA_ARGS__;                                                             \
  })

inline void capture() {
  void* p;
  void* spare;
  cudaEvent_t e, before;
  cudaStream_t other;
  cudaGraph_t g;
  cudaGraphExec_t x;
  cudaGraphNode_t n;
  float ms;
  size_t a, b;
  cudaFuncAttributes fa;
  cudaEventCreate(&e);
  cudaEventCreate(&before);
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  cudaMalloc(&spare, 4);
  nop<<<1, 1, 0, other>>>();
  put<<<1, 1, 0, other>>>(words, 0);
  cudaEventRecord(before, other);
  cudaDeviceSynchronize();
  cudaGraphCreate(&g, 0);
  cudaGraphAddEmptyNode(&n, g, nullptr, 0);
  cudaGraphInstantiate(&x, g, 0);
  print_error("capture.legacy_stream", cudaStreamBeginCapture(cudaStreamLegacy, cudaStreamCaptureModeGlobal));
  print_error("capture.end_without_begin", cudaStreamEndCapture(other, &g));
  DURING_CAPTURE("begin_twice", return cudaStreamBeginCapture(s, cudaStreamCaptureModeGlobal));
  DURING_CAPTURE("malloc", return cudaMalloc(&p, 4));
  DURING_CAPTURE("malloc_0", return cudaMalloc(&p, 0));
  try_in_capture("malloc_relaxed", cudaStreamCaptureModeRelaxed, 0, [&](cudaStream_t) { return cudaMalloc(&p, 4); });
  DURING_CAPTURE("malloc_host", return cudaMallocHost(&p, 4));
  DURING_CAPTURE("malloc_managed", return cudaMallocManaged(&p, 4));
  DURING_CAPTURE("free", return cudaFree(spare));
  DURING_CAPTURE("free_null", return cudaFree(nullptr));
  DURING_CAPTURE("mem_info", return cudaMemGetInfo(&a, &b));
  DURING_CAPTURE("func_attributes", return cudaFuncGetAttributes(&fa, nop));
  DURING_CAPTURE("stream_synchronize", return cudaStreamSynchronize(s));
  DURING_CAPTURE("stream_query", return cudaStreamQuery(s));
  DURING_CAPTURE("other_stream_synchronize", return cudaStreamSynchronize(other));
  DURING_CAPTURE("other_stream_query", return cudaStreamQuery(other));
  DURING_CAPTURE("device_synchronize", return cudaDeviceSynchronize());
  try_in_capture("device_synchronize_relaxed_nonblocking", cudaStreamCaptureModeRelaxed, cudaStreamNonBlocking,
                 [&](cudaStream_t) { return cudaDeviceSynchronize(); });
  DURING_CAPTURE("memcpy", return cudaMemcpy(words, host, 4, cudaMemcpyHostToDevice));
  try_in_capture("memcpy_nonblocking", cudaStreamCaptureModeGlobal, cudaStreamNonBlocking,
                 [&](cudaStream_t) { return cudaMemcpy(words, host, 4, cudaMemcpyHostToDevice); });
  DURING_CAPTURE("memcpy_async_pageable", return cudaMemcpyAsync(words, host, 4, cudaMemcpyHostToDevice, s));
  DURING_CAPTURE("memcpy_async_0_bytes", return cudaMemcpyAsync(words, host, 0, cudaMemcpyHostToDevice, s));
  DURING_CAPTURE("memset_async_0_bytes", return cudaMemsetAsync(words, 0, 0, s));
  DURING_CAPTURE("launch_on_null_stream", nop<<<1, 1>>>(); return cudaGetLastError());
  DURING_CAPTURE("bad_launch", nop<<<1, 1025, 0, s>>>(); return cudaGetLastError());
  DURING_CAPTURE("event_query", cudaEventRecord(e, s); return cudaEventQuery(e));
  DURING_CAPTURE("event_synchronize", cudaEventRecord(e, s); return cudaEventSynchronize(e));
  DURING_CAPTURE("event_elapsed", cudaEventRecord(e, s); return cudaEventElapsedTime(&ms, before, e));
  DURING_CAPTURE("earlier_event_query", return cudaEventQuery(before));
  DURING_CAPTURE("earlier_event_synchronize", return cudaEventSynchronize(before));
  DURING_CAPTURE("wait_for_earlier_event", return cudaStreamWaitEvent(s, before));
  DURING_CAPTURE("wait_for_earlier_event_external", return cudaStreamWaitEvent(s, before, cudaEventWaitExternal));
  DURING_CAPTURE("record_external", return cudaEventRecordWithFlags(e, s, cudaEventRecordExternal));
  DURING_CAPTURE("host_function", return cudaLaunchHostFunc(s, callback, nullptr));
  DURING_CAPTURE("add_callback", return cudaStreamAddCallback(s, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0));
  DURING_CAPTURE("graph_launch", return cudaGraphLaunch(x, s));
  DURING_CAPTURE("malloc_async_and_free", cudaMallocAsync(&p, 4, s); return cudaFreeAsync(p, s));
  DURING_CAPTURE("fork_without_work", cudaStream_t t; cudaStreamCreate(&t); cudaEventRecord(e, s);
                 return cudaStreamWaitEvent(t, e));
  DURING_CAPTURE("unjoined", cudaStream_t t; cudaStreamCreateWithFlags(&t, cudaStreamNonBlocking);
                 cudaEventRecord(e, s); cudaStreamWaitEvent(t, e); nop<<<1, 1, 0, t>>>(); return cudaGetLastError());
  DURING_CAPTURE("end_on_forked_stream", cudaStream_t t; cudaGraph_t h;
                 cudaStreamCreateWithFlags(&t, cudaStreamNonBlocking); cudaEventRecord(e, s); cudaStreamWaitEvent(t, e);
                 return cudaStreamEndCapture(t, &h));
  DURING_CAPTURE("record_only", return cudaEventRecord(e, s));
  print_error("capture.event_query_after_end", cudaEventQuery(e));
  print_error("capture.event_wait_after_end", cudaStreamWaitEvent(other, e));
}
