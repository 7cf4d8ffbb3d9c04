#include <ktest/sim/runtime/definitions.hpp>
