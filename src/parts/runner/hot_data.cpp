#include <ktest/data/generate_impl.hpp>
#include <ktest/data/mismatches_impl.hpp>
#include <ktest/data/npy_impl.hpp>
