#include <ktest/sim/parts/alu.hpp>
