// The simulator, which takes the place of CUDA's runtime and driver in the program. Include this in exactly one .cpp
// file, and link that as an object: from a library, NVIDIA's runtime may win.
#pragma once

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#error "the simulator's arithmetic must be exact: compile this one file without -ffast-math"
#endif

// First, so that the standard headers which the engine needs are optimised with it.
#include <ktest/sim/engine_parts.hpp>
// Then the device.
#include <ktest/sim/api/cuda.hpp>
