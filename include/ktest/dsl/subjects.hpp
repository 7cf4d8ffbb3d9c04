// The subjects of tests of generated code, other than a kernel itself.
#pragma once

#include <type_traits>

#include <ktest/core/code_kinds.hpp>
#include <ktest/core/doctest.hpp>
#include <ktest/dsl/show.hpp>
#include <ktest/launch/config.hpp>

namespace ktest {
namespace detail::dsl {

struct program_subject {
  core::subject_kind what;
  const void* kernel;
  doctest::String pattern{};
};

struct source_subject {
  core::subject_kind what;
  doctest::String path;
  doctest::String text{};
};

/// The kernel parameter for one of the function's parameters. A reference becomes a pointer to global memory.
template <class Parameter>
using passed = std::conditional_t<std::is_reference_v<Parameter>, std::remove_reference_t<Parameter>*, Parameter>;

template <class Parameter>
__device__ __forceinline__ Parameter&& received(passed<Parameter>& argument) {
  if constexpr (std::is_reference_v<Parameter>) {
    return static_cast<Parameter&&>(*argument);
  } else {
    return static_cast<Parameter&&>(argument);
  }
}

/// Never launched. Its arguments are unknown and it stores the result, so the compiler cannot remove the call.
template <auto Function, class Result, class... Parameters>
__global__ void kernel_around([[maybe_unused]] void* result, passed<Parameters>... arguments) {
  if constexpr (std::is_void_v<Result>) {
    Function(received<Parameters>(arguments)...);
  } else if constexpr (std::is_reference_v<Result>) {
    auto&& referred = Function(received<Parameters>(arguments)...);
    *static_cast<const volatile void**>(result) = &referred;
  } else {
    ::new (result) Result(Function(received<Parameters>(arguments)...));
  }
}

template <auto Function, class Result, class... Parameters>
const void* address_around(Result (*)(Parameters...)) {
  return launch::address_of(kernel_around<Function, Result, Parameters...>);
}

}  // namespace detail::dsl

/// Each kernel of the program whose qualified name matches; `*` stands for any text.
template <class Text>
detail::dsl::program_subject kernels(const Text& pattern) {
  return {detail::core::subject_kind::kernels, nullptr, detail::dsl::text_of(pattern)};
}

/// A __device__ function, through a small kernel around it: device_function<&clamp>().
template <auto Function>
detail::dsl::program_subject device_function() {
  static_assert(std::is_function_v<std::remove_pointer_t<decltype(Function)>>,
                "ktest::device_function takes the address of a free or static function; wrap a member in one");
  return {detail::core::subject_kind::function, detail::dsl::address_around<Function>(decltype(Function){})};
}

/// A source that is compiled when the test runs. The name's extension gives the language: .cu, .hip, .cl or .ptx.
template <class Text, class Name = char[1]>
detail::dsl::source_subject source(const Text& text, const Name& name = "") {
  return {detail::core::subject_kind::source, detail::dsl::text_of(name), detail::dsl::text_of(text)};
}

/// The same for a file. A relative path starts at the folder of the test's file.
template <class Text>
detail::dsl::source_subject file(const Text& path) {
  return {detail::core::subject_kind::file, detail::dsl::text_of(path)};
}

}  // namespace ktest
