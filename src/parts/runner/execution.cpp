#include <ktest/runner/execution/case_runner_impl.hpp>
#include <ktest/runner/execution/harness_impl.hpp>
