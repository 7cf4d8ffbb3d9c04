// KTEST_CHECK_TEXT: checks a string with the same expectations as generated code.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ktest/dsl/assertions.hpp>
#include <ktest/dsl/describe.hpp>
#include <ktest/dsl/show.hpp>

namespace ktest::detail::dsl {

template <class T>
using gives_string = decltype(std::declval<const T&>().str());

template <class T>
using can_drop = decltype(std::declval<const T&>().dropped());

template <class Text, class... Expectations>
void check_text(const char* site, std::size_t dropped, const Text& text, const Expectations&... each) {
  static_assert(
      sizeof...(Expectations) > 0 && ((is_text<Expectations> || std::is_same_v<Expectations, pattern>) && ...),
      "after its text KTEST_CHECK_TEXT takes FileCheck directives, ktest::has, has_no or has_count");
  if constexpr (device::is_valid<gives_string, Text>) {
    if constexpr (device::is_valid<can_drop, Text>) dropped = text.dropped();
    check_text(site, dropped, text.str(), each...);
  } else {
    const auto describe = [&](core::description& to) { (add_expectation(to, each), ...); };
    core::check_text(site, text_of(text), dropped, &describe,
                     [](const void* call, core::description& to) { (*static_cast<decltype(&describe)>(call))(to); });
  }
}

}  // namespace ktest::detail::dsl

/// Host only. KTEST_CHECK_TEXT(text, expectations...) takes a string, or a stream for its str().
#define KTEST_CHECK_TEXT(...)       \
  ::ktest::detail::dsl::check_text( \
      KTEST_DETAIL_SITE("KTEST_CHECK_TEXT(" KTEST_DETAIL_FIRST_TEXT(__VA_ARGS__, ~) ", ...)"), 0, __VA_ARGS__)
#define KTEST_DETAIL_FIRST_TEXT(first, ...) #first
