// AMD's GPUs that can be simulated. An MI250 has two dies, and HIP shows each as a device.
#pragma once

#include <climits>
#include <cstddef>
#include <string_view>

#include <ktest/sim/device/models.hpp>
#include <ktest/sim/parts/waves.hpp>

namespace ktest::detail::sim::api::hip {

using device::device_model, device::gib, device::kib, device::mib;

struct amd_gpu {
  std::string_view name;
  std::string_view product;
  unsigned architecture;
  unsigned wave_size;
  int compute_units;  // as HIP counts them: from gfx10 on, a pair of them is one
  std::size_t memory_bytes;
  int cache_bytes;
  int bus_bits;
  int memory_kilohertz;

  /// The runtime limits a grid only by its threads on each axis.
  [[nodiscard]] constexpr device_model model() const {
    return {name,
            product,
            architecture,
            compute_units,
            1024,
            2048,
            32,
            64 * kib,
            64 * kib,
            0,
            64 * kib,
            memory_bytes,
            cache_bytes,
            bus_bits,
            memory_kilohertz,
            false,
            1024,
            {INT_MAX, INT_MAX, INT_MAX},
            {wave_size / 32, parts::run_wave_pass}};
  }
};

/// In the order of preference.
inline constexpr device_model device_models[] = {
    amd_gpu{"mi250", "Instinct MI250", 0x90a, 64, 104, 64 * gib, 8 * mib, 4096, 1600000}.model(),
    amd_gpu{"mi300x", "Instinct MI300X", 0x942, 64, 304, 192 * gib, 4 * mib, 8192, 1300000}.model(),
    amd_gpu{"rx7900", "Radeon RX 7900 XTX", 0x1100, 32, 48, 24 * gib, 6 * mib, 384, 1249000}.model(),
    amd_gpu{"rx6900", "Radeon RX 6900 XT", 0x1030, 32, 40, 16 * gib, 4 * mib, 256, 1000000}.model(),
};

[[nodiscard]] constexpr unsigned wave_size_of(const device_model& model) { return 32 * model.waves.warps; }

[[nodiscard]] constexpr bool has_textures(const device_model& model) {
  return model.architecture < 0x940 || model.architecture >= 0x1000;
}

}  // namespace ktest::detail::sim::api::hip
