// The part of the engine that only HIP needs: waves in lockstep, and AMD's instructions. waves_impl.hpp has the
// definitions.
#pragma once

#include <ktest/sim/model/launch.hpp>

namespace ktest::detail::sim::parts {

/// For `lockstep_waves`.
bool run_wave_pass(model::block_state& block, model::wait_state& most);

/// Call it before the first kernel runs.
void add_amd_instructions();

}  // namespace ktest::detail::sim::parts
