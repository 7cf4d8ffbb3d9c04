#include <ktest/sim_hip.hpp>
