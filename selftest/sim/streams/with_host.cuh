// Races between the host and the device.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <thread>

#include "common.cuh"

CASE(host_reads_copy) {
  const stream one;
  int* const data = on_device();
  int* const result = pinned(1);
  fill<<<1, 64, 0, one>>>(data, 9);
  cudaMemcpyAsync(result, data, sizeof(int), cudaMemcpyDeviceToHost, one);  // the copy
  if (mended) cudaStreamSynchronize(one);
  expect(*result == 9, "the copy");  // the read
}

CASE(host_reads_managed) {
  int* const data = managed(1 << 16);
  for (int first = 0; first < 1 << 16; first += 256) fill<<<1, 256>>>(data + first, 3);
  while (mended && cudaStreamQuery(nullptr) != cudaSuccess) continue;
  expect(data[(1 << 16) - 1] == 3, "the kernel's result");
}

__managed__ int total;
__global__ void set_total() { total = 5; }

CASE(host_reads_variable) {
  set_total<<<1, 1>>>();
  if (mended) cudaDeviceSynchronize();
  expect(total == 5, "the variable");
}

CASE(host_refills) {
  const stream one;
  int* const data = on_device();
  int* const staging = pinned();
  for (int round = 1; round < 3; ++round) {
    if (mended) cudaStreamSynchronize(one);
    staging[5] = round;
    cudaMemcpyAsync(data, staging, bytes, cudaMemcpyHostToDevice, one);
    expect(staging[5] == round, "reading the source");
  }
}

CASE(host_writes_last) {
  int* const data = managed(128);
  twice<<<1, 64>>>(data, data + 64);
  cudaStreamSynchronize(mended ? nullptr : cudaStreamPerThread);
  data[63] = 1;
}

CASE(host_polls_flag) {
  int* const data = pinned(1);
  volatile int* const flag = pinned(1);
  publish<<<1, 1>>>(data, flag, mended);
  while (*flag == 0) continue;
  expect(*data == 7, "the published value");
  *flag = 0;
}

CASE(host_function_reads) {
  const stream one, two;
  int* const data = managed();
  fill<<<1, 64, 0, one>>>(data, 3);
  cudaLaunchHostFunc(
      mended ? one : two, [](void* first) { expect(*static_cast<int*>(first) == 3, "the value"); }, data);
  cudaDeviceSynchronize();
}

CASE(page_is_shared) {
  int* const data = managed(128);
  fill<<<1, 64>>>(data, 3);
  expect(data[mended ? 64 : 63] == (mended ? 0 : 3), "the value");
}

// The rest are correct.

CASE(correct_other_bytes) {
  int* const data = managed(128);
  for (int round = 1; round < 4; ++round) {
    fill<<<1, 64>>>(data, round);
    expect(++data[64] == round, "the host's own counter");
  }
  cudaDeviceSynchronize();
  expect(data[63] == 3, "the kernel's result");
}

CASE(correct_system_calls) {
  int* const data = pinned(128);
  int ends[2];
  expect(::pipe(ends) == 0, "pipe");
  data[64] = 42;
  fill<<<1, 64>>>(data, 1);
  expect(::write(ends[1], data + 64, sizeof(int)) == sizeof(int), "write");
  fill<<<1, 64>>>(data, 2);
  expect(::read(ends[0], data + 65, sizeof(int)) == sizeof(int), "read");
  cudaDeviceSynchronize();
  expect(::write(ends[1], data, bytes) == bytes && data[0] == 2 && data[65] == 42, "the results");
}

CASE(correct_fork) {
  int* const data = pinned(128);
  data[64] = 42;
  fill<<<1, 64>>>(data, 1);
  const pid_t child = ::fork();
  if (child == 0) ::_exit(data[64]);
  int status = 0;
  expect(::waitpid(child, &status, 0) == child && WEXITSTATUS(status) == 42, "the child's memory");
}

CASE(correct_own_handler) {
  static sigjmp_buf back;
  static volatile int* volatile nowhere = nullptr;
  int* const data = managed();
  for (const bool is_installed_first : {true, false}) {
    const auto handler = [](int) { siglongjmp(back, 1); };
    std::signal(SIGSEGV, is_installed_first ? +handler : SIG_DFL);
    fill<<<1, 64>>>(data, 1);
    if (!is_installed_first) std::signal(SIGSEGV, handler);
    if (sigsetjmp(back, 1) == 0) {
      *nowhere = 1;
      expect(false, "a fault");
    }
    cudaDeviceSynchronize();
    expect(data[0] == 1 && std::signal(SIGSEGV, SIG_DFL) == +handler, "the handler");
  }
}

/// No write is lost while the page is taken away and given back.
CASE(correct_other_thread) {
  int* const data = managed(128);
  std::atomic<bool> is_done{false};
  int increments = 0;
  std::thread counter([&] {
    for (volatile int& own = data[64]; !is_done; ++increments) own = own + 1;
  });
  for (int round = 0; round < 200; ++round) fill<<<1, 64>>>(data, round);
  is_done = true;
  counter.join();
  expect(data[64] == increments, "the count");
}

CASE(correct_atomics) {
  int* const counter = managed();
  count<<<2, 64>>>(counter);
  expect(__atomic_load_n(counter, __ATOMIC_RELAXED) <= 128, "the progress");
}

CASE(correct_callback_signals) {
  const stream one;
  static std::atomic<bool> is_done{false};
  int* const data = pinned();
  fill<<<1, 64, 0, one>>>(data, 3);
  cudaLaunchHostFunc(one, [](void*) { is_done = true; }, nullptr);
  while (!is_done) continue;
  expect(data[0]++ == 3, "the value");
}

CASE(correct_host_feeds_kernel) {
  int* const data = pinned();
  receive<<<1, 1>>>(data, data + 1, data + 2);
  data[0] = 5;
  __atomic_store_n(data + 1, 1, __ATOMIC_RELEASE);
  cudaDeviceSynchronize();
  expect(data[2] == 5, "the answer");
}
