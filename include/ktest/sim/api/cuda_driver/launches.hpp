// The forms of kernel launch. Launch attributes are laid out as the runtime's.
#pragma once

#include <cstddef>
#include <vector>

#include <ktest/sim/api/cuda_driver/errors.hpp>
#include <ktest/sim/api/cudart/launches.hpp>

namespace ktest::detail::sim::api::cuda_driver {

/// A pointer to each argument. They are given as such a list, or in `extra` as one buffer.
[[nodiscard]] inline std::vector<void*> list_arguments(call& now, const void* function, void** listed, void** extra) {
  const kernel& code = kernel_at(now, function)->code();
  require(listed == nullptr || extra == nullptr);
  std::vector<void*> arguments(listed, listed != nullptr ? listed + code.parameters.size() : nullptr);
  if (listed != nullptr) return arguments;

  char* buffer = nullptr;
  std::size_t bytes = 0;
  for (; extra != nullptr && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (number_of(extra[0]) == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) {
      buffer = static_cast<char*>(extra[1]);
    } else {
      require(number_of(extra[0]) == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT);
      bytes = given(static_cast<const std::size_t*>(extra[1]));
    }
  }
  for (const slot& each : code.parameters) {
    require(buffer != nullptr && each.offset + each.size <= bytes);
    arguments.push_back(buffer + each.offset);
  }
  return arguments;
}

[[nodiscard]] inline cudaLaunchConfig_t runtime_config(const CUlaunchConfig* config) {
  return {{given(config).gridDimX, config->gridDimY, config->gridDimZ},
          {config->blockDimX, config->blockDimY, config->blockDimZ},
          config->sharedMemBytes,
          config->hStream,
          reinterpret_cast<cudaLaunchAttribute*>(config->attrs),
          config->numAttrs};
}

inline void launch_with_attributes(call& now, const CUlaunchConfig* config, const void* function, void** listed,
                                   void** extra) {
  static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));
  const cudaLaunchConfig_t converted = runtime_config(config);
  cudart::launch_with_attributes(now, &converted, function, list_arguments(now, function, listed, extra).data());
}

inline void launch_kernel(call& now, const void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                          unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream in,
                          void** listed, void** extra) {
  cudart::launch_kernel(now, function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z},
                        list_arguments(now, function, listed, extra).data(), shared_bytes, in);
}

inline void launch_cooperatively(call& now, const void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                 CUstream in, void** listed) {
  cudart::launch_cooperatively(now, function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, listed,
                               shared_bytes, in);
}

}  // namespace ktest::detail::sim::api::cuda_driver
