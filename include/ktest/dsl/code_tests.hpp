// The macros that declare tests of generated code.
#pragma once

#include <type_traits>

#include <ktest/core/harness.hpp>
#include <ktest/dsl/describe.hpp>
#include <ktest/dsl/subjects.hpp>
#include <ktest/dsl/tests.hpp>

namespace ktest::detail::dsl {

template <class... Parameters>
void add_subject(core::description& to, core::view looked_at, void (*kernel)(Parameters...)) {
  core::set_subject(to, looked_at, core::subject_kind::kernel, launch::address_of(kernel), {}, {});
}

inline void add_subject(core::description& to, core::view looked_at, const program_subject& subject) {
  core::set_subject(to, looked_at, subject.what, subject.kernel, subject.pattern, {});
}

inline void add_subject(core::description& to, core::view looked_at, const source_subject& subject) {
  core::set_subject(to, looked_at, subject.what, nullptr, subject.path, subject.text);
}

template <core::view View, class Subject, class... Expectations>
void describe_code(core::description& to, const char* /*name*/, const Subject& subject, const Expectations&... each) {
  static_assert(View < core::view::ir || std::is_same_v<Subject, source_subject>,
                "a program holds neither IR nor its compiler's messages: give ktest::source or ktest::file");
  static_assert(sizeof...(Expectations) > 0 || View != core::view::errors,
                "KTEST_EXPECT_COMPILE_ERROR needs a pattern, such as ktest::has(\"text\"), or any error would do");
  static_assert(sizeof...(Expectations) > 0 || View >= core::view::messages,
                "a test of generated code needs at least one expectation");
  add_subject(to, View, subject);
  (add_expectation(to, each), ...);
}

template <class Text, class... Options>
void describe_suite(core::description& to, const char* /*name*/, const Text& folder, const Options&... each) {
  core::set_subject(to, core::view::messages, core::subject_kind::folder, nullptr, text_of(folder), {});
  (add_expectation(to, each), ...);
}

/// Never called. Its return type gives the kind of test that these arguments describe.
template <class Subject, class... Expectations>
std::integral_constant<core::test_kind,
                       std::is_same_v<Subject, source_subject> ? core::test_kind::source : core::test_kind::own_code>
kind_of(const char* name, const Subject&, const Expectations&...);

}  // namespace ktest::detail::dsl

#define KTEST_DETAIL_EXPECT(looked_at, ...)                                          \
  KTEST_DETAIL_REGISTER(decltype(::ktest::detail::dsl::kind_of(__VA_ARGS__))::value, \
                        describe_code<::ktest::detail::core::view::looked_at>, nullptr, nullptr, __VA_ARGS__)

// Each is written MACRO(name, subject, expectations...); and must hold for every architecture.

#define KTEST_EXPECT_PTX(...) KTEST_DETAIL_EXPECT(ptx, __VA_ARGS__)
#define KTEST_EXPECT_SASS(...) KTEST_DETAIL_EXPECT(sass, __VA_ARGS__)
#define KTEST_EXPECT_AMDGCN(...) KTEST_DETAIL_EXPECT(amdgcn, __VA_ARGS__)
#define KTEST_EXPECT_RESOURCES(...) KTEST_DETAIL_EXPECT(resources, __VA_ARGS__)
#define KTEST_EXPECT_IR(...) KTEST_DETAIL_EXPECT(ir, __VA_ARGS__)
#define KTEST_EXPECT_COMPILES(...) KTEST_DETAIL_EXPECT(messages, __VA_ARGS__)
#define KTEST_EXPECT_COMPILE_ERROR(...) KTEST_DETAIL_EXPECT(errors, __VA_ARGS__)

/// KTEST_COMPILE_SUITE(name, "folder", options...); makes a test of each source below the folder. Its comments say what
/// to check.
#define KTEST_COMPILE_SUITE(...) \
  KTEST_DETAIL_REGISTER(::ktest::detail::core::test_kind::suite, describe_suite, nullptr, nullptr, __VA_ARGS__)
