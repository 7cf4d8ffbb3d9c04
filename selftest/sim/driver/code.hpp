// Modules, the linker and launches.
#pragma once

#include <cstddef>
#include <cstdint>

#include "common.hpp"

CASE(a_module_has_kernels_and_variables) {
  start();
  CUfunction kernel = load_kernel(fill_ptx.c_str(), "fill");
  CUmodule module = nullptr;
  CUdeviceptr base = 0;
  std::size_t bytes = 0;
  MUST(cuFuncGetModule(&module, kernel));
  FAILS(NOT_FOUND, cuModuleGetFunction(&kernel, module, "base"));
  FAILS(NOT_FOUND, cuModuleGetGlobal(&base, &bytes, module, "fill"));
  MUST(cuModuleGetGlobal(&base, &bytes, module, "base"));
  EXPECT(bytes == 4);
  MUST(cuMemsetD32(base, 100, 1));
  const CUdeviceptr out = zeros(3);
  MUST(launch_fill(kernel, 2, 5, out));
  EXPECT(on_host(out, 3) == numbers{105, 105, 0});
  FAILS(INVALID_VALUE, launch_fill(kernel, 1025, 5, out));
  MUST(cuModuleUnload(module));
  FAILS(INVALID_HANDLE, cuModuleUnload(module));
  FAILS(FILE_NOT_FOUND, cuModuleLoad(&module, "/nonexistent"));
}

CASE(arguments_come_as_a_list_or_as_a_buffer) {
  start();
  CUfunction kernel = load_kernel(fill_ptx.c_str(), "fill");
  struct {
    int value;
    CUdeviceptr out;
  } packed{7, zeros(1)};
  std::size_t bytes = sizeof packed;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
  void* listed[] = {&packed.value, &packed.out};
  const CUlaunchConfig config{1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, 0};
  MUST(cuLaunchKernelEx(&config, kernel, nullptr, extra));
  EXPECT(on_host(packed.out, 1) == numbers{17});
  FAILS(INVALID_VALUE, cuLaunchKernelEx(&config, kernel, listed, extra));
  FAILS(INVALID_VALUE, cuLaunchKernelEx(&config, kernel, nullptr, nullptr));
  --bytes;
  FAILS(INVALID_VALUE, cuLaunchKernelEx(&config, kernel, nullptr, extra));
  packed.value = 8;
  MUST(cuLaunchCooperativeKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, listed));
  EXPECT(on_host(packed.out, 1) == numbers{18});
  FAILS(COOPERATIVE_LAUNCH_TOO_LARGE, cuLaunchCooperativeKernel(kernel, 1 << 20, 1, 1, 1, 1, 1, 0, nullptr, listed));
}

CASE(attributes_and_occupancy) {
  start();
  CUfunction kernel = load_kernel(fill_ptx.c_str(), "fill");
  const auto attribute = [&](CUfunction_attribute which) {
    int value = -2;
    MUST(cuFuncGetAttribute(&value, which, kernel));
    return value;
  };
  EXPECT(attribute(CU_FUNC_ATTRIBUTE_NUM_REGS) > 0 && attribute(CU_FUNC_ATTRIBUTE_PTX_VERSION) == 75);
  MUST(cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 200 << 10));
  EXPECT(attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) == 200 << 10);
  int grid = 0;
  int block = 0;
  MUST(cuOccupancyMaxPotentialBlockSize(&grid, &block, kernel, nullptr, 0, 0));
  EXPECT(block == 1024 && grid == 2 * 132);
  MUST(cuOccupancyMaxPotentialBlockSize(&grid, &block, kernel, nullptr, 0, 700));
  EXPECT(block == 512 && grid == 4 * 132);
  const auto per_thread = [](int threads) { return static_cast<std::size_t>(threads) << 10; };
  MUST(cuOccupancyMaxPotentialBlockSize(&grid, &block, kernel, per_thread, 0, 0));
  EXPECT(block == 192 && grid == 132);

  CUlaunchAttribute cluster{};
  cluster.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
  cluster.value.clusterDim = {2, 1, 1};
  const CUlaunchConfig config{2, 1, 1, 32, 1, 1, 200 << 10, nullptr, &cluster, 1};
  MUST(cuOccupancyMaxPotentialClusterSize(&block, kernel, &config));
  MUST(cuOccupancyMaxActiveClusters(&grid, kernel, &config));
  EXPECT(block == 8 && grid == 132 / 2);
}

CASE(advice_refused_ptx) {
  start();
  char log[200] = "x";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log, reinterpret_cast<void*>(sizeof log)};  // NOLINT(performance-no-int-to-ptr)
  CUmodule module = nullptr;
  const std::string text = preamble + ".entry wrong() { .reg .b32 a; .reg .b64 b; mov.b32 a, b; }";
  FAILS(INVALID_PTX, cuModuleLoadDataEx(&module, text.c_str(), 2, options, values));
  EXPECT(std::string(log).find("line 4: ") != std::string::npos);
  EXPECT(reinterpret_cast<std::uintptr_t>(values[1]) == std::string(log).size());
}

CASE(the_linker_joins_files) {
  start();
  std::string caller = preamble + R"(
.extern .func (.param .u32 result) answer();
.visible .entry fill(.param .u32 value, .param .u64 out) {
  .reg .b32 number;
  .reg .b64 address;
  .param .u32 returned;
  call (returned), answer, ();
  ld.param.u32 number, [returned];
  ld.param.u64 address, [out];
  st.global.u32 [address], number;
})";
  std::string callee = preamble + ".visible .func (.param .u32 result) answer() { st.param.u32 [result], 42; ret; }";
  CUlinkState link = nullptr;
  MUST(cuLinkCreate(0, nullptr, nullptr, &link));
  for (std::string* const each : {&caller, &callee}) {
    MUST(cuLinkAddData(link, CU_JIT_INPUT_PTX, each->data(), each->size(), nullptr, 0, nullptr, nullptr));
  }
  void* image = nullptr;
  std::size_t bytes = 0;
  MUST(cuLinkComplete(link, &image, &bytes));
  const std::vector<char> kept(static_cast<char*>(image), static_cast<char*>(image) + bytes);
  MUST(cuLinkDestroy(link));
  FAILS(INVALID_HANDLE, cuLinkDestroy(link));
  const CUdeviceptr out = zeros(1);
  MUST(launch_fill(load_kernel(kept.data(), "fill"), 1, 0, out));
  EXPECT(on_host(out, 1) == numbers{42});
}

CASE(ptx_for_the_first_gpus_still_runs) {
  start();
  const char* const text = R"(.version 1.4
.target sm_10
.entry fill(.param .u32 value, .param .u64 out) {
  .reg .f32 number;
  .reg .u64 address;
  ld.param.u64 address, [out];
  mad.f32 number, 0f40000000, 0f3F000000, 0f3F800000;
  st.global.f32 [address], number;
})";
  const CUdeviceptr out = zeros(1);
  MUST(launch_fill(load_kernel(text, "fill"), 1, 0, out));
  EXPECT(on_host(out, 1) == numbers{0x40000000});
}

CASE(finding_overrun) {
  start();
  MUST(launch_fill(load_kernel(fill_ptx.c_str(), "fill"), 2, 0, zeros(1)));
  FAILS(ILLEGAL_ADDRESS, cuCtxSynchronize());
}
