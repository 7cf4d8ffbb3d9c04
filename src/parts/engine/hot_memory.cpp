#include <ktest/sim/parts/memory.hpp>
