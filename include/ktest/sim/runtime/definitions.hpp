// Defines CUDA's runtime functions, and what runs before and after the program.
#pragma once

#include <ktest/core/simulator.hpp>
#include <ktest/sim/runtime/exports/basics.hpp>
#include <ktest/sim/runtime/exports/changed.hpp>
#include <ktest/sim/runtime/exports/images.hpp>
#include <ktest/sim/runtime/exports/lacking.hpp>
#include <ktest/sim/runtime/exports/memory.hpp>
#include <ktest/sim/runtime/exports/order.hpp>
#include <ktest/sim/runtime/linkage.hpp>

extern "C" const char ktest_simulator_is_present = 1;  // NOLINT(misc-definitions-in-headers)

namespace ktest::detail::sim::runtime {

// The lowest priority that is open to programs begins first and ends last.
__attribute__((constructor(101))) static void before_the_program() {
  static_cast<void>(epilogue::instance());
  check_linkage();
}

__attribute__((destructor(101))) static void after_the_program() {
  check_linkage();  // of the libraries that it has loaded since
  arrange_the_end();
}

}  // namespace ktest::detail::sim::runtime
