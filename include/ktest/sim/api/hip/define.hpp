// Turns one of the front end's functions into one of HIP's. common/exports.hpp describes how.
#pragma once

#include <cstddef>
#include <exception>
#include <tuple>
#include <type_traits>

#include <ktest/sim/api/common/exports.hpp>
#include <ktest/sim/api/hip/errors.hpp>

namespace ktest::detail::sim::api::hip {

template <class Function>
struct exported;

template <class Result, class... Parameters>
struct exported<Result(call&, Parameters...)> {
  using result = std::conditional_t<std::is_void_v<Result>, hipError_t, Result>;

  template <std::size_t Index>
  using parameter = std::tuple_element_t<Index, std::tuple<Parameters...>>;

  const char* name;
  default_stream null_stream;
  Result (*function)(call&, Parameters...);

  result operator()(Parameters... arguments) const {
    call now(name, null_stream);
    try {
      if constexpr (!std::is_void_v<Result>) {
        return function(now, arguments...);
      } else {
        function(now, arguments...);
        note_success();
      }
    } catch (const std::exception&) {
      last_error = handle_exception(now);
      if constexpr (std::is_same_v<result, hipError_t>) return last_error;
    }
    return result{};
  }
};

}  // namespace ktest::detail::sim::api::hip

/// Under -fgpu-default-stream=per-thread a name ends in _spt.
#define KTEST_DETAIL_CALL_SPT(name, count, function) \
  KTEST_DETAIL_TWINS(export_##name, #name, "_spt", KTEST_DETAIL_LIST_##count, function)
