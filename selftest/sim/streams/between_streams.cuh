// Races between the operations of streams and graphs.
#pragma once

#include <thread>

#include "common.cuh"

/// Something that may order the two streams comes between a producer and a consumer.
template <class Between>
void hand_over(cudaStream_t first, cudaStream_t second, Between between) {
  int* const data = on_device();
  int* const out = on_device();
  fill<<<1, 64, 0, first>>>(data, 4);  // the producer
  between();
  twice<<<1, 64, 0, second>>>(data, out);  // the consumer
}

CASE(stream_event) {
  const stream one, two;
  hand_over(one, two, [&] { mended ? wait_for(one, two) : wait_for(two, one); });
}

CASE(stream_legacy) {
  const stream one(mended ? cudaStreamDefault : cudaStreamNonBlocking);
  hand_over(one, nullptr, [] {});
}

CASE(stream_per_thread) {
  const stream one(cudaStreamDefault);
  hand_over(one, mended ? cudaStreamLegacy : cudaStreamPerThread, [] {});
}

CASE(stream_of_another_thread) {
  int* const data = on_device();
  std::thread([&] {
    fill<<<1, 64, 0, cudaStreamPerThread>>>(data, 1);
    if (mended) cudaStreamSynchronize(cudaStreamPerThread);
  }).join();
  fill<<<1, 64, 0, cudaStreamPerThread>>>(data, 2);
}

CASE(stream_prefetch_in_legacy) {
  const stream one(cudaStreamDefault), two(cudaStreamDefault);
  int* const other = managed();
  hand_over(one, two, [&] { cudaStreamAttachMemAsync(mended ? nullptr : one.handle, other, 0, cudaMemAttachGlobal); });
}

CASE(stream_event_recorded_too_early) {
  const stream one, two;
  cudaEvent_t done = nullptr;
  cudaEventCreate(&done);
  cudaEventRecord(done, one);
  hand_over(one, two, [&] {
    if (mended) cudaEventRecord(done, one);
    float milliseconds = 0;
    cudaEventElapsedTime(&milliseconds, done, done);
  });
}

CASE(stream_host_function) {
  const stream one, two;
  hand_over(one, two, [&] { cudaLaunchHostFunc(mended ? one : two, [](void*) {}, nullptr); });
}

/// The host function cannot signal the other branch, which is queued with it.
CASE(stream_host_node) {
  const stream one, two;
  int* const data = on_device(128);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal);
  wait_for(one, two);
  fill<<<1, 64, 0, one>>>(data, 4);
  cudaLaunchHostFunc(one, [](void*) {}, nullptr);
  if (mended) wait_for(one, two);
  twice<<<1, 64, 0, two>>>(data, data + 64);
  wait_for(two, one);
  cudaStreamEndCapture(one, &graph);
  cudaGraphInstantiate(&executable, graph);
  cudaGraphLaunch(executable, one);
}

CASE(stream_peer_copy) {
  const stream one, two;
  int* const other = on_device();
  hand_over(one, two, [&] {
    mended ? cudaMemcpyPeer(other, 0, other + 1, 0, 4) : cudaMemcpy(other, other + 1, 4, cudaMemcpyDefault);
  });
}

CASE(stream_one_byte) {
  const stream one, two;
  char* const data = reinterpret_cast<char*>(on_device(2048));
  cudaMemsetAsync(data, 1, 4099, one);
  cudaMemsetAsync(data + (mended ? 4099 : 4098), 2, 100, two);
}

CASE(stream_rows) {
  const stream one, two;
  int* const data = on_device();
  const int* const source = pinned();
  cudaMemset2DAsync(data, 32, 1, 16, 8, one);
  cudaMemcpy2DAsync(data + (mended ? 4 : 3), 32, source, 16, 16, 8, cudaMemcpyDefault, two);
}

__global__ void fill_alternate(char* out, int first) { out[2 * (threadIdx.x * 37 % 256) + first] = 1; }

CASE(stream_interleaved) {
  const stream one, two;
  char* const data = reinterpret_cast<char*>(on_device(256));
  fill_alternate<<<1, 256, 0, one>>>(data, 0);
  fill_alternate<<<1, 256, 0, two>>>(data, mended ? 1 : 510);
}

/// After its first access to a page a warp takes a faster path.
__global__ void fill_some(int* out, unsigned lanes) {
  for (int row = 0; row < 3; ++row) {
    if ((lanes >> threadIdx.x & 1) != 0) out[32 * row + threadIdx.x] = 1;
  }
}

CASE(stream_some_lanes) {
  const stream one, two;
  int* const data = on_device(96);
  constexpr unsigned lanes = 0x9B5E37A1;
  fill_some<<<1, 32, 0, one>>>(data, lanes);
  for (int lane = 0; lane < 32; ++lane) {
    if ((lanes >> lane & 1) == 0) cudaMemsetAsync(data + 64 + lane, 0, sizeof(int), two);
  }
  if (!mended) cudaMemsetAsync(reinterpret_cast<char*>(data + 64 + 20) + 3, 0, 1, two);
}

CASE(stream_counter_cleared_late) {
  const stream one, two;
  int* const counter = on_device();
  cudaMemsetAsync(counter, 0, sizeof(int), one);
  if (mended) wait_for(one, two);
  count<<<2, 64, 0, one>>>(counter);
  count<<<2, 64, 0, two>>>(counter);
}

__constant__ int scale;
__global__ void fill_with_scale(int* out) { out[threadIdx.x] = scale; }

CASE(stream_constant) {
  const stream one, two;
  int* const source = pinned();
  fill_with_scale<<<1, 64, 0, one>>>(on_device());
  cudaMemcpyToSymbolAsync(scale, source, sizeof(int), 0, cudaMemcpyHostToDevice, mended ? one : two);
}

CASE(stream_flag) {
  const stream one, two;
  int* const data = on_device();
  publish<<<1, 1, 0, one>>>(data, data + 1, mended);
  receive<<<1, 1, 0, two>>>(data, data + 1, data + 2);
}

CASE(stream_flag_awaited_first) {
  const stream one, two;
  int* const data = on_device();
  receive<<<1, 1, 0, two>>>(data, data + 1, data + 2);
  publish<<<1, 1, 0, one>>>(data, data + 1, mended);
  cudaDeviceSynchronize();
}

CASE(stream_flag_set_by_copy) {
  const stream one, two, three;
  int* const data = on_device();
  receive<<<1, 1, 0, two>>>(data, data + 1, data + 2);
  fill<<<1, 1, 0, mended ? one : three>>>(data, 7);
  cudaMemsetAsync(data + 1, 1, sizeof(int), one);
  cudaDeviceSynchronize();
}

CASE(stream_graph) {
  const stream one, two;
  int* const data = on_device();
  int* const out = on_device();
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamBeginCapture(one, cudaStreamCaptureModeGlobal);
  wait_for(one, two);
  cudaMemsetAsync(data, 1, bytes, one);  // the first node
  if (mended) wait_for(one, two);
  twice<<<1, 64, 0, two>>>(data, out);
  wait_for(two, one);
  cudaStreamEndCapture(one, &graph);
  cudaGraphInstantiate(&executable, graph);
  for (int round = 0; round < 3; ++round) cudaGraphLaunch(executable, round == 1 ? two : one);  // the launches
}

__global__ void early_producer(const int* in, int* out) {
  const int first = in[threadIdx.x];
  __syncthreads();
  cudaTriggerProgrammaticLaunchCompletion();
  out[threadIdx.x] = first + in[64 + threadIdx.x];
}

__global__ void dependent(const int* in, int* out, bool waits) {
  if (waits) cudaGridDependencySynchronize();
  out[threadIdx.x] = in[threadIdx.x] + 1;
}

void launch_dependent(cudaStream_t in_stream, const int* in, int* out, bool waits) {
  cudaLaunchAttribute allowed{};
  allowed.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  allowed.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{dim3(1), dim3(64), 0, in_stream, &allowed, 1};
  cudaLaunchKernelEx(&config, dependent, in, out, waits);
}

CASE(stream_dependent_reads) {
  const stream one;
  int* const data = on_device(256);
  early_producer<<<1, 64, 0, one>>>(data, data + 128);
  launch_dependent(one, data + 128, data + 192, mended);
}

/// What the producer read before its trigger may be overwritten at once.
CASE(stream_dependent_overwrites) {
  const stream one;
  int* const data = on_device(256);
  early_producer<<<1, 64, 0, one>>>(data, data + 128);
  launch_dependent(one, data + 192, mended ? data : data + 64, false);
}

CASE(freed_before_allocation) {
  const stream one, two;
  int* data = nullptr;
  cudaMallocAsync(&data, bytes, one);
  if (mended) wait_for(one, two);
  fill<<<1, 64, 0, two>>>(data, 1);
}

CASE(freed_while_in_use) {
  const stream one, two;
  int* data = nullptr;
  cudaMallocAsync(&data, bytes, one);
  wait_for(one, two);
  fill<<<1, 64, 0, two>>>(data, 1);
  if (mended) wait_for(two, one);
  cudaFreeAsync(data, one);
}

// These rely on waits that NVIDIA does not promise.

CASE(strict_pageable_source) {
  const stream one;
  int* const data = on_device();
  const int source[64] = {};
  cudaMemcpy(data, source, bytes, cudaMemcpyHostToDevice);
  if (mended) cudaStreamSynchronize(nullptr);
  fill<<<1, 64, 0, one>>>(data, 1);
}

CASE(strict_pageable_destination) {
  const stream one, two;
  int* const other = on_device();
  int seen = 0;
  hand_over(one, two, [&] {
    cudaMemcpyAsync(&seen, other, sizeof seen, cudaMemcpyDeviceToHost, one);
    if (mended) cudaStreamSynchronize(one);
  });
}

CASE(strict_host_function) {
  const stream one, two;
  int* const result = pinned();
  hand_over(one, two, [&] {
    fill<<<1, 64, 0, one>>>(result, 3);
    cudaLaunchHostFunc(one, [](void* first) { ++*static_cast<int*>(first); }, result);
    if (mended) wait_for(one, two);
  });
}

CASE(strict_dependent_of_a_kernel_with_no_trigger) {
  const stream one;
  int* const data = on_device(128);
  fill<<<1, 64, 0, one>>>(data, 1);
  launch_dependent(one, data, data + 64, mended);
}

CASE(strict_free) {
  const stream one, two;
  int* const other = on_device();
  hand_over(one, two, [&] { mended ? cudaDeviceSynchronize() : cudaFree(other); });
}

CASE(strict_free_of_pool_memory) {
  const stream one;
  int* data = nullptr;
  cudaMallocAsync(&data, bytes, one);
  fill<<<1, 64, 0, one>>>(data, 1);
  if (mended) cudaStreamSynchronize(one);
  cudaFree(data);
}

CASE(leak_everything) {
  int* memory[4] = {};
  cudaStream_t queue = nullptr;
  cudaEvent_t event = nullptr;
  for (int index = 0; index < 3; ++index) cudaMalloc(&memory[index], 100);  // the allocations
  cudaHostAlloc(&memory[3], 8, 0);
  cudaStreamCreate(&queue);
  cudaEventCreate(&event);
  if (!mended) return;
  for (int index = 0; index < 3; ++index) cudaFree(memory[index]);
  cudaFreeHost(memory[3]);
  cudaStreamDestroy(queue);
  cudaEventDestroy(event);
}

CASE(leak_until_reset) {
  on_device();
  if (mended) cudaDeviceReset();
}

CASE(named_overrun) {
  int* data = nullptr;
  cudaMalloc(&data, bytes);  // the allocation
  fill<<<1, mended ? 64 : 65>>>(data, 1);
}
