// Defines the functions of waves.hpp. It needs optimisation.
#pragma once

#include <ktest/sim/execution/waves.hpp>
#include <ktest/sim/instructions/amd/amdgcn.hpp>
#include <ktest/sim/instructions/family.hpp>
#include <ktest/sim/parts/waves.hpp>

namespace ktest::detail::sim::parts {

bool run_wave_pass(model::block_state& block, model::wait_state& most) { return execution::run_wave_pass(block, most); }

void add_amd_instructions() {
  static constexpr decoding::instruction_entry entry{"amdgcn", instructions::amd::decode_amdgcn, ""};
  instructions::vendor_instruction = &entry;
}

}  // namespace ktest::detail::sim::parts
