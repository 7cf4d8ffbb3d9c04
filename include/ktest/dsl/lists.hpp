// The lists that a typed test runs over.
#pragma once

#include <cstddef>

namespace ktest {
namespace detail::dsl {

template <auto Value>
struct constant {
  static constexpr auto value = Value;
};

template <int Size>
struct static_size {
  static_assert(Size > 0, "a group has at least one thread: ktest::static_group_sizes takes sizes above 0");
  static constexpr int size = Size;
};

/// One member of each list of a product.
template <class... Parts>
struct combination {};

}  // namespace detail::dsl

template <class... Types>
struct types {
  using members = types;
};

/// Each is `P::value`.
template <auto... Values>
struct values : types<detail::dsl::constant<Values>...> {};

/// Each is `P::size`. A device test is launched at exactly that size, and compiled for no larger one.
template <int... Sizes>
struct static_group_sizes : types<detail::dsl::static_size<Sizes>...> {};

namespace detail::dsl {

template <class... Lists>
struct joined {
  using type = types<>;
};

template <class... Only>
struct joined<types<Only...>> {
  using type = types<Only...>;
};

template <class... First, class... Second, class... Rest>
struct joined<types<First...>, types<Second...>, Rest...> : joined<types<First..., Second...>, Rest...> {};

/// All combinations that begin with `Start`.
template <class Start, class... Lists>
struct combinations {
  using type = types<Start>;
};

template <class... Parts, class... Next, class... Rest>
struct combinations<combination<Parts...>, types<Next...>, Rest...>
    : joined<typename combinations<combination<Parts..., Next>, Rest...>::type...> {};

/// A placeholder for a test's parameter, used while the list is separated from the options, which may mention it.
struct any_parameter {
  static constexpr int value = 1;
  static constexpr int size = 1;
};

template <std::size_t Index, class Parameter>
struct part {
  static_assert(sizeof(Parameter) == 0, "ktest::at<I, P> needs a P from a ktest::product of more than I lists");
};

template <std::size_t Index, class First, class... Rest>
struct part<Index, combination<First, Rest...>> : part<Index - 1, combination<Rest...>> {};

template <class First, class... Rest>
struct part<0, combination<First, Rest...>> {
  using type = First;
};

template <std::size_t Index>
struct part<Index, any_parameter> {
  using type = any_parameter;
};

}  // namespace detail::dsl

/// Every combination of one member from each list; the last list varies fastest.
template <class... Lists>
struct product : detail::dsl::combinations<detail::dsl::combination<>, typename Lists::members...>::type {
  static_assert(sizeof...(Lists) > 0, "ktest::product needs at least one list");
};

/// What a product's `P` took from its list number `Index`, counted from 0.
template <std::size_t Index, class Parameter>
using at = typename detail::dsl::part<Index, Parameter>::type;

}  // namespace ktest
