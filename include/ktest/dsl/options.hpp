// The options of tests and sweeps. Each is a short list of core::option; the runner says what they mean together.
#pragma once

#include <cstddef>
#include <type_traits>

#include <ktest/core/option.hpp>
#include <ktest/device/portability.hpp>
#include <ktest/device/vector_types.hpp>
#include <ktest/launch/config.hpp>

namespace ktest {
namespace detail::dsl {

using option_kind = core::option::kind;
using requirement_kind = core::requirement::kind;

template <std::size_t Count>
struct options {
  static constexpr std::size_t count = Count;
  core::option items[Count];
};

/// A type of its own, since tests of generated code take this option and no other.
struct time_limit : options<1> {};

struct names_group_sizes {};

template <std::size_t Count>
struct group_options : options<Count>, names_group_sizes {};

template <class T>
using lists_options = decltype(T::items);

template <class T>
inline constexpr bool is_option = device::is_valid<lists_options, T>;

/// For a T that is not an option: fails with advice if it is a common mistake, and returns whether it did.
template <class T>
constexpr bool explain_wrong_option() {
  constexpr bool is_family = std::is_same_v<T, core::group_family>;
  constexpr bool is_size = std::is_integral_v<T> || std::is_same_v<T, dim3>;
  constexpr bool is_requirement = std::is_same_v<T, core::requirement>;
  static_assert(!is_family,
                "a family of sizes is not an option by itself: write ktest::group_sizes(ktest::whole_warps)");
  static_assert(!is_size, "a size is not an option by itself: write ktest::group_sizes(32) or ktest::grid(32)");
  static_assert(!is_requirement, "a requirement is not an option by itself: write ktest::needs(ktest::sm(80))");
  static_assert(!std::is_function_v<T>, "an option is a call, with its parentheses: write ktest::cooperative()");
  return is_family || is_size || is_requirement || std::is_function_v<T>;
}

/// The value as a T. A default one if it does not convert, so that the caller's static_assert is the only error.
template <class T, class Given>
constexpr T if_valid([[maybe_unused]] Given value) {
  if constexpr (std::is_convertible_v<Given, T>) {
    return value;
  } else {
    return {};
  }
}

template <class Size>
constexpr core::extent extent_of(Size size) {
  if constexpr (std::is_integral_v<Size> || std::is_enum_v<Size>) {
    return {static_cast<long long>(size), 1, 1};
  } else {
    static_assert(std::is_convertible_v<Size, dim3>,
                  "a size is an integer or a dim3: write ktest::group_sizes(32, dim3(8, 8))");
    return launch::to_extent(if_valid<dim3>(size));
  }
}

template <class Requirement>
constexpr core::option needs_option(Requirement needed) {
  static_assert(std::is_convertible_v<Requirement, core::requirement>,
                "ktest::needs takes requirements: write ktest::needs(ktest::sm(80), ktest::warp(32))");
  return {option_kind::needs, {}, {}, if_valid<core::requirement>(needed)};
}

template <class Size>
constexpr core::option group_option(Size size) {
  if constexpr (std::is_same_v<Size, core::group_family>) {
    return {option_kind::family, {}, size};
  } else {
    return {option_kind::group, extent_of(size)};
  }
}

namespace {
/// Compiled for the same architectures as the rest of its file.
template <int>
__global__ void witness() {}
}  // namespace
}  // namespace detail::dsl

inline constexpr auto pow2 = detail::core::group_family::pow2;
inline constexpr auto whole_warps = detail::core::group_family::whole_warps;
inline constexpr auto shapes_2d = detail::core::group_family::shapes_2d;
inline constexpr auto shapes_3d = detail::core::group_family::shapes_3d;

/// These sizes, dim3 shapes and families, instead of the default ones.
template <class First, class... Rest>
constexpr detail::dsl::group_options<1 + sizeof...(Rest)> group_sizes(First first, Rest... rest) {
  return {{{detail::dsl::group_option(first), detail::dsl::group_option(rest)...}}, {}};
}

/// The number of groups in the grid: an integer or a dim3.
template <class Size>
constexpr detail::dsl::options<1> grid(Size groups) {
  return {{{detail::dsl::option_kind::grid, detail::dsl::extent_of(groups)}}};
}

/// Enough groups, at least one, for this many threads: an integer, or a dim3 that is covered axis by axis.
template <class Size>
constexpr detail::dsl::options<1> cover(Size threads) {
  using detail::dsl::option_kind;
  return {{{std::is_class_v<Size> ? option_kind::cover_axes : option_kind::cover, detail::dsl::extent_of(threads)}}};
}

/// Dynamic shared memory for each group.
template <class Size>
constexpr detail::dsl::options<1> shared_bytes(Size bytes) {
  return {{{detail::dsl::option_kind::shared_bytes, {static_cast<long long>(bytes)}}}};
}

/// Dynamic shared memory for `count` values of T a thread.
template <class T>
constexpr detail::dsl::options<1> shared_per_thread(int count = 1) {
  return {{{detail::dsl::option_kind::shared_per_thread, {static_cast<long long>(sizeof(T)) * count}}}};
}

/// A cooperative launch, in which the whole grid can synchronise.
constexpr detail::dsl::options<1> cooperative() { return {{{detail::dsl::option_kind::cooperative}}}; }

/// The kernel must trap or fail an assert() in every configuration. On the host, KTEST_REQUIRE_TRAP is more exact.
constexpr detail::dsl::options<1> expect_trap() { return {{{detail::dsl::option_kind::trap}}}; }

constexpr detail::dsl::time_limit timeout(double seconds) {
  return {{{{detail::dsl::option_kind::timeout, {}, {}, {}, seconds}}}};
}

// The next four need the simulator. On a GPU the test runs without them, and a note says so.

/// No access of a warp to shared memory may need more passes than its width demands.
constexpr detail::dsl::options<1> no_bank_conflicts() { return {{{detail::dsl::option_kind::no_bank_conflicts}}}; }

/// Each source line must use at least this fraction of the 32-byte sectors that it touches in global memory.
constexpr detail::dsl::options<1> min_coalescing(double fraction) {
  return {{{detail::dsl::option_kind::min_coalescing, {}, {}, {}, fraction}}};
}

/// No kernel may store a NaN or an infinity that its own arithmetic made.
constexpr detail::dsl::options<1> finite() { return {{{detail::dsl::option_kind::finite}}}; }

/// Only the first and the last `count` groups on each axis of a grid run.
constexpr detail::dsl::options<1> edge_groups(long long count) {
  return {{{detail::dsl::option_kind::edge_groups, {count}}}};
}

/// Skips the test where one of these is not met.
template <class First, class... Rest>
constexpr detail::dsl::options<1 + sizeof...(Rest)> needs(First first, Rest... rest) {
  return {{detail::dsl::needs_option(first), detail::dsl::needs_option(rest)...}};
}

inline constexpr detail::core::requirement nvidia{detail::dsl::requirement_kind::nvidia};
inline constexpr detail::core::requirement amd{detail::dsl::requirement_kind::amd};
inline constexpr detail::core::requirement textures{detail::dsl::requirement_kind::textures};
inline constexpr detail::core::requirement hardware{detail::dsl::requirement_kind::hardware};

constexpr detail::core::requirement warp(unsigned lanes) { return {detail::dsl::requirement_kind::warp, lanes}; }

constexpr detail::core::requirement memory(std::size_t bytes) { return {detail::dsl::requirement_kind::memory, bytes}; }

/// The device, and the code that was compiled for it, are at least this architecture: sm(80) for sm_80.
template <int Unused = 0>  // so that only a file which asks gets the witness
static detail::core::requirement sm(unsigned architecture) {
  return {detail::dsl::requirement_kind::sm, architecture, detail::launch::address_of(detail::dsl::witness<Unused>)};
}

}  // namespace ktest
