#include <ktest/sim/tools/dispatch.hpp>
