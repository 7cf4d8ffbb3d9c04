// Turns one of the front end's functions into one of CUDA's. common/exports.hpp describes how.
#pragma once

#include <cstddef>
#include <exception>
#include <string>
#include <tuple>
#include <type_traits>

#include <ktest/sim/api/common/exports.hpp>
#include <ktest/sim/api/cudart/errors.hpp>
#include <ktest/sim/api/cudart/runtime_use.hpp>

namespace ktest::detail::sim::api::cudart::exports {

template <class Function>
struct exported;

template <class Result, class... Parameters>
struct exported<Result(call&, Parameters...)> {
  using result = std::conditional_t<std::is_void_v<Result>, cudaError_t, Result>;

  template <std::size_t Index>
  using parameter = std::tuple_element_t<Index, std::tuple<Parameters...>>;

  const char* name;
  default_stream null_stream;
  Result (*function)(call&, Parameters...);

  result operator()(Parameters... arguments) const {
    call now(name, null_stream);
    runtime_use::note(name);
    try {
      if constexpr (std::is_void_v<Result>) {
        function(now, arguments...);
        return cudaSuccess;
      } else {
        return function(now, arguments...);
      }
    } catch (const std::exception&) {
      [[maybe_unused]] const cudaError_t code = last_error = handle_exception(now);
      if constexpr (std::is_same_v<result, cudaError_t>) return code;
      return result{};
    }
  }
};

}  // namespace ktest::detail::sim::api::cudart::exports

// NOLINTBEGIN(bugprone-macro-parentheses, misc-definitions-in-headers): only one file includes these definitions
/// Under `--default-stream per-thread` a name ends in _ptsz or _ptds.
#define KTEST_DETAIL_CALL_PTSZ(name, count, function) \
  KTEST_DETAIL_TWINS(export_##name, #name, "_ptsz", KTEST_DETAIL_LIST_##count, function)
#define KTEST_DETAIL_CALL_PTDS(name, count, function) \
  KTEST_DETAIL_TWINS(export_##name, #name, "_ptds", KTEST_DETAIL_LIST_##count, function)

#define KTEST_DETAIL_UNSUPPORTED_PTSZ(name) \
  KTEST_DETAIL_TWINS(export_##name, #name, "_ptsz", KTEST_DETAIL_LIST_0, unsupported_call)
#define KTEST_DETAIL_UNSUPPORTED_PTDS(name) \
  KTEST_DETAIL_TWINS(export_##name, #name, "_ptds", KTEST_DETAIL_LIST_0, unsupported_call)
// NOLINTEND(bugprone-macro-parentheses, misc-definitions-in-headers)
