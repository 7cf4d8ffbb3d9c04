// Values of the host as text.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ktest/core/doctest.hpp>
#include <ktest/core/harness.hpp>
#include <ktest/device/capture.hpp>
#include <ktest/device/comparison.hpp>

namespace ktest::detail::dsl {

template <class T>
using holds_characters =
    std::enable_if_t<std::is_same_v<typename T::traits_type::char_type, char>, decltype(std::declval<T&>().data())>;
// No std::void_t in these aliases: nvcc rewrites it as plain void for the host's compiler.
template <class T>
using holds_elements = decltype(static_cast<const typename T::value_type&>(*std::declval<const T&>().begin()));
template <class T>
using holds_comparable_elements =  // in host memory, where they have addresses
    decltype(std::declval<holds_elements<T>>() == *__builtin_addressof(*std::declval<const T&>().begin()));
template <class T>
using has_enumerator_names = decltype(enumerator_name(std::declval<T>()));

namespace tuples {
using std::get;
template <class T>
using has_members = std::enable_if_t<(std::tuple_size<T>::value > 0),
                                     decltype(get<std::tuple_size<T>::value - 1>(std::declval<const T&>()))>;
}  // namespace tuples

/// A pair, a tuple, or another type with std::tuple_size and a free get<I>.
template <class T>
inline constexpr bool is_tuple = device::is_valid<tuples::has_members, T>;

template <class T>
inline constexpr bool is_text = std::is_convertible_v<const T&, const char*> || device::is_valid<holds_characters, T>;

using core::text_of;

/// Just as it would be shown had a kernel recorded it.
template <class T>
doctest::String show_captured(const T& operand) {
  core::value captured{};
  device::capture(operand, captured);
  return core::value_text(captured);
}

/// The text of a loop's value must be the same in every run, since --param selects by it. So it has "{?}" where that
/// of an operand has an address or raw bytes.
enum class purpose { operand, loop_value };

template <class T, purpose For = purpose::operand>
doctest::String show(const T& operand);

template <purpose For, class Container>
doctest::String show_elements(const Container& elements) {
  constexpr std::size_t most = 16;
  doctest::String text = "{";
  std::size_t count = 0;
  for (auto element = elements.begin(); element != elements.end(); ++element, ++count) {
    if (count > 0 && count < most) text += ", ";
    if (count < most) text += show<typename Container::value_type, For>(*element);
  }
  if (count > most) text += ", and " + show(count - most) + " more";
  return text + "}";
}

template <purpose For, class Tuple, std::size_t... Index>
doctest::String show_tuple([[maybe_unused]] const Tuple& members, std::index_sequence<Index...>) {
  using std::get;
  doctest::String text = "(";
  ((text += (Index > 0 ? ", " : "") + show<std::decay_t<std::tuple_element_t<Index, Tuple>>, For>(get<Index>(members))),
   ...);
  return text + ")";
}

template <class T, purpose For>
doctest::String show([[maybe_unused]] const T& operand) {
  if constexpr (std::is_same_v<T, device::no_operand>) {
    return {};
  } else if constexpr (For == purpose::loop_value && std::is_same_v<T, const char*>) {
    return operand != nullptr ? core::quoted_text(operand, __builtin_strlen(operand)) : "nullptr";
  } else if constexpr (For == purpose::loop_value && std::is_pointer_v<T>) {
    return operand != nullptr ? "{?}" : "nullptr";
  } else if constexpr (device::is_valid<has_enumerator_names, T>) {
    return enumerator_name(operand);
  } else if constexpr (device::kind_of<T>() != core::value_kind::bytes) {
    return show_captured(operand);
  } else if constexpr (device::is_valid<holds_characters, T>) {
    return core::quoted_text(operand.data(), operand.size());
  } else if constexpr (device::is_valid<holds_elements, T>) {
    return show_elements<For>(operand);
  } else {
    doctest::String text = doctest::toString(operand);
    if (text != "{?}") return text;
    if constexpr (is_tuple<T>) {
      return show_tuple<For>(operand, std::make_index_sequence<std::tuple_size<T>::value>{});
    } else if constexpr (device::converts_to_float<T>) {
      return show_captured(static_cast<float>(operand));
    } else {
      return For == purpose::operand && std::is_trivially_copyable_v<T> ? show_captured(operand) : text;
    }
  }
}

/// The first difference between two containers, which may lie beyond the elements that are shown. Empty for anything
/// else.
template <class Left, class Right>
doctest::String show_difference(const Left& left, const Right& right) {
  if constexpr (std::is_same_v<Left, Right> && device::is_valid<holds_comparable_elements, Left> &&
                !device::is_valid<holds_characters, Left>) {
    using element = typename Left::value_type;
    std::size_t index = 0;
    for (auto ours = left.begin(), theirs = right.begin(); ours != left.end() && theirs != right.end();
         ++ours, ++theirs, ++index) {
      if (*ours == *theirs) continue;
      return "\nthey differ first at [" + show(index) + "]: " + show<element>(*ours) + " against " +
             show<element>(*theirs);
    }
  }
  return {};
}

/// A `const char*` may be a device pointer or lack its NUL, so it is read only where it was compared with a string.
template <class Other, class T>
doctest::String show_beside(const T& side) {
  if constexpr (std::is_same_v<T, const char*> && device::is_valid<holds_characters, std::decay_t<Other>>) {
    return core::quoted_text(side, __builtin_strlen(side));
  } else {
    return show(device::as_compared<Other>(side));
  }
}

}  // namespace ktest::detail::dsl

#define KTEST_DETAIL_TEXT(...) #__VA_ARGS__
#define KTEST_DETAIL_EXPANDED_TEXT(...) KTEST_DETAIL_TEXT(__VA_ARGS__)
