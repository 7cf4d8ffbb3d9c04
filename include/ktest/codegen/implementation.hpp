// Defines all that codegen.hpp declares. One file of a program includes it, unless the parts in src/parts are linked.
#pragma once

#include <ktest/codegen/codegen_impl.hpp>
#include <ktest/codegen/snapshots/normalise_impl.hpp>
#include <ktest/match/match_impl.hpp>
