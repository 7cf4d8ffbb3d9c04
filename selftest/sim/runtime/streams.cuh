// The order of work: streams, events, host functions and host threads.
#pragma once

#include <unistd.h>

#include <atomic>
#include <thread>

#include "common.cuh"

/// Takes turns with another kernel, or with the host: each adds one when the counter has its parity.
static __global__ void rally(volatile int* counter, int first, int end) {
  for (int mine = first; mine < end; mine += 2) {
    while (*counter != mine) {
    }
    *counter = mine + 1;
    __threadfence_system();
  }
}

inline void append_seven(void* number) { *static_cast<int*>(number) = *static_cast<int*>(number) * 10 + 7; }

KTEST_HOST("ktest's own fills, copies and guard checks are ordered with a non-blocking stream") {
  const stream own(cudaStreamNonBlocking);
  ktest::buffer<int> filled(100'000, 1);
  append<<<1, 1, 0, own>>>(filled.data() + 99'999, 2);
  ktest::buffer<int> copied{3};
  append<<<1, 1, 0, own>>>(copied.data(), 4);
  KTEST_CHECK(filled.to_host().back() == 12);
  append<<<1, 1, 0, own>>>(copied.data(), 5);
  KTEST_CHECK_RANGE(copied, {345});
}

KTEST_HOST("a stream that is held up lets another go ahead, but not one that waits for its event") {
  const stream held;
  const stream free;
  const stream follower;
  const event mark;
  const pinned order;
  const gate closed(held);
  append<<<1, 1, 0, held>>>(order.get(), 2);
  MUST(cudaEventRecord(mark, held));
  MUST(cudaStreamWaitEvent(follower, mark));
  append<<<1, 1, 0, follower>>>(order.get(), 3);
  append<<<1, 1, 0, free>>>(order.get(), 1);
  MUST(cudaStreamSynchronize(free));
  KTEST_CHECK(!is_ready(cudaStreamQuery(follower)));
  KTEST_CHECK(!is_ready(cudaEventQuery(mark)));
  MUST(cudaGetLastError());

  MUST(cudaEventRecord(mark, free));  // the wait is for the record that there was
  closed.open();
  MUST(cudaStreamSynchronize(follower));
  KTEST_CHECK(order.value() == 123);
}

KTEST_HOST("the legacy stream takes turns with blocking streams only") {
  const stream first;
  const stream independent(cudaStreamNonBlocking);
  const pinned order;
  const gate closed(first);
  append<<<1, 1, 0, first>>>(order.get(), 2);
  append<<<1, 1, 0, cudaStreamLegacy>>>(order.get(), 3);
  append<<<1, 1, 0, cudaStreamPerThread>>>(order.get(), 4);
  append<<<1, 1, 0, independent>>>(order.get(), 1);
  MUST(cudaStreamSynchronize(independent));
  closed.open();
  MUST(cudaDeviceSynchronize());
  KTEST_CHECK(order.value() == 1234);
}

KTEST_HOST("pageable memory is read when an asynchronous copy is asked for") {
  const stream queue;
  ktest::buffer<int> target(1, 0);
  const gate closed(queue);
  int source = 1;
  MUST(cudaMemcpyAsync(target.data(), &source, sizeof source, cudaMemcpyHostToDevice, queue));
  *static_cast<volatile int*>(&source) = 2;
  closed.open();
  KTEST_CHECK(target.to_host()[0] == 1);
}

KTEST_HOST("kernels in two streams take turns") {
  const stream even;
  const stream odd;
  ktest::buffer<int> counter(1, 0);
  rally<<<1, 1, 0, even>>>(counter.data(), 0, 100);
  rally<<<1, 1, 0, odd>>>(counter.data(), 1, 100);
  KTEST_CHECK(counter.to_host()[0] == 100);
}

KTEST_HOST("a kernel takes turns with a host that never calls the runtime") {
  const pinned counter;
  rally<<<1, 1>>>(counter.get(), 1, 6);
  for (int mine = 0; mine < 6; mine += 2) {
    counter.set(mine + 1);
    while (counter.value() != mine + 2) std::this_thread::yield();
  }
  MUST(cudaDeviceSynchronize());
  KTEST_CHECK(counter.value() == 6);
}

KTEST_HOST("a kernel may wait for a host thread that first sleeps, and then is busy with the runtime") {
  const pinned order;
  const gate closed(nullptr);
  append<<<1, 1>>>(order.get(), 1);
  std::thread opener([&] {
    ::usleep(100'000);
    cudaPointerAttributes attributes{};
    for (int count = 0; count < 500'000; ++count) cudaPointerGetAttributes(&attributes, order.get());
    closed.open();
  });
  const cudaError_t error = cudaDeviceSynchronize();
  opener.join();
  MUST(error);
  KTEST_CHECK(order.value() == 1);
}

KTEST_HOST("host functions run in their turn, and may wait for the thread that queued them") {
  const stream queue;
  const pinned order;
  std::atomic<bool> is_open{false};
  const auto block = [](void* flag) {
    while (!static_cast<std::atomic<bool>*>(flag)->load()) std::this_thread::yield();
  };
  const auto callback = [](cudaStream_t, cudaError_t status, void* number) {
    if (status == cudaSuccess) append_seven(number);
  };
  append<<<1, 1, 0, queue>>>(order.get(), 1);
  MUST(cudaLaunchHostFunc(queue, append_seven, order.get()));
  MUST(cudaLaunchHostFunc(queue, block, &is_open));
  append<<<1, 1, 0, queue>>>(order.get(), 2);
  MUST(cudaStreamAddCallback(queue, callback, order.get(), 0));
  KTEST_CHECK(!is_ready(cudaStreamQuery(queue)));
  is_open = true;
  MUST(cudaStreamSynchronize(queue));
  KTEST_CHECK(order.value() == 1727);
}

KTEST_HOST("time passes between two events, if both have been reached and keep time") {
  const event start;
  const event end;
  const event untimed(cudaEventDisableTiming);
  float milliseconds = 0;
  KTEST_CHECK(is_ready(cudaEventQuery(start)));
  FAILS(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&milliseconds, start, end));
  MUST(cudaEventRecord(start));
  MUST(cudaEventRecord(untimed));
  const gate closed(nullptr);
  MUST(cudaEventRecord(end));
  KTEST_CHECK(!is_ready(cudaEventElapsedTime(&milliseconds, start, end)));
  closed.open();
  MUST(cudaEventSynchronize(end));
  MUST(cudaEventElapsedTime(&milliseconds, start, end));
  KTEST_CHECK(milliseconds > 0);
  FAILS(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&milliseconds, start, untimed));
}

KTEST_HOST("a stream keeps its flags and its priority, and its work outlives it") {
  int least = 0;
  int greatest = 0;
  int priority = 0;
  unsigned flags = 0;
  cudaStream_t queue = nullptr;
  MUST(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  FAILS(cudaErrorInvalidValue, cudaStreamCreateWithFlags(&queue, 8));
  MUST(cudaStreamCreateWithPriority(&queue, cudaStreamNonBlocking, greatest - 9));
  MUST(cudaStreamGetPriority(queue, &priority));
  MUST(cudaStreamGetFlags(queue, &flags));
  KTEST_CHECK(priority == greatest);
  KTEST_CHECK(flags == unsigned{cudaStreamNonBlocking});

  const pinned order;
  const gate closed(queue);
  append<<<1, 1, 0, queue>>>(order.get(), 1);
  MUST(cudaStreamDestroy(queue));
  closed.open();
  MUST(cudaDeviceSynchronize());
  KTEST_CHECK(order.value() == 1);
}

KTEST_HOST("each host thread has its own default stream and its own last error") {
  constexpr int threads = 4;
  numbers results(threads);
  numbers errors(threads);
  const auto work = [&](int me) {
    int* number = nullptr;
    cudaMallocAsync(&number, sizeof(int), cudaStreamPerThread);
    for (int round = 0; round < 50; ++round) {
      cudaMemsetAsync(number, 0, sizeof(int), cudaStreamPerThread);
      for (int digit = 0; digit < 3; ++digit) append<<<1, 1, 0, cudaStreamPerThread>>>(number, me + 1);
    }
    cudaMemcpyAsync(&results[me], number, sizeof(int), cudaMemcpyDefault, cudaStreamPerThread);
    cudaFreeAsync(number, cudaStreamPerThread);
    if (me == 2) cudaSetDevice(-1);
    cudaStreamSynchronize(cudaStreamPerThread);
    errors[me] = cudaPeekAtLastError();
  };
  const gate closed(cudaStreamPerThread);
  std::vector<std::thread> workers;
  workers.reserve(threads);
  for (int me = 0; me < threads; ++me) workers.emplace_back(work, me);
  for (std::thread& each : workers) each.join();
  KTEST_CHECK_RANGE(results, (numbers{111, 222, 333, 444}));
  KTEST_CHECK_RANGE(errors, (numbers{0, 0, cudaErrorInvalidDevice, 0}));
  MUST(cudaGetLastError());
}
