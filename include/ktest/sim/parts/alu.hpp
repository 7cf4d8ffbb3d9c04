// The part of the engine that has the instructions on registers alone. It needs optimisation.
#pragma once

#include <ktest/sim/instructions/alu_families.hpp>
