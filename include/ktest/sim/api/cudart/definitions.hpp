// Defines CUDA's runtime functions, and what runs before and after the program.
#pragma once

#include <ktest/core/simulator.hpp>
#include <ktest/sim/api/cudart/device_choice.hpp>
#include <ktest/sim/api/cudart/exports/basics.hpp>
#include <ktest/sim/api/cudart/exports/changed.hpp>
#include <ktest/sim/api/cudart/exports/memory.hpp>
#include <ktest/sim/api/cudart/exports/nvidia_libraries.hpp>
#include <ktest/sim/api/cudart/exports/streams.hpp>
#include <ktest/sim/api/cudart/exports/textures.hpp>
#include <ktest/sim/api/cudart/exports/unsupported.hpp>
#include <ktest/sim/api/cudart/linkage.hpp>

extern "C" const char ktest_simulator_is_present = 1;  // NOLINT(misc-definitions-in-headers)

// NOLINTNEXTLINE(misc-definitions-in-headers)
const ktest::detail::sim::device::device_model& ktest::detail::sim::device::model_for_program() {
  return api::cudart::first_model_that_fits();
}

// NOLINTNEXTLINE(misc-definitions-in-headers)
std::vector<const ktest::detail::sim::device::device_model*> ktest::detail::sim::device::named_models() {
  return addresses_of(api::cudart::device_models);
}

namespace ktest::detail::sim::api::cudart {

// The lowest priority that is open to programs begins first and ends last.
__attribute__((constructor(101))) static void before_the_program() {
  before_program();
  check_linkage();
  check_runtime_version();
}

__attribute__((destructor(101))) static void after_the_program() {
  check_linkage();  // of the libraries that it has loaded since
  check_host_at_exit();
  after_program(report_leaks);
}

}  // namespace ktest::detail::sim::api::cudart
