#include "shared_helper.cuh"

KTEST_DEVICE("asserts through a helper, in the second file", ktest::group_sizes(4)) { check_even(ktest::rank()); }
