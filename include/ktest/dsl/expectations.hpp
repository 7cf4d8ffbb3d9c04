// The subjects and expectations of tests of generated code.
#pragma once

#include <ktest/core/doctest.hpp>
#include <ktest/dsl/show.hpp>

namespace ktest {
namespace detail::dsl {

struct kernel_pattern {
  doctest::String pattern;
};

struct pattern {
  doctest::String text;
  bool present;
};

struct pattern_count {
  doctest::String text;
  long long count;
};

struct architectures {
  doctest::String names;
};

}  // namespace detail::dsl

/// Each kernel of the program whose qualified name matches; `*` stands for any text.
template <class Text>
detail::dsl::kernel_pattern kernels(const Text& pattern) {
  return {detail::dsl::text_of(pattern)};
}

/// This FileCheck pattern occurs somewhere in the subject.
template <class Text>
detail::dsl::pattern has(const Text& pattern) {
  return {detail::dsl::text_of(pattern), true};
}

/// It occurs nowhere.
template <class Text>
detail::dsl::pattern has_no(const Text& pattern) {
  return {detail::dsl::text_of(pattern), false};
}

/// It occurs exactly so often.
template <class Text>
detail::dsl::pattern_count has_count(const Text& pattern, long long count) {
  return {detail::dsl::text_of(pattern), count};
}

/// The test applies only to these architectures: "sm_80", "sm_80+", "sm_90a".
template <class Text>
detail::dsl::architectures arch(const Text& names) {
  return {detail::dsl::text_of(names)};
}

}  // namespace ktest
