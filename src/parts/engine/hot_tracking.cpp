#include <ktest/sim/parts/tracking.hpp>
