#include <ktest/sim/api/cuda.hpp>
