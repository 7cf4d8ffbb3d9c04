// Defines all that engine.hpp declares. Include it before any other header, in one file of a program.
#pragma once

// The engine is optimised even where the rest of the program is not.
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC push_options
#pragma GCC optimize("O2", "inline", "fp-contract=off")
// These passes make it slower to compile, and no faster to run.
#pragma GCC optimize("no-schedule-insns2", "no-tree-vrp", "no-tree-pre", "no-code-hoisting")
#pragma GCC optimize("no-gcse", "no-cse-follow-jumps", "no-rerun-cse-after-loop", "no-tree-slp-vectorize")
#pragma GCC optimize("no-crossjumping", "no-tree-tail-merge", "no-reorder-blocks-and-partition")
#endif

#include <ktest/sim/parts/alu.hpp>
#include <ktest/sim/parts/execution.hpp>
#include <ktest/sim/parts/memory.hpp>
#include <ktest/sim/parts/tensor.hpp>
#include <ktest/sim/parts/tracking.hpp>
#include <ktest/sim/tools/dispatch.hpp>

#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC pop_options
#endif

#include <ktest/sim/engine.hpp>
#include <ktest/sim/parts/decoding.hpp>
#include <ktest/sim/parts/findings.hpp>
#include <ktest/sim/parts/measuring.hpp>
