// Questions about the device, launches, libraries and a reset.
#pragma once

#include "common.cuh"

inline void device() {
  int v = 0;
  size_t n = 0;
  unsigned f = 0;
  char name[64];
  cudaDeviceProp p;
  for (int a = 1; a < cudaDevAttrMax; ++a) {
    if (a == cudaDevAttrPciBusId || a == cudaDevAttrPciDeviceId || a == cudaDevAttrPciDomainId) continue;
    std::snprintf(name, sizeof name, "device.attribute.%d", a);
    VALUE_OF(name, v, cudaDeviceGetAttribute(&v, cudaDeviceAttr(a), 0));
  }
  print_error("device.attribute.zero", cudaDeviceGetAttribute(&v, cudaDeviceAttr(0), 0));
  print_error("device.attribute.device_99", cudaDeviceGetAttribute(&v, cudaDevAttrWarpSize, 99));
  print_error("device.properties.device_99", cudaGetDeviceProperties(&p, 99));
  print_error("device.set.minus_1", cudaSetDevice(-1));
  VALUE_OF("device.flags", f, cudaGetDeviceFlags(&f));
  print_error("device.flags.unknown", cudaSetDeviceFlags(0x4000));
  print_error("device.flags.two_schedules", cudaSetDeviceFlags(cudaDeviceScheduleSpin | cudaDeviceScheduleYield));
  VALUE_OF("device.peer.can_access_self", v, cudaDeviceCanAccessPeer(&v, 0, 0));
  print_error("device.peer.enable_self", cudaDeviceEnablePeerAccess(0, 0));
  print_error("device.peer.disable_self", cudaDeviceDisablePeerAccess(0));
  for (int l = 0; l <= 7; ++l) {
    std::snprintf(name, sizeof name, "device.limit.%d", l);
    VALUE_OF(name, n, cudaDeviceGetLimit(&n, cudaLimit(l)));
  }
  print_error("device.limit.stack_1001", cudaDeviceSetLimit(cudaLimitStackSize, 1001));
  VALUE_OF("device.limit.stack_after_1001", n, cudaDeviceGetLimit(&n, cudaLimitStackSize));
  print_error("device.limit.stack_1GiB", cudaDeviceSetLimit(cudaLimitStackSize, 1 << 30));
  cudaDeviceSetLimit(cudaLimitStackSize, 1024);
  print_error("device.limit.heap_1000", cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1000));
  VALUE_OF("device.limit.heap_after_1000", n, cudaDeviceGetLimit(&n, cudaLimitMallocHeapSize));
  cudaDeviceSetLimit(cudaLimitMallocHeapSize, 8 << 20);
  heap<<<1, 1>>>(words, 1);
  print_number("device.malloc_1_byte_1_plus_misalignment", first_word());
  heap<<<1, 1>>>(words, 0);
  print_number("device.malloc_0_bytes_is_not_null", first_word() != 0);
  heap<<<1, 1>>>(words, 64 << 20);
  print_number("device.malloc_beyond_heap_is_not_null", first_word() != 0);
  print_error("device.limit.heap_after_use", cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
  int low = 9, high = 9;
  cudaDeviceGetStreamPriorityRange(&low, &high);
  print_number("device.priority.least", low);
  print_number("device.priority.greatest", high);
  print_error("device.bus_id.short_buffer", cudaDeviceGetPCIBusId(name, 4, 0));
  print_error("device.bus_id.nonsense", cudaDeviceGetByPCIBusId(&v, "nonsense"));
  std::printf("error.name.unknown: %s\nerror.string.unknown: %s\n", cudaGetErrorName(cudaError_t(7777)),
              cudaGetErrorString(cudaError_t(7777)));
  for (int e : {1, 2, 9, 98, 209, 400, 600, 700, 701, 702, 710, 716, 719, 720, 801, 900, 901, 910})
    std::printf("error.string.%d: %s\n", e, cudaGetErrorString(cudaError_t(e)));
  cudaSetDevice(99);
  cudaGetDevice(&v);
  print_error("error.last_survives_a_success", cudaPeekAtLastError());
}

inline void launch() {
  void* none[] = {nullptr};
  int* null = nullptr;
  void* one[] = {&null};
  int v = 0;
  size_t n = 0;
  cudaFuncAttributes a;
  ERROR_AFTER("launch.group_1025", nop<<<1, 1025>>>());
  ERROR_AFTER("launch.group_0", nop<<<1, 0>>>());
  ERROR_AFTER("launch.group_z_65", nop<<<1, dim3(1, 1, 65)>>>());
  ERROR_AFTER("launch.group_32x33", nop<<<1, dim3(32, 33)>>>());
  ERROR_AFTER("launch.grid_0", nop<<<0, 1>>>());
  ERROR_AFTER("launch.grid_y_65536", nop<<<dim3(1, 65536), 1>>>());
  ERROR_AFTER("launch.grid_x_2^31", nop<<<0x80000000u, 1>>>());
  ERROR_AFTER("launch.beyond_launch_bounds", bounded<<<1, 129>>>());
  ERROR_AFTER("launch.shared_48K", dynamic<<<1, 1, 48 << 10>>>(nullptr));
  ERROR_AFTER("launch.shared_48K_plus_1", dynamic<<<1, 1, (48 << 10) + 1>>>(nullptr));
  ERROR_AFTER("launch.shared_static_4K_dynamic_44K_plus_1", fixed<<<1, 1, (44 << 10) + 1>>>(nullptr));
  print_error("launch.api.group_1025", cudaLaunchKernel((void*)nop, 1, 1025, none, 0, 0));
  print_error("launch.api.null_function", cudaLaunchKernel((const void*)nullptr, 1, 1, none, 0, 0));
  cudaLaunchConfig_t c{};
  c.gridDim = 1;
  c.blockDim = 1025;
  print_error("launch.ex.group_1025", cudaLaunchKernelExC(&c, (void*)nop, none));
  print_error("launch.cooperative.too_large", cudaLaunchCooperativeKernel((void*)nop, 100000, 32, none, 0, 0));
  print_error("launch.cooperative.group_1025", cudaLaunchCooperativeKernel((void*)nop, 1, 1025, none, 0, 0));
  VALUE_OF("func.max_dynamic", a.maxDynamicSharedSizeBytes, cudaFuncGetAttributes(&a, fixed));
  print_number("func.static_shared", a.sharedSizeBytes);
  print_number("func.carveout", a.preferredShmemCarveout);
  print_number("func.ptx_version", a.ptxVersion);
  print_number("func.binary_version", a.binaryVersion);
  print_number("func.const_bytes", a.constSizeBytes);
  print_number("func.registers", a.numRegs);
  VALUE_OF("func.bounded_max_threads", a.maxThreadsPerBlock, cudaFuncGetAttributes(&a, bounded));
  VALUE_OF("occupancy.group_1", v, cudaOccupancyMaxActiveBlocksPerMultiprocessor(&v, nop, 1, 0));
  VALUE_OF("occupancy.group_0", v, cudaOccupancyMaxActiveBlocksPerMultiprocessor(&v, nop, 0, 0));
  VALUE_OF("occupancy.group_1025", v, cudaOccupancyMaxActiveBlocksPerMultiprocessor(&v, nop, 1025, 0));
  VALUE_OF("occupancy.beyond_launch_bounds", v, cudaOccupancyMaxActiveBlocksPerMultiprocessor(&v, bounded, 256, 0));
  VALUE_OF("occupancy.shared_48K", v, cudaOccupancyMaxActiveBlocksPerMultiprocessor(&v, dynamic, 128, 48 << 10));
  VALUE_OF("occupancy.shared_100K_unasked", v,
           cudaOccupancyMaxActiveBlocksPerMultiprocessor(&v, dynamic, 128, 100 << 10));
  VALUE_OF("occupancy.available_shared_8_groups", n, cudaOccupancyAvailableDynamicSMemPerBlock(&n, dynamic, 8, 128));
  print_error("func.set_shared_227K_plus_1",
              cudaFuncSetAttribute(dynamic, cudaFuncAttributeMaxDynamicSharedMemorySize, (227 << 10) + 1));
  print_error("func.set_shared_negative",
              cudaFuncSetAttribute(dynamic, cudaFuncAttributeMaxDynamicSharedMemorySize, -1));
  print_error("func.set_shared_227K_with_static",
              cudaFuncSetAttribute(fixed, cudaFuncAttributeMaxDynamicSharedMemorySize, 227 << 10));
  print_error("func.set_shared_16", cudaFuncSetAttribute(dynamic, cudaFuncAttributeMaxDynamicSharedMemorySize, 16));
  print_error("launch.shared_32_after_limit_16", cudaLaunchKernel((void*)dynamic, 1, 1, one, 32, 0));
  print_error("func.set_carveout_101",
              cudaFuncSetAttribute(dynamic, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  size_t offset;
  VALUE_OF("func.param_1_offset", offset, cudaFuncGetParamInfo((void*)put, 1, &offset, &n));
  print_error("func.param_2", cudaFuncGetParamInfo((void*)put, 2, &offset, &n));
}

inline void library() {
  cudaLibrary_t l;
  cudaKernel_t k;
  void* p;
  size_t n;
  print_error("library.missing_file",
              cudaLibraryLoadFromFile(&l, "no-such-file.ptx", nullptr, nullptr, 0, nullptr, nullptr, 0));
  if (cudaError_t e =
          cudaLibraryLoadData(&l, ".version 8.0\n.target sm_75\n.address_size 64\n.visible .entry k() { ret; }\n",
                              nullptr, nullptr, 0, nullptr, nullptr, 0))
    return print_error("library.load", e);
  print_error("library.kernel", cudaLibraryGetKernel(&k, l, "k"));
  print_error("library.missing_kernel", cudaLibraryGetKernel(&k, l, "j"));
  print_error("library.missing_global", cudaLibraryGetGlobal(&p, &n, l, "j"));
  print_error("library.unload", cudaLibraryUnload(l));
  print_error("library.unload_null", cudaLibraryUnload(nullptr));
}

inline void reset() {
  void* pooled = nullptr;
  int v = 7;
  size_t n = 0;
  cudaPointerAttributes a{};
  cudaMemcpyToSymbol(variable, &v, 4);
  cudaMallocAsync(&pooled, 64, 0);
  cudaMemsetAsync(pooled, 1, 64, 0);
  cudaDeviceSetLimit(cudaLimitStackSize, 2048);
  cudaDeviceSynchronize();
  cudaSetDevice(99);
  {
    cudaError_t e = cudaDeviceReset(), last = cudaGetLastError();
    print_error("reset.itself", e);
    print_error("reset.last_error_from_before", last);
  }
  print_pointer("malloc_after_reset", words);
  print_pointer("pool_after_reset", pooled);
  VALUE_OF("reset.variable", v, cudaMemcpyFromSymbol(&v, variable, 4));
  VALUE_OF("reset.stack_limit", n, cudaDeviceGetLimit(&n, cudaLimitStackSize));
  cudaPointerGetAttributes(&a, pooled);
  print_number("reset.pool_memory_is_device_memory", a.type == cudaMemoryTypeDevice);
  print_error("reset.free_pool_memory", cudaFree(pooled));
}
