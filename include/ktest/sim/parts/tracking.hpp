// The tools that a test has to ask for, and that follow every instruction.
#pragma once

#include <ktest/sim/tools/finite/tracker.hpp>
#include <ktest/sim/tools/overflow/tracker.hpp>
