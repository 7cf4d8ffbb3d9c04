// The part of the engine that has the interpreter and the scheduler. It needs optimisation.
#pragma once

#include <ktest/sim/decoding/adapters_impl.hpp>
#include <ktest/sim/decoding/special_registers.hpp>
#include <ktest/sim/execution/grid_impl.hpp>
