// How many groups a multiprocessor of the simulated device holds at once.
#pragma once

#include <ktest/binary/nvidia/occupancy.hpp>
#include <ktest/sim/runtime/devices.hpp>

namespace ktest::detail::sim::runtime {

[[nodiscard]] inline binary::nvidia::multiprocessor multiprocessor_of(const device_model& model) {
  return {model.architecture, model.threads_per_multiprocessor, model.groups_per_multiprocessor,
          model.shared_bytes_per_multiprocessor, model.reserved_shared_bytes};
}

[[nodiscard]] inline int groups_per_multiprocessor(const device_model& model,
                                                   const binary::nvidia::group_needs& needs) {
  if (needs.threads > model.max_group_size || needs.shared_bytes > model.opt_in_shared_bytes) return 0;
  return binary::nvidia::resident_groups(multiprocessor_of(model), needs);
}

}  // namespace ktest::detail::sim::runtime
