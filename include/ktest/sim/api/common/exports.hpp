// How one of a front end's functions is exported under the name of one of the runtime's.
//
// An assembler label gives the name, so that neither the vendor's declarations nor its renaming macros interfere. The
// function's first parameter is the call; the rest are the runtime's, of which it may leave out the last. If it returns
// nothing, the export returns an error code. Each front end names its `exported_call` as `exported`.
#pragma once

#include <cstddef>
#include <exception>
#include <string>
#include <tuple>
#include <type_traits>

#include <ktest/sim/api/common/basics.hpp>

namespace ktest::detail::sim::api::common {

/// `Rules` has the runtime's `error_code`, whose zero is success, and keeps its last error.
template <class Rules, class Function>
struct exported_call;

template <class Rules, class Result, class... Parameters>
struct exported_call<Rules, Result(call&, Parameters...)> {
  using result = std::conditional_t<std::is_void_v<Result>, typename Rules::error_code, Result>;

  template <std::size_t Index>
  using parameter = std::tuple_element_t<Index, std::tuple<Parameters...>>;

  const char* name;
  default_stream null_stream;
  Result (*function)(call&, Parameters...);

  result operator()(Parameters... arguments) const {
    call now(name, null_stream);
    Rules::begin(name);
    try {
      if constexpr (std::is_void_v<Result>) {
        function(now, arguments...);
        Rules::succeed();
      } else {
        return function(now, arguments...);
      }
    } catch (const std::exception&) {
      [[maybe_unused]] const auto code = Rules::fail(now);
      if constexpr (std::is_same_v<result, typename Rules::error_code>) return code;
    }
    return result{};
  }
};

inline void unsupported_call(call& now) { throw unsupported_feature(std::string("the runtime call ") + now.name()); }

}  // namespace ktest::detail::sim::api::common

#define KTEST_DETAIL_PARAMETER(function, index) exported<decltype(function)>::parameter<index> argument_##index
#define KTEST_DETAIL_ARGUMENT(function, index) argument_##index

#define KTEST_DETAIL_LIST_0(item, f)
#define KTEST_DETAIL_LIST_1(item, f) item(f, 0)
#define KTEST_DETAIL_LIST_2(item, f) KTEST_DETAIL_LIST_1(item, f), item(f, 1)
#define KTEST_DETAIL_LIST_3(item, f) KTEST_DETAIL_LIST_2(item, f), item(f, 2)
#define KTEST_DETAIL_LIST_4(item, f) KTEST_DETAIL_LIST_3(item, f), item(f, 3)
#define KTEST_DETAIL_LIST_5(item, f) KTEST_DETAIL_LIST_4(item, f), item(f, 4)
#define KTEST_DETAIL_LIST_6(item, f) KTEST_DETAIL_LIST_5(item, f), item(f, 5)
#define KTEST_DETAIL_LIST_7(item, f) KTEST_DETAIL_LIST_6(item, f), item(f, 6)
#define KTEST_DETAIL_LIST_8(item, f) KTEST_DETAIL_LIST_7(item, f), item(f, 7)
#define KTEST_DETAIL_LIST_9(item, f) KTEST_DETAIL_LIST_8(item, f), item(f, 8)
#define KTEST_DETAIL_LIST_10(item, f) KTEST_DETAIL_LIST_9(item, f), item(f, 9)
#define KTEST_DETAIL_LIST_11(item, f) KTEST_DETAIL_LIST_10(item, f), item(f, 10)
#define KTEST_DETAIL_LIST_12(item, f) KTEST_DETAIL_LIST_11(item, f), item(f, 11)

// NOLINTBEGIN(bugprone-macro-parentheses, misc-definitions-in-headers): only one file includes these definitions
#define KTEST_DETAIL_DEFINE(own_name, label, name, null_stream, list, function)                              \
  __attribute__((visibility("default"))) exported<decltype(function)>::result own_name(                      \
      list(KTEST_DETAIL_PARAMETER, function)) __asm__(label);                                                \
  exported<decltype(function)>::result own_name(list(KTEST_DETAIL_PARAMETER, function)) {                    \
    return exported<decltype(function)>{name, null_stream, function}(list(KTEST_DETAIL_ARGUMENT, function)); \
  }

/// A name is only ever pasted or quoted, and never passed on: the vendor's headers define many of them as macros.
#define KTEST_DETAIL_CALL(name, count, function) \
  KTEST_DETAIL_DEFINE(export_##name, #name, #name, default_stream::legacy, KTEST_DETAIL_LIST_##count, function)

/// With the twin that a program calls if it has a default stream for each thread.
#define KTEST_DETAIL_TWINS(own_name, name, suffix, list, function)                  \
  KTEST_DETAIL_DEFINE(own_name, name, name, default_stream::legacy, list, function) \
  KTEST_DETAIL_DEFINE(own_name##_twin, name suffix, name, default_stream::per_thread, list, function)

#define KTEST_DETAIL_UNSUPPORTED(name) \
  KTEST_DETAIL_DEFINE(export_##name, #name, #name, default_stream::legacy, KTEST_DETAIL_LIST_0, unsupported_call)
// NOLINTEND(bugprone-macro-parentheses, misc-definitions-in-headers)
