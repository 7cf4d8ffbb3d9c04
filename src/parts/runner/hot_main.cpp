#include <ktest/runner/doctest_implementation.hpp>

#include <ktest/runner/harness.hpp>
#include <ktest/runner/program.hpp>

int main(int argc, char** argv) { return static_cast<int>(ktest::detail::runner::run_program({argv, argv + argc})); }
