#include <ktest/sim/parts/measuring.hpp>
