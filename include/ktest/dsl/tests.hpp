// The macros that declare tests that run.
#pragma once

#include <ktest/backend/table.hpp>
#include <ktest/core/doctest.hpp>
#include <ktest/core/harness.hpp>
#include <ktest/device/log.hpp>
#include <ktest/dsl/describe.hpp>
#include <ktest/dsl/show.hpp>
#include <ktest/launch/config.hpp>

namespace ktest::detail::dsl {

/// Its address identifies this translation unit.
static const bool this_file =
    core::register_file(backend::table, static_cast<const void*>(&device::bound_log), DOCTEST_VERSION_STR);

namespace {
/// Keeps a test within its file. An unnamed namespace around each would clash with the user's own in nvcc's stubs.
template <unsigned long long>
struct file_local;
}  // namespace

/// Gives a test the same name in the host pass and the device pass, unlike __COUNTER__, even if two share a line.
__host__ __device__ constexpr unsigned long long identify(const char* text, unsigned long long line) {
  unsigned long long hash = line;
  for (; *text != '\0'; ++text) hash = (hash ^ static_cast<unsigned char>(*text)) * 0x100000001b3;
  return hash;
}

template <class Test>
__global__ void device_test() {
  Test::ktest_body();
}

}  // namespace ktest::detail::dsl

#define KTEST_DETAIL_NAME(name, ...) name

// nvcc lists the file's architectures. Under another compiler the macro stays a word, which reads as an empty list.
#define KTEST_DETAIL_ARCHITECTURES KTEST_DETAIL_EXPANDED_TEXT(__CUDA_ARCH_LIST__)

#define KTEST_DETAIL_REGISTER(kind, describe, body, kernel, ...)                                                  \
  [[maybe_unused]] static const bool DOCTEST_ANONYMOUS(ktest_registered_) = ::ktest::detail::core::register_test( \
      {kind,                                                                                                      \
       {__FILE__, __LINE__},                                                                                      \
       &::ktest::detail::dsl::this_file,                                                                          \
       decltype(::ktest::detail::dsl::holds_decorator(__VA_ARGS__))::value,                                       \
       [](::ktest::detail::core::description& ktest_test) {                                                       \
         ::ktest::detail::dsl::describe(ktest_test, __VA_ARGS__);                                                 \
       },                                                                                                         \
       body,                                                                                                      \
       kernel,                                                                                                    \
       {__BASE_FILE__, KTEST_DETAIL_ARCHITECTURES}},                                                              \
      KTEST_DETAIL_NAME(__VA_ARGS__, ~), doctest_detail_test_suite_ns::getCurrentTestSuite())

// With one name for all, a test in a namespace that is in use would make the next one ambiguous.
#define KTEST_DETAIL_TEMPLATE DOCTEST_CAT(ktest_test_at_line_, __LINE__)
#define KTEST_DETAIL_TEST(text) \
  KTEST_DETAIL_TEMPLATE<::ktest::detail::dsl::file_local<::ktest::detail::dsl::identify(__FILE__ text, __LINE__)>>

// nvcc cannot compile an extended lambda in a function whose name a local variable has too, hence the prefix.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and specifiers
#define KTEST_DETAIL_WITH_BODY(test, specifiers, registration) \
  template <class>                                             \
  struct KTEST_DETAIL_TEMPLATE;                                \
  template <>                                                  \
  struct test {                                                \
    static specifiers void ktest_body();                       \
  };                                                           \
  registration;                                                \
  specifiers void test::ktest_body()

#define KTEST_DETAIL_DEVICE_TEST(test, ...)                                                               \
  KTEST_DETAIL_WITH_BODY(                                                                                 \
      test, __device__ __forceinline__,                                                                   \
      KTEST_DETAIL_REGISTER(::ktest::detail::core::test_kind::device, describe_launch, nullptr,           \
                            ::ktest::detail::launch::address_of(::ktest::detail::dsl::device_test<test>), \
                            __VA_ARGS__))

#define KTEST_DETAIL_HOST_TEST(test, ...)                                                               \
  KTEST_DETAIL_WITH_BODY(test, inline,                                                                  \
                         KTEST_DETAIL_REGISTER(::ktest::detail::core::test_kind::host, describe_launch, \
                                               test::ktest_body, nullptr, __VA_ARGS__))
// NOLINTEND(bugprone-macro-parentheses)

// As doctest defines it, but the runner also learns of a subcase that the filters leave out.
#undef DOCTEST_SUBCASE
#define DOCTEST_SUBCASE(name) KTEST_DETAIL_SUBCASE(DOCTEST_ANONYMOUS(ktest_subcase_), name)
#define KTEST_DETAIL_SUBCASE(subcase, name) \
  if (const doctest::detail::Subcase subcase(name, __FILE__, __LINE__); ::ktest::detail::core::note_subcase(subcase))

/// KTEST_DEVICE(name, options...) { body }: every thread runs the body, once for each configuration.
#define KTEST_DEVICE(...) KTEST_DETAIL_DEVICE_TEST(KTEST_DETAIL_TEST(#__VA_ARGS__), __VA_ARGS__)

/// KTEST_HOST(name, options...) { body }: host code that needs a device.
#define KTEST_HOST(...) KTEST_DETAIL_HOST_TEST(KTEST_DETAIL_TEST(#__VA_ARGS__), __VA_ARGS__)
