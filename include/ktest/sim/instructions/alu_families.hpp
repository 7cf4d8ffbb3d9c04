// Defines the part of the table that has the instructions on registers alone.
#pragma once

#include <ktest/sim/instructions/alu/arithmetic.hpp>
#include <ktest/sim/instructions/alu/bit_fields.hpp>
#include <ktest/sim/instructions/alu/comparisons.hpp>
#include <ktest/sim/instructions/alu/conversions.hpp>
#include <ktest/sim/instructions/alu/logic.hpp>
#include <ktest/sim/instructions/alu/moves.hpp>
#include <ktest/sim/instructions/alu/video.hpp>
#include <ktest/sim/instructions/family.hpp>

namespace ktest::detail::sim::instructions {

void add_alu_families(family_list& all) {
  all.add("Arithmetic", alu::arithmetic_instructions);
  all.add("Comparison and selection", alu::comparison_instructions);
  all.add("Logic and shifts", alu::logic_instructions);
  all.add("Bit fields", alu::bit_field_instructions);
  all.add("Conversion", alu::conversion_instructions);
  all.add("Video", alu::video_instructions);
  all.add("Moves and addresses", alu::move_instructions);
}

}  // namespace ktest::detail::sim::instructions
