// How an answer is printed, and the kernels and memory that the questions use.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

inline void print_error(const char* name, cudaError_t e) {
  std::printf("%s: %s\n", name, cudaGetErrorName(e));
  cudaGetLastError();
}
inline void print_number(const char* name, long long v) {
  std::printf("%s: %lld\n", name, v);
  cudaGetLastError();
}
inline void print_both(const char* name, cudaError_t e, long long v) {
  std::printf("%s: %s %lld\n", name, cudaGetErrorName(e), v);
  cudaGetLastError();
}
#define VALUE_OF(name, value, ...)                      \
  do {                                                  \
    cudaError_t e_ = (__VA_ARGS__);                     \
    print_both(name, e_, e_ ? -1 : (long long)(value)); \
  } while (0)
#define ERROR_AFTER(name, ...)           \
  do {                                   \
    __VA_ARGS__;                         \
    cudaError_t e_ = cudaGetLastError(); \
    print_error(name, e_);               \
    cudaDeviceSynchronize();             \
  } while (0)

__global__ void nop() {}
__global__ void put(int* p, int v) { *p = v; }
__global__ void put2(int* p, int v) { *p = v + 1000; }
__global__ void __launch_bounds__(128) bounded() {}
__global__ void dynamic(int* p) {
  extern __shared__ int d[];
  if (p) {
    d[0] = 1;
    __syncthreads();
    *p = d[0];
  }
}
__global__ void fixed(int* p) {
  __shared__ int s[1024];
  if (p) {
    s[threadIdx.x] = 1;
    __syncthreads();
    *p = s[*p & 0];
  }
}
__global__ void fetch(cudaTextureObject_t t, int i, int* p) { *p = tex1Dfetch<int>(t, i); }
__global__ void fetch4(cudaTextureObject_t t, float x, float* p) {
  float4 v = tex1D<float4>(t, x);
  p[0] = v.x;
  p[1] = v.y;
  p[2] = v.z;
  p[3] = v.w;
}
__global__ void heap(int* p, size_t n) {
  void* q = malloc(n);
  *p = q ? 1 + int(uintptr_t(q) % 16) : 0;
  free(q);
}
__device__ int variable[4];
__constant__ int constants[4];
__managed__ int managed_variable;
inline char host[1 << 16];
inline int* words;
inline int first_word() {
  int v = -1;
  cudaDeviceSynchronize();
  cudaMemcpy(&v, words, 4, cudaMemcpyDeviceToHost);
  return v;
}
inline void callback(void*) {}

inline void print_pointer(const char* name, const void* p) {
  cudaPointerAttributes a{};
  const cudaError_t e = cudaPointerGetAttributes(&a, p);
  const auto kind = [&](void* q) { return !q ? "null" : q == p ? "same" : "other"; };
  std::printf("pointer.%s: %s type %d device %d on_device %s on_host %s\n", name, cudaGetErrorName(e), a.type, a.device,
              kind(a.devicePointer), kind(a.hostPointer));
  cudaGetLastError();
}
