// The runner and doctest's implementation, for a program with a main of its own. Include it in exactly one file.
#pragma once

#include <ktest/runner/doctest_implementation.hpp>

#include <ktest/codegen/implementation.hpp>
#include <ktest/runner/harness.hpp>
#include <ktest/runner/program.hpp>

namespace ktest {

/// Runs the tests as the arguments say, and gives the exit status.
///
/// The tests run in a second process, which starts at main with the same arguments and ends inside this call. So what
/// main does before the call happens in both processes, and what it does afterwards only in the first.
inline int run(int argc, const char* const* argv) {
  return static_cast<int>(detail::runner::run_program({argv, argv + argc}));
}

}  // namespace ktest
