// The part of the engine that has the instructions which access memory or synchronise. It needs optimisation.
#pragma once

#include <ktest/sim/instructions/memory_families.hpp>
