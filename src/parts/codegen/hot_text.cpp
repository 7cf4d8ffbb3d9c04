#include <ktest/codegen/snapshots/normalise_impl.hpp>
#include <ktest/match/match_impl.hpp>
