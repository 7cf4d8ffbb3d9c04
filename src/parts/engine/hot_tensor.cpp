#include <ktest/sim/parts/tensor.hpp>
