// How one of the front ends' functions is exported under the name of one of the driver's, much as the runtime's are.
//
// The driver's names are weak, since some programs define them themselves, to load the driver on demand.
#pragma once

#include <cstddef>
#include <exception>
#include <string>
#include <tuple>
#include <type_traits>

#include <ktest/sim/api/cuda_driver/contexts.hpp>
#include <ktest/sim/api/cudart/exports/define.hpp>

namespace ktest::detail::sim::api::cuda_driver {

template <class Function>
struct exported;

/// `Result` is void, or one of the runtime's errors.
template <class Result, class... Parameters>
struct exported<Result(call&, Parameters...)> {
  template <std::size_t Index>
  using parameter = std::tuple_element_t<Index, std::tuple<Parameters...>>;

  const char* name;
  default_stream null_stream;
  needs state;
  Result (*function)(call&, Parameters...);

  CUresult operator()(Parameters... arguments) const {
    call now(name, null_stream);
    try {
      require_state(now, state);
      if constexpr (std::is_void_v<Result>) {
        function(now, arguments...);
        return CUDA_SUCCESS;
      } else {
        return to_driver(function(now, arguments...));
      }
    } catch (const std::exception&) {
      return to_driver(cudart::handle_exception(now));
    }
  }
};

inline void unsupported_call(call& now) { throw unsupported_feature(std::string("the driver call ") + now.name()); }

}  // namespace ktest::detail::sim::api::cuda_driver

// NOLINTBEGIN(bugprone-macro-parentheses, misc-definitions-in-headers): only one file includes these definitions
#define KTEST_DETAIL_DEFINE_DRIVER(own_name, label, name, null_stream, state, list, function)                       \
  CUresult own_name(list(KTEST_DETAIL_PARAMETER, function)) __asm__("__ktest_" label);                              \
  CUresult own_name(list(KTEST_DETAIL_PARAMETER, function)) {                                                       \
    return exported<decltype(function)>{name, null_stream, state, function}(list(KTEST_DETAIL_ARGUMENT, function)); \
  }                                                                                                                 \
  extern decltype(own_name) own_name##_alias __asm__(label)                                                         \
      __attribute__((weak, alias("__ktest_" label), visibility("default")));

/// The twin that is called under the per-thread default stream.
#define KTEST_DETAIL_TWIN_none(own_name, ...) inline constexpr auto& own_name##_twin = own_name;
#define KTEST_DETAIL_TWIN_ptds(own_name, label, name, ...) \
  KTEST_DETAIL_DEFINE_DRIVER(own_name##_twin, label "_ptds", name, default_stream::per_thread, __VA_ARGS__)
#define KTEST_DETAIL_TWIN_ptsz(own_name, label, name, ...) \
  KTEST_DETAIL_DEFINE_DRIVER(own_name##_twin, label "_ptsz", name, default_stream::per_thread, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses, misc-definitions-in-headers)
