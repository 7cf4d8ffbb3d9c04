// The tools that a test has to ask for, as far as they need no optimisation.
#pragma once

#include <ktest/sim/tools/counters/totals_impl.hpp>
#include <ktest/sim/tools/coverage/recorder_impl.hpp>
#include <ktest/sim/tools/edges/tool_impl.hpp>
