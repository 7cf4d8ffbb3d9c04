// The runner and doctest's implementation, for a program with a main of its own. Include it in exactly one file.
#pragma once

// First, since it configures doctest's header.
#include <ktest/runner/execution/doctest_impl.hpp>

#include <ktest/codegen/implementation.hpp>
#include <ktest/data/generate_impl.hpp>
#include <ktest/data/mismatches_impl.hpp>
#include <ktest/data/npy_impl.hpp>
#include <ktest/runner/execution/case_runner_impl.hpp>
#include <ktest/runner/execution/catalog_impl.hpp>
#include <ktest/runner/execution/harness_impl.hpp>
#include <ktest/runner/program_impl.hpp>

namespace ktest {

/// Runs the tests as the arguments say, and returns the exit status.
///
/// The tests run in a second process, which starts at main with the same arguments and ends inside this call. So what
/// main does before the call happens in both processes, and what it does afterwards only in the first.
inline int run(int argc, const char* const* argv) { return detail::runner::run_program(argc, argv); }

}  // namespace ktest
