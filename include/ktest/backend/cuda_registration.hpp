// Learns each kernel's name in device code, and its module, with no driver and no compiler flag.
//
// nvcc appends code to every file that passes both to __cudaRegisterFunction. An assembler label on that function's
// first declaration sends those calls through here on their way to the runtime.
#pragma once

#if defined(__NVCC__) && !defined(__CUDA_ARCH__)

#include <cuda_runtime.h>

#include <ktest/core/harness.hpp>

extern "C" {

void __cudaRegisterFunction(void**, const char*, char*, const char*, int, uint3*, uint3*, dim3*, dim3*,
                            int*) __asm__("ktest_register_function");

void ktest_runtime_register_function(void**, const char*, char*, const char*, int, uint3*, uint3*, dim3*, dim3*,
                                     int*) __asm__("__cudaRegisterFunction");

// Hidden, because each shared library may hold a runtime of its own.
__attribute__((used, visibility("hidden"))) inline void ktest_register_function(
    void** module, const char* kernel, char* device_function, const char* entry_name, int thread_limit, uint3* thread,
    uint3* group, dim3* group_size, dim3* grid_size, int* warp_size) {
  // A module's handle begins with the address of its fat binary.
  ktest::detail::core::register_kernel(kernel, entry_name, module != nullptr ? *module : nullptr);
  ktest_runtime_register_function(module, kernel, device_function, entry_name, thread_limit, thread, group, group_size,
                                  grid_size, warp_size);
}

}  // extern "C"

#endif
