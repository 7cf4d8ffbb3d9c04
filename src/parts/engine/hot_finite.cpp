#include <ktest/sim/tools/finite/tracker.hpp>
