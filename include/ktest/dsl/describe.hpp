// The arguments of a test's macro become its description.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ktest/core/doctest.hpp>
#include <ktest/core/harness.hpp>
#include <ktest/dsl/expectations.hpp>
#include <ktest/dsl/options.hpp>
#include <ktest/launch/config.hpp>

namespace ktest::detail::dsl {

template <class T>
using decorates = decltype(std::declval<const T&>().fill(std::declval<doctest::detail::TestCase&>()));
template <class T>
using lists_options = decltype(T::items);

/// Never called: its type says whether a macro's arguments hold one of doctest's decorators.
template <class... Arguments>
std::bool_constant<(device::is_valid<decorates, Arguments> || ...)> holds_decorator(const Arguments&...);

template <class T>
void add_launch_option(core::description& to, const T& argument) {
  if constexpr (device::is_valid<decorates, T>) {
    argument.fill(core::decorated_case(to));
  } else if constexpr (device::is_valid<lists_options, T>) {
    for (const core::option& item : argument.items) core::add_option(to, item);
  } else {
    static_assert(device::never<T>,
                  "after its name a test takes options, such as ktest::group_sizes(32) or "
                  "ktest::needs(ktest::sm(80)), and doctest's decorators");
  }
}

template <class T>
void add_expectation(core::description& to, const T& argument) {
  if constexpr (std::is_same_v<T, pattern>) {
    core::add_pattern(to, argument.text, argument.present);
  } else if constexpr (std::is_same_v<T, pattern_count>) {
    core::add_pattern_count(to, argument.text, argument.count);
  } else if constexpr (std::is_same_v<T, architectures>) {
    core::add_architectures(to, argument.names);
  } else if constexpr (std::is_same_v<T, time_limit> || device::is_valid<decorates, T>) {
    add_launch_option(to, argument);
  } else if constexpr (std::is_convertible_v<const T&, const char*> || device::is_valid<holds_characters, T>) {
    core::add_directives(to, text_of(argument));
  } else {
    static_assert(device::never<T>,
                  "after its subject a test of generated code takes FileCheck directives, "
                  "ktest::has, has_no, has_count, arch or timeout, and doctest's decorators");
  }
}

template <class... Parameters>
void add_subject(core::description& to, void (*kernel)(Parameters...)) {
  core::add_kernel(to, launch::address_of(kernel));
}

inline void add_subject(core::description& to, const kernel_pattern& subject) {
  core::add_kernels(to, subject.pattern);
}

// The name comes along because C++17 lets a variadic macro be neither empty nor split without it.
template <class... Options>
void describe_launch([[maybe_unused]] core::description& to, const char* /*name*/, const Options&... each) {
  (add_launch_option(to, each), ...);
}

template <class Subject, class... Expectations>
void describe_code(core::description& to, const char* /*name*/, const Subject& subject, const Expectations&... each) {
  static_assert(sizeof...(Expectations) > 0, "a test of generated code needs at least one expectation");
  add_subject(to, subject);
  (add_expectation(to, each), ...);
}

}  // namespace ktest::detail::dsl
