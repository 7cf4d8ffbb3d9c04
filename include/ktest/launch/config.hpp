// ktest::config, and its conversion to and from the runner's vendor-free types.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ktest/core/shape.hpp>
#include <ktest/device/portability.hpp>

namespace ktest {
namespace detail::launch {

/// Takes an integer of any type. In braces, an `int` for a std::size_t would be a narrowing error.
struct byte_count {
  std::size_t value = 0;

  byte_count() = default;
  template <class Integer, std::enable_if_t<std::is_convertible_v<Integer, std::size_t>, int> = 0>
  __host__ __device__ constexpr byte_count(Integer bytes) : value(static_cast<std::size_t>(bytes)) {}
};

}  // namespace detail::launch

/// One way to launch a kernel. `<<<cfg.grid, cfg.group, cfg.shared_bytes>>>` takes its parts.
struct config {
  dim3 grid{};
  dim3 group{};
  // These two receive the last values of `{grid, group, bytes, cooperative}`. A constructor could do that too, but it
  // would rule out designated initialisers.
  detail::launch::byte_count initial_shared_bytes{};
  bool initial_cooperative = false;
  std::size_t shared_bytes = initial_shared_bytes.value;
  bool cooperative = initial_cooperative;

  [[nodiscard]] __host__ __device__ constexpr int group_size() const {
    return static_cast<int>(group.x * group.y * group.z);
  }
  [[nodiscard]] __host__ __device__ constexpr long long thread_count() const {
    return static_cast<long long>(grid.x) * grid.y * grid.z * group_size();
  }

  /// For `auto [grid, group, shared_bytes, cooperative] = cfg`.
  template <std::size_t Index>
  [[nodiscard]] __host__ __device__ constexpr const auto& get() const {
    if constexpr (Index < 2) {
      return Index == 0 ? grid : group;
    } else if constexpr (Index == 2) {
      return shared_bytes;
    } else {
      return cooperative;
    }
  }
  template <std::size_t Index>
  [[nodiscard]] __host__ __device__ auto& get() {
    const auto& member = static_cast<const config&>(*this).get<Index>();
    return const_cast<std::decay_t<decltype(member)>&>(member);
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

template <>
struct std::tuple_size<ktest::config> : std::integral_constant<std::size_t, 4> {};

template <std::size_t Index>
struct std::tuple_element<Index, ktest::config> {
  using type = std::decay_t<decltype(ktest::config().get<Index>())>;
};
