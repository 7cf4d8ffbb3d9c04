// Defines HIP's runtime functions, and what runs before and after the program.
#pragma once

#include <dlfcn.h>

#include <vector>

#include <ktest/core/simulator.hpp>
#include <ktest/sim/api/hip/supported.hpp>
#include <ktest/sim/api/hip/unsupported.hpp>

// NOLINTBEGIN(misc-definitions-in-headers)
const ktest::detail::sim::device::device_model& ktest::detail::sim::device::model_for_program() {
  return api::hip::first_model_that_fits();
}

std::vector<const ktest::detail::sim::device::device_model*> ktest::detail::sim::device::named_models() {
  return addresses_of(api::hip::device_models);
}
// NOLINTEND(misc-definitions-in-headers)

namespace ktest::detail::sim::api::hip {

/// Where AMD's runtime comes first, the tests would be skipped for lack of a GPU, which looks like success.
inline void check_linkage() {
  Dl_info theirs{};
  Dl_info ours{};
  ::dladdr(bitcode_flag, &ours);
  const bool is_in_program = !binary::loaded_files().front().memory_at(number_of(bitcode_flag)).empty();
  if (is_in_program || ::dladdr(::dlsym(RTLD_DEFAULT, "hipMalloc"), &theirs) == 0 || theirs.dli_fbase == ours.dli_fbase)
    return;
  exit_for_wrong_usage(std::string("the program finds HIP's runtime in ") + theirs.dli_fname +
                       " and not the simulator: put the simulator before it on the link line, or preload it");
}

// The lowest priority that is open to programs begins first and ends last.
__attribute__((constructor(101))) static void before_the_program() {
  before_program();
  check_linkage();
  share_translations();
  parts::add_amd_instructions();
  model::line_flag = "-gline-tables-only";
}

__attribute__((destructor(101))) static void after_the_program() {
  check_host_at_exit();
  after_program(report_leaks);
}

}  // namespace ktest::detail::sim::api::hip
