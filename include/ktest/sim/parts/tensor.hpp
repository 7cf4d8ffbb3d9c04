// The part of the engine that has the instructions of the tensor cores. It needs optimisation.
#pragma once

#include <ktest/sim/instructions/tensor_families.hpp>
