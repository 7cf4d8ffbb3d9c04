// Chooses the device for a program that names none, by the PTX that it holds.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include <ktest/sim/api/cudart/fat_binaries.hpp>
#include <ktest/sim/api/cudart/linkage.hpp>
#include <ktest/sim/api/cudart/models.hpp>

namespace ktest::detail::sim::api::cudart {

/// One source is enough, since a device link may add NVIDIA's own, whose PTX is only for the newest devices.
[[nodiscard]] inline bool has_ptx_for(const binary::embedded_module& code, const device_model& model) {
  try {
    for (const std::string_view source : code.sources) {
      for (const binary::nvidia::image& each : binary::nvidia::read_fat_binary(source)) {
        if (each.kind == binary::nvidia::image_kind::ptx && can_run(model, each.kind, each.target)) return true;
      }
    }
  } catch (const binary::malformed&) {
    return false;  // it is reported when it is launched
  }
  return false;
}

/// The first of those that can run the most of the program's modules.
[[nodiscard]] inline const device_model& first_model_that_fits() {
  const std::vector<binary::embedded_module> modules = binary::find_embedded_code().modules;
  const device_model* best = device_models;
  std::size_t most = 0;
  for (const device_model& model : device_models) {
    std::size_t count = 0;
    for (const binary::embedded_module& code : modules) count += !is_exempt(code) && has_ptx_for(code, model) ? 1 : 0;
    if (count <= most) continue;
    best = &model;
    most = count;
    if (most == modules.size()) break;
  }
  return *best;
}

}  // namespace ktest::detail::sim::api::cudart
