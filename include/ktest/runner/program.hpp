// The runner's entry point. program_impl.hpp defines it.
#pragma once

namespace ktest::detail::runner {

/// Runs as the supervisor or as a worker, and returns the exit status.
[[nodiscard]] int run_program(int argc, const char* const* argv);

}  // namespace ktest::detail::runner
