// The arguments of a test's macro become its description.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ktest/core/doctest.hpp>
#include <ktest/core/harness.hpp>
#include <ktest/dsl/expectations.hpp>
#include <ktest/dsl/options.hpp>

namespace ktest::detail::dsl {

template <class T>
using decorates = decltype(std::declval<const T&>().fill(std::declval<doctest::detail::TestCase&>()));
/// Never called: its type says whether a macro's arguments hold one of doctest's decorators.
template <class... Arguments>
std::bool_constant<(device::is_valid<decorates, Arguments> || ...)> holds_decorator(const Arguments&...);

template <class T>
void add_launch_option(core::description& to, const T& argument) {
  if constexpr (device::is_valid<decorates, T>) {
    argument.fill(core::decorated_case(to));
  } else if constexpr (is_option<T>) {
    for (const core::option& item : argument.items) core::add_option(to, item);
  } else if constexpr (!explain_wrong_option<T>()) {
    static_assert(device::never<T>,
                  "after its name a test takes options, such as ktest::group_sizes(32) or "
                  "ktest::needs(ktest::sm(80)), and doctest's decorators");
  }
}

template <class T>
void add_expectation(core::description& to, const T& argument) {
  if constexpr (std::is_base_of_v<expectation, T>) {
    core::add_expectation(to, argument.what, argument.text, argument.count, argument.fraction, argument.bytes);
  } else if constexpr (std::is_same_v<T, time_limit> || device::is_valid<decorates, T>) {
    add_launch_option(to, argument);
  } else if constexpr (is_text<T>) {
    core::add_expectation(to, expectation_kind::directives, text_of(argument), 0, 0, 0);
  } else {
    static_assert(
        device::never<T>,
        "after its subject a test of generated code takes FileCheck directives, "
        "ktest::has, has_no, has_count, snapshot, arch, flags, timeout or a budget, and doctest's decorators");
  }
}

// The name comes along because C++17 lets a variadic macro be neither empty nor split without it.
template <class... Options>
void describe_launch([[maybe_unused]] core::description& to, const char* /*name*/, const Options&... each) {
  (add_launch_option(to, each), ...);
}

}  // namespace ktest::detail::dsl
