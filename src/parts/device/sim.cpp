#include <ktest/sim.hpp>
