// Defines the part of the table that has the instructions of the tensor cores.
#pragma once

#include <ktest/sim/instructions/family.hpp>
#include <ktest/sim/instructions/tensor/matrices.hpp>

namespace ktest::detail::sim::instructions {

void add_tensor_families(family_list& all) { all.add("Matrices", tensor::matrix_instructions); }

}  // namespace ktest::detail::sim::instructions
