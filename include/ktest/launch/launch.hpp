// Launching a kernel from a host body, waiting for it, and asking about the device.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ktest/core/harness.hpp>
#include <ktest/data/buffer.hpp>
#include <ktest/launch/config.hpp>

namespace ktest {
namespace detail::launch {

enum class outcome { ok, refused };

inline const char* enumerator_name(outcome value) { return value == outcome::ok ? "ok" : "refused"; }

struct device_description {
  const char* name;
  int warp_size;
  int max_group_size;
  dim3 max_group;
  dim3 max_grid;
  std::size_t max_shared_bytes;  // for one group, static and dynamic together
  int multiprocessors;
  std::size_t memory_bytes;
};

template <class T>
inline constexpr bool is_buffer = false;
template <class T>
inline constexpr bool is_buffer<buffer<T>> = true;

template <class Argument>
decltype(auto) pass(Argument&& argument) {
  if constexpr (is_buffer<std::decay_t<Argument>>) {
    return argument.data();
  } else {
    return std::forward<Argument>(argument);
  }
}

// As in a direct call, `2.0` may stand for a float and `1` for a size_t; here they are no longer known to be literals.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wfloat-conversion"

template <class... Parameters, class... Arguments>
bool launch_with(void (*kernel)(Parameters...), const config& cfg, bool may_refuse, Arguments&&... arguments) {
  static_assert(sizeof...(Parameters) == sizeof...(Arguments), "the kernel takes another number of arguments");
  const auto launch_converted = [&](Parameters... converted) {
    void* addresses[] = {static_cast<void*>(&converted)..., nullptr};
    return core::launch_kernel(address_of(kernel), to_shape(cfg), addresses, may_refuse);
  };
  return launch_converted(pass(std::forward<Arguments>(arguments))...);
}

#pragma GCC diagnostic pop

}  // namespace detail::launch

using outcome = detail::launch::outcome;

/// Launches, passing buffers as pointers, then synchronises. A launch that the device refuses ends the test.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), const config& cfg, Arguments&&... arguments) {
  detail::launch::launch_with(kernel, cfg, false, std::forward<Arguments>(arguments)...);
}

/// The same, but a refusal is an answer.
template <class... Parameters, class... Arguments>
[[nodiscard]] outcome try_launch(void (*kernel)(Parameters...), const config& cfg, Arguments&&... arguments) {
  const bool ran = detail::launch::launch_with(kernel, cfg, true, std::forward<Arguments>(arguments)...);
  return ran ? outcome::ok : outcome::refused;
}

/// Waits for the device, and turns its errors, failed assertions and damaged guard bytes into failures.
inline void synchronize(detail::core::location where = detail::core::location::here()) {
  detail::core::synchronize_device(where);
}

/// The device that the tests run on.
[[nodiscard]] inline detail::launch::device_description device() {
  const detail::core::device_limits& limits = detail::core::current_device();
  return {limits.name,
          limits.warp_size,
          limits.max_group_size,
          detail::launch::to_dim3(limits.max_group),
          detail::launch::to_dim3(limits.max_grid),
          limits.max_shared_bytes,
          limits.multiprocessors,
          limits.memory_bytes};
}

}  // namespace ktest
