#include <ktest/sim/parts/findings.hpp>
