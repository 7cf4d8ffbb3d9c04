#include <ktest/sim/parts/execution.hpp>
