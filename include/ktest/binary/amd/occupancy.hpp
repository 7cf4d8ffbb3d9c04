// How many waves of a kernel fit on an AMD compute unit. A test compares this with clang's own figure.
#pragma once

#include <algorithm>
#include <cstdint>

#include <ktest/binary/amd/code_object.hpp>

namespace ktest::detail::binary::amd {

struct compute_unit {
  unsigned first, last;        // the architectures: 0x90a for gfx90a
  std::uint64_t waves;         // on each SIMD
  std::uint64_t vgprs;         // on each SIMD, for a lane of a wave of the usual size
  std::uint64_t vgpr_granule;  // the allocation granularity
  std::uint64_t lds_bytes = 64 << 10;
  std::uint64_t lds_granule = 512;

  [[nodiscard]] bool is_rdna() const { return first >= 0x1000; }
};

/// Returns null for an unknown architecture.
[[nodiscard]] inline const compute_unit* find_compute_unit(unsigned architecture) {
  // clang-format off
  static constexpr compute_unit units[] = {
      { 0x803,  0x909, 10,  256,  4},   { 0x90a,  0x90a,  8,  512,  8},   { 0x90c,  0x90c, 10,  256,  4},
      { 0x940,  0x942,  8,  512,  8},   { 0x950,  0x950,  8,  512,  8, 160 << 10, 1280},
      {0x1010, 0x1013, 20, 1024,  8},   {0x1030, 0x1036, 16, 1024, 16},   {0x1100, 0x1101, 16, 1536, 24},
      {0x1102, 0x1150, 16, 1024, 16},   {0x1151, 0x1151, 16, 1536, 24},   {0x1152, 0x1153, 16, 1024, 16},
      {0x1200, 0x1201, 16, 1536, 24}};
  // clang-format on
  for (const compute_unit& unit : units) {
    if (architecture >= unit.first && architecture <= unit.last) return &unit;
  }
  return nullptr;
}

/// The limit that registers set.
[[nodiscard]] inline std::uint64_t waves_per_simd(const compute_unit& unit, const amd_kernel& kernel) {
  const std::uint64_t halves = unit.is_rdna() && kernel.wave_size == 64 ? 2 : 1;
  const std::uint64_t granule = unit.vgpr_granule / halves;
  const std::uint64_t granules = std::max<std::uint64_t>((kernel.vgprs + granule - 1) / granule, 1);
  const std::uint64_t by_vgprs = std::min(unit.waves, unit.vgprs / unit.vgpr_granule / granules);
  if (unit.is_rdna()) return by_vgprs;  // on RDNA each wave has a fixed set of SGPRs
  constexpr std::uint64_t sgprs = 800;
  return std::min(by_vgprs, sgprs / std::max<std::uint64_t>(kernel.sgprs, 1));
}

/// The fraction of the unit's wave slots that workgroups of this size fill, or 0 if they cannot be launched.
[[nodiscard]] inline double amd_occupancy(const compute_unit& unit, const amd_kernel& kernel, std::uint64_t threads,
                                          std::uint64_t dynamic_bytes = 0) {
  const std::uint64_t lds_bytes = kernel.lds_bytes + dynamic_bytes;
  if (threads == 0 || threads > kernel.max_group_size || lds_bytes > unit.lds_bytes) return 0;
  const std::uint64_t units = unit.is_rdna() && kernel.spans_two_units ? 2 : 1;
  const std::uint64_t simds = units * (unit.is_rdna() ? 2 : 4);
  const std::uint64_t waves = (threads + kernel.wave_size - 1) / kernel.wave_size;

  std::uint64_t groups = simds * waves_per_simd(unit, kernel) / waves;
  constexpr std::uint64_t barriers = 16;  // a workgroup of one wave needs none
  if (waves > 1) groups = std::min(groups, units * barriers);
  if (lds_bytes > 0) {
    const std::uint64_t granules = (lds_bytes - 1) / unit.lds_granule + 1;
    groups = std::min(groups, units * unit.lds_bytes / unit.lds_granule / granules);
  }
  return static_cast<double>(groups * waves) / static_cast<double>(simds * unit.waves);
}

}  // namespace ktest::detail::binary::amd
