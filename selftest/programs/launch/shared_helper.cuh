// Included by two files of one program.
#pragma once

#include <ktest/ktest.hpp>

// Under -rdc the linker keeps one copy, which then writes through the other file's pointer to the log.
inline __device__ __noinline__ void check_even(int value) { KTEST_CHECK(value % 2 == 0); }

KTEST_DEVICE("stands in a header") { check_even(2 * ktest::rank()); }
