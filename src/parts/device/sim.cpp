#include <ktest/sim/api/cudart/definitions.hpp>
