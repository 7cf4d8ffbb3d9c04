// What the cases share. Each runs in a process of its own, and prints only the checks that fail.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

inline std::map<std::string, void (*)()>& cases() {
  static std::map<std::string, void (*)()> all;
  return all;
}

#define CASE(name)                                                     \
  inline void name();                                                  \
  inline const bool has_##name = (cases()[#name] = (name)) != nullptr; \
  inline void name()

inline void expect(long actual, long wanted, const char* file, int line) {
  if (actual == wanted) return;
  std::printf("%s:%d: %ld instead of %ld\n", file, line, actual, wanted);
  std::exit(1);
}

#define EXPECT(...) expect((__VA_ARGS__) ? 1 : 0, 1, __FILE__, __LINE__)
#define MUST(...) expect(__VA_ARGS__, CUDA_SUCCESS, __FILE__, __LINE__)
#define FAILS(error, ...) expect(__VA_ARGS__, CUDA_ERROR_##error, __FILE__, __LINE__)

using numbers = std::vector<int>;

inline const std::string preamble = ".version 7.0\n.target sm_75\n.address_size 64\n";

/// out[thread] = value + base
inline const std::string fill_ptx = preamble + R"(
.visible .global .align 4 .u32 base = 10;
.visible .entry fill(.param .u32 value, .param .u64 out) {
  .reg .b32 sum, thread, first;
  .reg .b64 address;
  ld.param.u32 sum, [value];
  ld.param.u64 address, [out];
  ld.global.u32 first, [base];
  add.s32 sum, sum, first;
  mov.u32 thread, %tid.x;
  mad.wide.u32 address, thread, 4, address;
  st.global.u32 [address], sum;
  ret;
})";

inline CUcontext create_context() {
  CUcontext made = nullptr;
#if CUDA_VERSION >= 13000
  MUST(cuCtxCreate(&made, nullptr, 0, 0));
#else
  MUST(cuCtxCreate(&made, 0, 0));
#endif
  return made;
}

inline CUcontext start() {
  MUST(cuInit(0));
  return create_context();
}

inline CUfunction load_kernel(const void* code, const char* name) {
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  MUST(cuModuleLoadData(&module, code));
  MUST(cuModuleGetFunction(&kernel, module, name));
  return kernel;
}

inline CUdeviceptr zeros(std::size_t count) {
  CUdeviceptr made = 0;
  MUST(cuMemAlloc(&made, count * sizeof(int)));
  MUST(cuMemsetD32(made, 0, count));
  MUST(cuCtxSynchronize());
  return made;
}

inline numbers on_host(CUdeviceptr first, std::size_t count) {
  numbers result(count);
  MUST(cuMemcpyDtoH(result.data(), first, count * sizeof(int)));
  return result;
}

inline CUresult launch_fill(CUfunction kernel, unsigned threads, int value, CUdeviceptr out, CUstream in = nullptr) {
  void* arguments[] = {&value, &out};
  return cuLaunchKernel(kernel, 1, 1, 1, threads, 1, 1, 0, in, arguments, nullptr);
}
