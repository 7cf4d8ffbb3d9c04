// Defines all of CUDA's functions: the runtime's and the driver's. Both work on the same simulated device.
#pragma once

#include <ktest/sim/api/cuda_driver/definitions.hpp>
#include <ktest/sim/api/cudart/definitions.hpp>
