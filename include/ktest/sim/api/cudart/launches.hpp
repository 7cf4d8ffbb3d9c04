// The forms of kernel launch.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <ktest/sim/api/cudart/errors.hpp>
#include <ktest/sim/device/launches.hpp>

namespace ktest::detail::sim::api::cudart {

[[nodiscard]] inline core::launch_shape shape_of(dim3 grid, dim3 block, std::size_t shared_bytes) {
  return {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes};
}

inline void launch_kernel(call& now, const void* function, dim3 grid, dim3 block, void** arguments,
                          std::size_t shared_bytes, cudaStream_t handle) {
  submit_launch(now, function, shape_of(grid, block, shared_bytes), arguments, handle);
}

inline void launch_cooperatively(call& now, const void* function, dim3 grid, dim3 block, void** arguments,
                                 std::size_t shared_bytes, cudaStream_t handle) {
  core::launch_shape shape = shape_of(grid, block, shared_bytes);
  shape.cooperative = true;
  submit_launch(now, function, shape, arguments, handle);
}

// The launch attributes that older toolkits have no names for.
inline constexpr int preferred_cluster_attribute = 11;
inline constexpr int carveout_attribute = 14;
inline constexpr int link_scheduling_attribute = 16;

/// Most attributes only allow or suggest something, so they can be ignored.
inline void apply(cudaLaunchAttributeID which, const cudaLaunchAttributeValue& value, core::launch_shape& shape) {
  switch (static_cast<int>(which)) {
    case cudaLaunchAttributeCooperative: shape.cooperative = value.cooperative != 0; return;
    case cudaLaunchAttributeClusterDimension:
      shape.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
      return;
    case cudaLaunchAttributeIgnore:
    case cudaLaunchAttributeAccessPolicyWindow:
    case cudaLaunchAttributeClusterSchedulingPolicyPreference:
    case cudaLaunchAttributeProgrammaticStreamSerialization:
    case cudaLaunchAttributePriority:
    case cudaLaunchAttributeMemSyncDomainMap:
    case cudaLaunchAttributeMemSyncDomain:
    case preferred_cluster_attribute:
    case carveout_attribute:
    case link_scheduling_attribute: return;
    default: throw unsupported_feature("the launch attribute " + std::to_string(which));
  }
}

[[nodiscard]] inline core::launch_shape shape_of(const cudaLaunchConfig_t* config) {
  require(config != nullptr && (config->numAttrs == 0 || config->attrs != nullptr));
  core::launch_shape shape = shape_of(config->gridDim, config->blockDim, config->dynamicSmemBytes);
  for (unsigned index = 0; index < config->numAttrs; ++index)
    apply(config->attrs[index].id, config->attrs[index].val, shape);
  return shape;
}

inline void launch_with_attributes(call& now, const cudaLaunchConfig_t* config, const void* function,
                                   void** arguments) {
  const core::launch_shape shape = shape_of(config);
  bool may_overlap = false;
  for (unsigned index = 0; index < config->numAttrs; ++index) {
    const cudaLaunchAttribute& each = config->attrs[index];
    if (each.id == cudaLaunchAttributeProgrammaticStreamSerialization)
      may_overlap = each.val.programmaticStreamSerializationAllowed != 0;
  }
  submit_launch(now, function, shape, arguments, config->stream, may_overlap);
}

/// The arguments between <<< and >>>, on their way to the kernel's stub.
struct pushed_configuration {
  std::uint64_t thread;
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes;
  cudaStream_t stream;
};

[[nodiscard]] inline std::vector<pushed_configuration>& pushed_configurations(call& now) {
  return now.host().front_end.as<std::vector<pushed_configuration>>();
}

inline void push_configuration(call& now, dim3 grid, dim3 block, std::size_t shared_bytes, cudaStream_t handle) {
  pushed_configurations(now).push_back({this_thread().number, grid, block, shared_bytes, handle});
}

inline void pop_configuration(call& now, dim3* grid, dim3* block, std::size_t* shared_bytes, cudaStream_t* handle) {
  std::vector<pushed_configuration>& all = pushed_configurations(now);
  auto latest = all.end();
  do {
    require(latest != all.begin(), cudaErrorMissingConfiguration);
  } while ((--latest)->thread != this_thread().number);
  *grid = latest->grid;
  *block = latest->block;
  *shared_bytes = latest->shared_bytes;
  *handle = latest->stream;
  all.erase(latest);
}

}  // namespace ktest::detail::sim::api::cudart
