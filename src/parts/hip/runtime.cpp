#include <ktest/sim/api/hip/definitions.hpp>
