// The part of the engine that loads and decodes PTX, with the instructions that run rarely. It needs no optimisation.
#pragma once

#include <ktest/sim/decoding/decoder_impl.hpp>
#include <ktest/sim/decoding/program_impl.hpp>
#include <ktest/sim/instructions/table_impl.hpp>
