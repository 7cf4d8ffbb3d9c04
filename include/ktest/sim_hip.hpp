// The simulator, which takes the place of HIP's runtime in the program. Include this in exactly one .cpp file, and
// compile that with the host's compiler.
#pragma once

#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#error "the simulator's arithmetic must be exact: compile this one file without -ffast-math"
#endif

// First, so that the standard headers which the engine needs are optimised with it.
#include <ktest/sim/engine_parts.hpp>
// Waves need optimisation too.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC push_options
#pragma GCC optimize("O2", "inline", "fp-contract=off")
#endif
#include <ktest/sim/parts/waves_impl.hpp>
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC pop_options
#endif
// Then all that is for HIP alone.
#include <ktest/sim/amdgcn/translate_impl.hpp>
#include <ktest/sim/api/hip/definitions.hpp>
