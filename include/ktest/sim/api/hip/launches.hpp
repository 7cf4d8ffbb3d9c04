// The forms of kernel launch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include <ktest/sim/amdgcn/hidden_arguments.hpp>
#include <ktest/sim/api/common/basics.hpp>
#include <ktest/sim/api/hip/kernels.hpp>
#include <ktest/sim/device/ordering.hpp>

namespace ktest::detail::sim::api::hip {

[[nodiscard]] inline core::launch_shape shape_of(dim3 grid, dim3 block, std::size_t shared_bytes) {
  return {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, shared_bytes};
}

/// What HIP refuses in its own way. The device checks the rest.
inline void check_shape(call& now, const void* function, const core::launch_shape& shape) {
  const core::extent grid = shape.grid;
  const core::extent block = shape.group;
  for (const auto& [blocks, size] :
       {std::pair(grid.x, block.x), std::pair(grid.y, block.y), std::pair(grid.z, block.z)})
    require(size <= now.model().max_block_size && blocks * size > 0 && blocks * size <= UINT32_MAX,
            error::invalid_configuration);
  const long long threads = block.x * block.y * block.z;
  require(threads <= now.model().max_block_size, error::invalid_configuration);
  require(static_cast<std::uint64_t>(threads) <= facts_of(now, function).max_group_size, hipErrorLaunchFailure);
  if (!shape.cooperative) return;
  int resident = 0;
  get_occupancy(now, &resident, function, static_cast<int>(threads), shape.shared_bytes);
  const double blocks = static_cast<double>(grid.x) * static_cast<double>(grid.y) * static_cast<double>(grid.z);
  require(blocks <= resident * now.model().multiprocessors, error::cooperative_launch_too_large);
}

/// The arguments come one by one, or in `extra` as one buffer.
[[nodiscard]] inline kernel_work prepare(call& now, const void* function, const core::launch_shape& shape,
                                         void** arguments, void** extra = nullptr) {
  check_shape(now, function, shape);
  bind_managed_variables(now, *now.host().code.kernel_at(function).home);
  const std::vector<slot>& parameters = kernel_at(now, function)->code().parameters;
  std::byte* buffer = nullptr;
  for (; extra != nullptr && *extra != HIP_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == HIP_LAUNCH_PARAM_BUFFER_POINTER) buffer = static_cast<std::byte*>(extra[1]);
  }
  if (parameters.empty())
    throw unsupported_feature("the parameters of the kernel " + now.host().code.kernel_at(function).name);
  require(parameters.size() == 1 || (arguments != nullptr) != (buffer != nullptr));
  std::vector<void*> all;
  for (std::size_t index = 0; index + 1 < parameters.size(); ++index)
    all.push_back(buffer != nullptr ? buffer + parameters[index].offset : arguments[index]);
  amdgcn::hidden_arguments hidden = amdgcn::hidden_arguments::of(shape);
  all.push_back(&hidden);
  return prepare_launch(now, function, shape, all.data());
}

inline void launch_kernel(call& now, const void* function, dim3 grid, dim3 block, void** arguments,
                          std::size_t shared_bytes, stream_handle handle) {
  const std::shared_ptr<stream> queue = now.use_stream(handle);
  now.submit(*queue, prepare(now, function, shape_of(grid, block, shared_bytes), arguments));
}

inline void launch_cooperatively(call& now, const void* function, dim3 grid, dim3 block, void** arguments,
                                 unsigned shared_bytes, stream_handle handle) {
  const std::shared_ptr<stream> queue = now.use_stream(handle);
  core::launch_shape shape = shape_of(grid, block, shared_bytes);
  shape.cooperative = true;
  now.submit(*queue, prepare(now, function, shape, arguments));
}

inline void launch_between_events(call& now, const void* function, dim3 grid, dim3 block, void** arguments,
                                  std::size_t shared_bytes, stream_handle handle, event_handle start,
                                  event_handle end) {
  if (start != nullptr) record_event(now, start, handle, false);
  launch_kernel(now, function, grid, block, arguments, shared_bytes, handle);
  if (end != nullptr) record_event(now, end, handle, false);
}

inline void launch_module_kernel(call& now, const void* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                 stream_handle handle, void** arguments, void** extra) {
  const std::shared_ptr<stream> queue = now.use_stream(handle);
  now.submit(*queue,
             prepare(now, function, shape_of({grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes),
                     arguments, extra));
}

/// The arguments between <<< and >>>, on their way to the kernel's stub. An argument may itself launch a kernel.
struct pushed_configuration {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes;
  stream_handle stream;
  const pushed_configuration* outer;

  static inline thread_local const pushed_configuration* innermost = nullptr;
};

inline void push_configuration(call&, dim3 grid, dim3 block, std::size_t shared_bytes, stream_handle handle) {
  pushed_configuration::innermost =
      new pushed_configuration{grid, block, shared_bytes, handle, pushed_configuration::innermost};
}

inline void pop_configuration(call&, dim3* grid, dim3* block, std::size_t* shared_bytes, stream_handle* handle) {
  const std::unique_ptr<const pushed_configuration> latest(pushed_configuration::innermost);
  require(latest != nullptr, hipErrorMissingConfiguration);
  std::tie(*grid, *block, *shared_bytes, *handle, pushed_configuration::innermost) =
      std::tie(latest->grid, latest->block, latest->shared_bytes, latest->stream, latest->outer);
}

}  // namespace ktest::detail::sim::api::hip
