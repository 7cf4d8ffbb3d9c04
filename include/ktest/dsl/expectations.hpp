// The expectations of tests of generated code. Each has a row in codegen/evaluate/expectation_types.hpp.
#pragma once

#include <ktest/core/code_kinds.hpp>
#include <ktest/core/doctest.hpp>
#include <ktest/dsl/show.hpp>

namespace ktest {
namespace detail::dsl {

using core::expectation_kind;

struct expectation {
  expectation_kind what;
  doctest::String text{};
  long long count = 0;
  double fraction = 0;
  long long bytes = 0;
};

/// An expectation that KTEST_CHECK_TEXT accepts too.
struct pattern : expectation {};

}  // namespace detail::dsl

/// This FileCheck pattern occurs somewhere in the subject.
template <class Text>
detail::dsl::pattern has(const Text& pattern) {
  return {{{"has"}, detail::dsl::text_of(pattern)}};
}

/// This pattern occurs nowhere in the subject.
template <class Text>
detail::dsl::pattern has_no(const Text& pattern) {
  return {{{"has_no"}, detail::dsl::text_of(pattern)}};
}

/// This pattern occurs exactly `count` times.
template <class Text>
detail::dsl::pattern has_count(const Text& pattern, long long count) {
  return {{{"has_count"}, detail::dsl::text_of(pattern), count}};
}

/// The normalised text equals the stored one. "saxpy.ptx" stands for saxpy.sm_80.ptx and so on, beside the test's file.
template <class Text>
detail::dsl::expectation snapshot(const Text& path) {
  return {{"snapshot"}, detail::dsl::text_of(path)};
}

/// The test applies only to these architectures: "sm_80", "sm_80+", "sm_90a".
template <class Text>
detail::dsl::expectation arch(const Text& names) {
  return {{"arch"}, detail::dsl::text_of(names)};
}

/// The compiler's flags for a source, with quotes as in a shell.
template <class Text>
detail::dsl::expectation flags(const Text& words) {
  return {{"flags"}, detail::dsl::text_of(words)};
}

// Budgets. They include the functions that the kernel calls.

/// Registers per thread.
inline detail::dsl::expectation max_registers(long long count) { return {{"max_registers"}, {}, count}; }

inline detail::dsl::expectation no_spills() { return {{"no_spills"}}; }

/// Bounds the bytes of spill stores, and those of spill loads.
inline detail::dsl::expectation max_spill_bytes(long long bytes) { return {{"max_spill_bytes"}, {}, bytes}; }

/// Stack per thread, including spills.
inline detail::dsl::expectation max_stack_bytes(long long bytes) { return {{"max_stack_bytes"}, {}, bytes}; }

/// Static shared memory per thread block.
inline detail::dsl::expectation max_shared_bytes(long long bytes) { return {{"max_shared_bytes"}, {}, bytes}; }

/// Thread blocks of this size reach at least this occupancy, where 1 is all of a multiprocessor's warps.
inline detail::dsl::expectation min_occupancy(int group_size, double fraction, long long dynamic_shared_bytes = 0) {
  return {{"min_occupancy"}, {}, group_size, fraction, dynamic_shared_bytes};
}

/// ptxas gives no warning about performance, such as that it serialises wgmma.
inline detail::dsl::expectation no_ptxas_warnings() { return {{"no_ptxas_warnings"}}; }

}  // namespace ktest
