// The macros that declare one test for each member of a list.
#pragma once

#include <cstddef>
#include <type_traits>

#include <ktest/dsl/lists.hpp>
#include <ktest/dsl/tests.hpp>

namespace ktest::detail::dsl {

/// The preprocessor would cut `types<int, float>, option` at the wrong comma. After `new (nowhere)` the compiler reads
/// the list as a type, and makes it a null pointer of that type among a function's arguments.
enum class no_place { nowhere };

/// Never called.
template <class List, class... Options>
List* list_among(List*, const Options&...);

template <class Parameter>
struct parameter_facts {
  static constexpr int sizes = 0;  // how many static group sizes it holds
  static constexpr int size = 0;
  static void name(doctest::String& list) { core::add_type_name(list, doctest::toString<Parameter>(), false); }
};

template <auto Value>
struct parameter_facts<constant<Value>> : parameter_facts<void> {
  static void name(doctest::String& list) { core::add_type_name(list, doctest::toString<constant<Value>>(), true); }
};

template <int Size>
struct parameter_facts<static_size<Size>> : parameter_facts<constant<Size>> {
  static constexpr int sizes = 1;
  static constexpr int size = static_size<Size>::size;
};

template <class... Parts>
struct parameter_facts<combination<Parts...>> {
  static constexpr int sizes = (0 + ... + parameter_facts<Parts>::sizes);
  static constexpr int size = (0 + ... + parameter_facts<Parts>::size);
  static_assert(sizes <= 1, "a test is launched at one size: a product takes one ktest::static_group_sizes at most");
  static void name(doctest::String& list) { (parameter_facts<Parts>::name(list), ...); }
};

template <class Test, class Parameter>
__global__ void typed_device_test() {
  Test::template ktest_body<Parameter>();
}

template <class Test, class Parameter, int Size>
__global__ void __launch_bounds__(Size) bounded_device_test() {
  Test::template ktest_body<Parameter>();
}

template <class Parameter, class List, class... Options>
void describe_instance(core::description& to, const List* /*null*/, const Options&... each) {
  if constexpr (parameter_facts<Parameter>::sizes != 0) {
    static_assert(!(std::is_base_of_v<names_group_sizes, Options> || ...),
                  "ktest::static_group_sizes gives this test its size: leave ktest::group_sizes out");
    add_launch_option(to, group_sizes(parameter_facts<Parameter>::size));
  }
  describe_launch(to, "", each...);
}

template <core::test_kind Kind, class Test, class Parameter>
void register_instance(core::test_entry entry, const char* name, const doctest::detail::TestSuite& suite) {
  using facts = parameter_facts<Parameter>;
  entry.describe = Test::template describe<Parameter>;
  if constexpr (Kind == core::test_kind::host) {
    entry.body = Test::template ktest_body<Parameter>;
  } else if constexpr (facts::sizes != 0) {
    entry.kernel = launch::address_of(bounded_device_test<Test, Parameter, facts::size>);
  } else {
    entry.kernel = launch::address_of(typed_device_test<Test, Parameter>);
  }
  doctest::String arguments;
  facts::name(arguments);
  core::register_test(entry, (name + (" <" + arguments + ">")).c_str(), suite);
}

template <core::test_kind Kind, class Test, class... Parameters>
bool register_instances(const types<Parameters...>* /*null*/, [[maybe_unused]] const core::test_entry& entry,
                        [[maybe_unused]] const char* name, [[maybe_unused]] const doctest::detail::TestSuite& suite) {
  static_assert(sizeof...(Parameters) > 0, "this typed test's list is empty, so it would check nothing");
  (register_instance<Kind, Test, Parameters>(entry, name, suite), ...);
  return true;
}

template <core::test_kind Kind, class Test, class... Rest>
bool register_instances(const void* /*null*/, const Rest&... /*rest*/) {
  static_assert(device::never<Test>,
                "after its parameter a typed test takes ktest::types, values, static_group_sizes or product");
  return false;
}

}  // namespace ktest::detail::dsl

inline void* operator new(std::size_t /*bytes*/, ktest::detail::dsl::no_place /*place*/) noexcept { return nullptr; }

#define KTEST_DETAIL_LIST_AND_OPTIONS(...) new (::ktest::detail::dsl::no_place::nowhere) __VA_ARGS__

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and specifiers
#define KTEST_DETAIL_TYPED_TEST(test, kind, specifiers, name, parameter, ...)                                     \
  template <class>                                                                                                \
  struct KTEST_DETAIL_TEMPLATE;                                                                                   \
  template <>                                                                                                     \
  struct test {                                                                                                   \
    template <class parameter>                                                                                    \
    static specifiers void ktest_body();                                                                          \
    template <class parameter>                                                                                    \
    static void describe(::ktest::detail::core::description& ktest_test) {                                        \
      ::ktest::detail::dsl::describe_instance<parameter>(ktest_test, KTEST_DETAIL_LIST_AND_OPTIONS(__VA_ARGS__)); \
    }                                                                                                             \
  };                                                                                                              \
  [[maybe_unused]] static const bool DOCTEST_ANONYMOUS(ktest_registered_) = [] {                                  \
    using parameter [[maybe_unused]] = ::ktest::detail::dsl::any_parameter;                                       \
    return ::ktest::detail::dsl::register_instances<::ktest::detail::core::test_kind::kind, test>(                \
        decltype(::ktest::detail::dsl::list_among(KTEST_DETAIL_LIST_AND_OPTIONS(__VA_ARGS__))){},                 \
        ::ktest::detail::core::test_entry{                                                                        \
            ::ktest::detail::core::test_kind::kind,                                                               \
            {__FILE__, __LINE__},                                                                                 \
            &::ktest::detail::dsl::this_file,                                                                     \
            decltype(::ktest::detail::dsl::holds_decorator(KTEST_DETAIL_LIST_AND_OPTIONS(__VA_ARGS__)))::value,   \
            nullptr,                                                                                              \
            nullptr,                                                                                              \
            nullptr,                                                                                              \
            {__BASE_FILE__, KTEST_DETAIL_ARCHITECTURES}},                                                         \
        name, doctest_detail_test_suite_ns::getCurrentTestSuite());                                               \
  }();                                                                                                            \
  template <class parameter>                                                                                      \
  specifiers void test::ktest_body()
// NOLINTEND(bugprone-macro-parentheses)

/// KTEST_DEVICE_TEMPLATE(name, P, list, options...) { body }: a KTEST_DEVICE named `name <P>` for each P of the list.
#define KTEST_DEVICE_TEMPLATE(name, parameter, ...)                                                                   \
  KTEST_DETAIL_TYPED_TEST(KTEST_DETAIL_TEST(#name #__VA_ARGS__), device, __device__ __forceinline__, name, parameter, \
                          __VA_ARGS__)

/// KTEST_HOST_TEMPLATE(name, P, list, options...) { body }: the same for KTEST_HOST.
#define KTEST_HOST_TEMPLATE(name, parameter, ...) \
  KTEST_DETAIL_TYPED_TEST(KTEST_DETAIL_TEST(#name #__VA_ARGS__), host, inline, name, parameter, __VA_ARGS__)
