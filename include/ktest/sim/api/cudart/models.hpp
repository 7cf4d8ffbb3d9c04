// NVIDIA's GPUs that can be simulated.
#pragma once

#include <ktest/sim/device/models.hpp>

namespace ktest::detail::sim::api::cudart {

using device::device_model, device::gib, device::kib, device::mib;

/// In the order of preference.
// clang-format off
inline constexpr device_model device_models[] = {
    {"h100", "H100 SXM 80GB", 90, 132, 1024, 2048, 32,
     48 * kib, 227 * kib, 1 * kib, 228 * kib, 80 * gib, 50 * mib, 5120, 2619000, false},
    {"a100", "A100 SXM 40GB", 80, 108, 1024, 2048, 32,
     48 * kib, 163 * kib, 1 * kib, 164 * kib, 40 * gib, 40 * mib, 5120, 1215000, false},
    {"t4", "T4", 75, 40, 1024, 1024, 16,
     48 * kib,  64 * kib, 0 * kib,  64 * kib, 16 * gib,  4 * mib,  256, 5001000, false},
    {"orin", "Jetson AGX Orin 64GB", 87, 16, 1024, 1536, 16,
     48 * kib, 163 * kib, 1 * kib, 164 * kib, 64 * gib,  4 * mib,  256, 3200000, true},
    {"b200", "B200", 100, 148, 1024, 2048, 32,
     48 * kib, 227 * kib, 1 * kib, 228 * kib, 180 * gib, 126 * mib, 7680, 3996000, false},
    {"rtx5090", "GeForce RTX 5090", 120, 170, 1024, 1536, 24,
     48 * kib,  99 * kib, 1 * kib, 100 * kib, 32 * gib, 96 * mib,  512, 14001000, false},
    {"tiny", "a tiny device", 90, 2, 64, 256, 8,
      4 * kib,   4 * kib, 0 * kib,   8 * kib,  1 * gib,  1 * mib,   64, 1000000, false},
};
// clang-format on

}  // namespace ktest::detail::sim::api::cudart
