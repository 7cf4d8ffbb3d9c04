#include <ktest/sim/engine_parts.hpp>
