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

// As in a direct call, `2.0` may stand for a float and `1` for a size_t; here they are no longer known to be literals.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wfloat-conversion"

template <class Given>
struct passed {
  using type = Given;
  static Given&& of(Given&& given) { return std::forward<Given>(given); }
};

/// A buffer or a tensor is passed as its pointer.
template <class Buffer>
struct passed_buffer {
  using type = decltype(std::declval<Buffer&>().data());
  static type of(const Buffer& given) {
    core::watch_buffer(static_cast<const void*>(given.data()));
    return const_cast<type>(given.data());
  }
};

template <class Given>
using passing = std::conditional_t<data::is_buffer<std::decay_t<Given>>, passed_buffer<std::remove_reference_t<Given>>,
                                   passed<Given>>;

/// One argument of a kernel, converted to its parameter's type.
template <class Parameter>
struct converted {
  using argument = converted;
  struct not_a_pointer {
    explicit not_a_pointer() = default;
  };

  Parameter value;

  template <class Given, std::enable_if_t<std::is_convertible_v<typename passing<Given>::type, Parameter>, int> = 0>
  converted(Given&& given)
      : value(passing<Given>::of(std::forward<Given>(given))) {}  // NOLINT(bugprone-forwarding-reference-overload)

  /// For NULL and 0, which a template sees only as integers.
  converted(std::conditional_t<std::is_pointer_v<Parameter>, std::nullptr_t, not_a_pointer>) : value() {}
};

#pragma GCC diagnostic pop

/// Not deduced from the call.
template <class Parameter>
using argument_for = typename converted<Parameter>::argument;

template <class... Parameters>
bool launch_with(void (*kernel)(Parameters...), const config& cfg, bool may_refuse, argument_for<Parameters>&... each) {
  void* addresses[] = {static_cast<void*>(&each.value)..., nullptr};
  return core::launch_kernel(address_of(kernel), to_shape(cfg), addresses, may_refuse);
}

}  // namespace detail::launch

using outcome = detail::launch::outcome;

/// Launches, passing buffers as pointers, then synchronises. A launch that the device refuses ends the test.
template <class... Parameters>
void launch(void (*kernel)(Parameters...), const config& cfg, detail::launch::argument_for<Parameters>... arguments) {
  detail::launch::launch_with(kernel, cfg, false, arguments...);
}

/// The same, but returns whether the device refused the launch.
template <class... Parameters>
[[nodiscard]] outcome try_launch(void (*kernel)(Parameters...), const config& cfg,
                                 detail::launch::argument_for<Parameters>... arguments) {
  return detail::launch::launch_with(kernel, cfg, true, arguments...) ? outcome::ok : outcome::refused;
}

// These two only give a clearer error.
template <class... Parameters, class... Arguments,
          std::enable_if_t<sizeof...(Parameters) != sizeof...(Arguments), int> = 0>
void launch(void (*)(Parameters...), const config&, Arguments&&...) {
  static_assert(sizeof...(Parameters) == sizeof...(Arguments), "the kernel takes another number of arguments");
}

template <class... Parameters, class... Arguments,
          std::enable_if_t<sizeof...(Parameters) != sizeof...(Arguments), int> = 0>
outcome try_launch(void (*kernel)(Parameters...), const config& cfg, Arguments&&... arguments) {
  launch(kernel, cfg, arguments...);
  return outcome::refused;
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
