// Initialisation, the device, contexts and entry points.
#pragma once

#include <cstring>
#include <thread>

#include "common.hpp"

CASE(initialisation) {
  int number = 0;
  CUdeviceptr memory = 0;
  const char* text = nullptr;
  MUST(cuDriverGetVersion(&number));
  EXPECT(number == CUDA_VERSION);
  FAILS(NOT_INITIALIZED, cuDeviceGetCount(&number));
  FAILS(INVALID_VALUE, cuInit(1));
  MUST(cuInit(0));
  MUST(cuDeviceGetCount(&number));
  EXPECT(number == 1);
  FAILS(INVALID_DEVICE, cuDeviceGet(&number, 1));
  FAILS(INVALID_CONTEXT, cuMemAlloc(&memory, 4));

  MUST(cuGetErrorName(CUDA_ERROR_INVALID_CONTEXT, &text));
  EXPECT(std::string(text) == "CUDA_ERROR_INVALID_CONTEXT");
  MUST(cuGetErrorString(CUDA_ERROR_OUT_OF_MEMORY, &text));
  EXPECT(std::string(text) == "out of memory");
  FAILS(INVALID_VALUE, cuGetErrorName(static_cast<CUresult>(998), &text));
  EXPECT(text == nullptr);
}

CASE(properties) {
  MUST(cuInit(0));
  const auto attribute = [](CUdevice_attribute which) {
    int value = -1;
    MUST(cuDeviceGetAttribute(&value, which, 0));
    return value;
  };
  char name[5];
  std::size_t bytes = 0;
  MUST(cuDeviceGetName(name, sizeof name, 0));
  MUST(cuDeviceTotalMem(&bytes, 0));
  EXPECT(std::string(name) == "H100" && bytes >> 30 == 80);
  EXPECT(attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) == 132);
  EXPECT(attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) == 227 << 10);
  EXPECT(attribute(CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED) == 1);
  EXPECT(attribute(CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) == 0);
  int value = 0;
  FAILS(INVALID_VALUE, cuDeviceGetAttribute(&value, CU_DEVICE_ATTRIBUTE_MAX, 0));
}

CASE(each_thread_has_a_stack_of_contexts) {
  CUcontext first = start();
  CUcontext second = create_context();
  CUcontext seen = nullptr;
  MUST(cuCtxPopCurrent(&seen));
  EXPECT(seen == second);
  MUST(cuCtxGetCurrent(&seen));
  EXPECT(seen == first);
  std::thread([&] {
    FAILS(INVALID_CONTEXT, cuCtxSynchronize());
    MUST(cuCtxPushCurrent(first));
    MUST(cuCtxSynchronize());
    MUST(cuCtxDestroy(first));
    FAILS(INVALID_CONTEXT, cuCtxPopCurrent(&seen));
  }).join();
  FAILS(CONTEXT_IS_DESTROYED, cuCtxSynchronize());
  FAILS(INVALID_CONTEXT, cuCtxSetCurrent(first));
  MUST(cuCtxSetCurrent(second));
  MUST(cuCtxSynchronize());
}

CASE(the_last_context_takes_memory_and_modules_but_no_libraries) {
  CUcontext first = start();
  CUfunction of_module = load_kernel(fill_ptx.c_str(), "fill");
  CUlibrary library = nullptr;
  MUST(cuLibraryLoadData(&library, fill_ptx.c_str(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  const CUdeviceptr old = zeros(1);
  MUST(cuCtxDestroy(create_context()));
  EXPECT(on_host(old, 1) == numbers{0});
  MUST(cuCtxDestroy(first));

  create_context();
  FAILS(INVALID_VALUE, cuMemFree(old));
  const CUdeviceptr out = zeros(1);
  FAILS(INVALID_HANDLE, launch_fill(of_module, 1, 1, out));
  CUkernel of_library = nullptr;
  MUST(cuLibraryGetKernel(&of_library, library, "fill"));
  MUST(launch_fill(reinterpret_cast<CUfunction>(of_library), 1, 1, out));
  EXPECT(on_host(out, 1) == numbers{11});
}

CASE(the_primary_context_counts_its_references) {
  MUST(cuInit(0));
  const auto is_active = [] {
    unsigned flags = 0;
    int active = -1;
    MUST(cuDevicePrimaryCtxGetState(0, &flags, &active));
    return active == 1;
  };
  CUcontext one = nullptr;
  CUcontext two = nullptr;
  EXPECT(!is_active());
  MUST(cuDevicePrimaryCtxRetain(&one, 0));
  MUST(cuDevicePrimaryCtxRetain(&two, 0));
  FAILS(INVALID_CONTEXT, cuCtxSynchronize());
  MUST(cuCtxSetCurrent(one));
  FAILS(INVALID_CONTEXT, cuCtxDestroy(one));
  MUST(cuDevicePrimaryCtxRelease(0));
  EXPECT(one == two && is_active());
  MUST(cuDevicePrimaryCtxRelease(0));
  EXPECT(!is_active());
  FAILS(CONTEXT_IS_DESTROYED, cuCtxSynchronize());
  FAILS(INVALID_CONTEXT, cuDevicePrimaryCtxRelease(0));
}

CASE(entry_points) {
  void* found = nullptr;
  CUdriverProcAddressQueryResult status{};
  MUST(cuGetProcAddress("cuInit", &found, 2000, 0, &status));
  EXPECT(status == CU_GET_PROC_ADDRESS_SUCCESS);
  MUST(reinterpret_cast<PFN_cuInit_v2000>(found)(0));
  MUST(cuGetProcAddress("cuTensorMapEncodeTiled", &found, 11080, 0, &status));
  EXPECT(found == nullptr && status == CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
  MUST(cuGetProcAddress("cuMemAlloc_v2", &found, CUDA_VERSION, 0, &status));
  EXPECT(found == nullptr && status == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  FAILS(INVALID_VALUE, cuGetProcAddress("cuInit", &found, CUDA_VERSION + 1000, 0, &status));
}

CASE(finding_unsupported) {
  start();
  CUdeviceptr reserved = 0;
  FAILS(NOT_SUPPORTED, cuMemAddressReserve(&reserved, 1 << 21, 0, 0, 0));
  MUST(cuCtxSynchronize());
}
