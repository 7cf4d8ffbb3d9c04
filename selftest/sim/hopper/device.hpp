// Runs PTX text through CUDA's runtime, so the same object runs on a GPU and on the simulator.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

namespace hopper {

using bytes = std::vector<std::uint8_t>;

inline void require(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorName(error));
}

/// One of the driver's functions, without linking the driver.
template <class Function>
Function* from_driver(const char* name) {
  void* found = nullptr;
#if CUDART_VERSION >= 12050
  require(cudaGetDriverEntryPointByVersion(name, &found, 12000, cudaEnableDefault));
#else
  require(cudaGetDriverEntryPoint(name, &found, cudaEnableDefault));
#endif
  return reinterpret_cast<Function*>(found);
}

inline void require(CUresult error) {
  if (error != CUDA_SUCCESS) throw std::runtime_error("CUresult " + std::to_string(error));
}

#define SELFTEST_DRIVER(name, ...) hopper::require(hopper::from_driver<decltype(name)>(#name)(__VA_ARGS__))

class buffer {
 public:
  explicit buffer(const bytes& content) : size_(content.size()) {
    require(cudaMalloc(&address_, size_));
    require(cudaMemcpy(address_, content.data(), size_, cudaMemcpyHostToDevice));
  }
  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;
  ~buffer() { cudaFree(address_); }

  [[nodiscard]] void* address() const { return address_; }

  [[nodiscard]] bytes content() const {
    bytes result(size_);
    require(cudaMemcpy(result.data(), address_, size_, cudaMemcpyDeviceToHost));
    return result;
  }

 private:
  void* address_ = nullptr;
  std::size_t size_;
};

struct launch_shape {
  dim3 grid{1};
  dim3 block{128};
  unsigned shared_bytes = 0;
  dim3 cluster{0};  // 0 for none
  bool is_optimised = true;
};

/// The runtime must have been used before, so that there is a context.
inline void launch(const std::string& ptx, const char* entry, const launch_shape& shape, std::vector<void*> arguments) {
  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  CUjit_option option = CU_JIT_OPTIMIZATION_LEVEL;
  void* level = nullptr;
  SELFTEST_DRIVER(cuModuleLoadDataEx, &module, ptx.c_str(), shape.is_optimised ? 0 : 1, &option, &level);
  SELFTEST_DRIVER(cuModuleGetFunction, &kernel, module, entry);
  SELFTEST_DRIVER(cuFuncSetAttribute, kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                  static_cast<int>(shape.shared_bytes));
  CUlaunchAttribute cluster{};
  cluster.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
  cluster.value.clusterDim = {shape.cluster.x, shape.cluster.y, shape.cluster.z};
  const CUlaunchConfig config{
      shape.grid.x,  shape.grid.y,       shape.grid.z, shape.block.x, shape.block.y,
      shape.block.z, shape.shared_bytes, nullptr,      &cluster,      shape.cluster.x != 0 ? 1U : 0U};
  SELFTEST_DRIVER(cuLaunchKernelEx, &config, kernel, arguments.data(), nullptr);
  require(cudaDeviceSynchronize());
  SELFTEST_DRIVER(cuModuleUnload, module);
}

}  // namespace hopper
