// What the cases share. A case has a bug unless `mended`.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

inline std::map<std::string, void (*)(bool)> cases;

#define CASE(name)                                            \
  void name(bool);                                            \
  const bool has_##name = (cases[#name] = (name)) != nullptr; \
  void name([[maybe_unused]] bool mended)

inline void expect(bool holds, const char* what) {
  if (holds) return;
  std::printf("wrong: %s\n", what);
  std::exit(1);
}

struct stream {
  cudaStream_t handle = nullptr;

  explicit stream(unsigned flags = cudaStreamNonBlocking) { cudaStreamCreateWithFlags(&handle, flags); }
  stream(const stream&) = delete;
  ~stream() { cudaStreamDestroy(handle); }
  operator cudaStream_t() const { return handle; }
};

inline void wait_for(cudaStream_t earlier, cudaStream_t later) {
  cudaEvent_t done = nullptr;
  cudaEventCreateWithFlags(&done, cudaEventDisableTiming);
  cudaEventRecord(done, earlier);
  cudaStreamWaitEvent(later, done);
  cudaEventDestroy(done);
}

/// Each returns zeros, and leaves the device idle.
inline int* zeroed(void* memory, int count) {
  cudaMemset(memory, 0, count * sizeof(int));
  cudaDeviceSynchronize();
  return static_cast<int*>(memory);
}

inline int* on_device(int count = 64) {
  void* memory = nullptr;
  cudaMalloc(&memory, count * sizeof(int));
  return zeroed(memory, count);
}

inline int* pinned(int count = 64) {
  void* memory = nullptr;
  cudaMallocHost(&memory, count * sizeof(int));
  return zeroed(memory, count);
}

inline int* managed(int count = 64) {
  void* memory = nullptr;
  cudaMallocManaged(&memory, count * sizeof(int));
  return zeroed(memory, count);
}

inline constexpr std::size_t bytes = 64 * sizeof(int);

__global__ void fill(int* out, int value) { out[threadIdx.x] = value; }
__global__ void twice(const int* in, int* out) { out[threadIdx.x] = 2 * in[threadIdx.x]; }
__global__ void count(int* counter) { atomicAdd(counter, 1); }

__global__ void publish(int* data, volatile int* flag, bool fences) {
  *data = 7;
  if (fences) __threadfence_system();
  *flag = 1;
}

__global__ void receive(const int* data, const volatile int* flag, int* out) {
  while (*flag == 0) continue;
  __threadfence();
  *out = *data;
}
