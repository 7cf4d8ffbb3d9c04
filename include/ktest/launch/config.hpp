// ktest::config, and its passage to and from the runner's vendor-free types.
#pragma once

#include <cstddef>

#include <ktest/core/shape.hpp>
#include <ktest/device/portability.hpp>

namespace ktest {

/// One way to launch a kernel. `<<<cfg.grid, cfg.group, cfg.shared_bytes>>>` takes its parts.
struct config {
  dim3 grid{};
  dim3 group{};
  std::size_t shared_bytes = 0;
  bool cooperative = false;

  [[nodiscard]] __host__ __device__ constexpr int group_size() const {
    return static_cast<int>(group.x * group.y * group.z);
  }
  [[nodiscard]] __host__ __device__ constexpr long long thread_count() const {
    return static_cast<long long>(grid.x) * grid.y * grid.z * group_size();
  }
};

namespace detail::launch {

constexpr core::extent to_extent(dim3 size) { return {size.x, size.y, size.z}; }

constexpr dim3 to_dim3(const core::extent& size) {
  return {static_cast<unsigned>(size.x), static_cast<unsigned>(size.y), static_cast<unsigned>(size.z)};
}

constexpr core::launch_shape to_shape(const config& cfg) {
  return {to_extent(cfg.grid), to_extent(cfg.group), cfg.shared_bytes, cfg.cooperative};
}

constexpr config to_config(const core::launch_shape& shape) {
  return {to_dim3(shape.grid), to_dim3(shape.group), shape.shared_bytes, shape.cooperative};
}

/// The address by which the runtime knows a kernel.
template <class... Parameters>
const void* address_of(void (*kernel)(Parameters...)) {
  return reinterpret_cast<const void*>(kernel);
}

}  // namespace detail::launch
}  // namespace ktest
