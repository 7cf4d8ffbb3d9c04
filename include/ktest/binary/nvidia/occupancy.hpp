// How many thread blocks fit on an NVIDIA multiprocessor. A test compares this with the toolkit's cuda_occupancy.h.
#pragma once

#include <algorithm>
#include <cstddef>

namespace ktest::detail::binary::nvidia {

struct multiprocessor {
  static constexpr int warp_size = 32;
  static constexpr int registers = 65536;
  static constexpr int max_group_size = 1024;

  unsigned architecture;
  int threads;
  int groups;
  std::size_t shared_bytes;
  std::size_t reserved_shared_bytes;  // taken by each block in addition to its own
  int barriers = 0;                   // 0 if they do not limit occupancy

  [[nodiscard]] std::size_t shared_allocation_unit() const { return architecture >= 80 ? 128 : 256; }
};

// clang-format off
inline constexpr multiprocessor multiprocessors[] = {
    { 50, 2048, 32,  64 << 10,    0},     { 52, 2048, 32,  96 << 10,    0},     { 53, 2048, 32,  64 << 10,    0},
    { 60, 2048, 32,  64 << 10,    0},     { 61, 2048, 32,  96 << 10,    0},     { 62, 2048, 32,  64 << 10,    0},
    { 70, 2048, 32,  96 << 10,    0},     { 72, 2048, 32,  96 << 10,    0},     { 75, 1024, 16,  64 << 10,    0},
    { 80, 2048, 32, 164 << 10, 1024},     { 86, 1536, 16, 100 << 10, 1024},     { 87, 1536, 16, 164 << 10, 1024},
    { 88, 1536, 16, 100 << 10, 1024},     { 89, 1536, 24, 100 << 10, 1024},     { 90, 2048, 32, 228 << 10, 1024, 64},
    {100, 2048, 32, 228 << 10, 1024, 64}, {101, 1536, 24, 228 << 10, 1024, 24}, {103, 2048, 32, 228 << 10, 1024, 64},
    {110, 1536, 24, 228 << 10, 1024, 24}, {120, 1536, 24, 100 << 10, 1024, 24}, {121, 1536, 24, 100 << 10, 1024, 24},
};
// clang-format on

/// Returns null for an unknown architecture.
[[nodiscard]] inline const multiprocessor* find_multiprocessor(unsigned architecture) {
  for (const multiprocessor& known : multiprocessors) {
    if (known.architecture == architecture) return &known;
  }
  return nullptr;
}

struct group_needs {
  int threads;               // at least 1
  std::size_t shared_bytes;  // static and dynamic
  int registers;             // of each thread; 0 when they are not known
  int barriers = 0;

  [[nodiscard]] int warps() const { return (threads - 1) / multiprocessor::warp_size + 1; }
};

/// The register file has several partitions, and each warp takes a multiple of 256 registers from one of them.
[[nodiscard]] inline int warps_with_registers(int registers, int partitions = 4) {
  constexpr int unit = 256;
  const int per_warp = (std::max(registers, 1) * multiprocessor::warp_size + unit - 1) / unit * unit;
  return multiprocessor::registers / partitions / per_warp * partitions;
}

[[nodiscard]] inline int resident_groups(const multiprocessor& room, const group_needs& needs) {
  // sm_60 has two partitions, but for compatibility with sm_61 it runs no block that four could not hold.
  if (needs.threads > multiprocessor::max_group_size || needs.warps() > warps_with_registers(needs.registers)) return 0;
  const int warps = std::min(room.threads / multiprocessor::warp_size,
                             warps_with_registers(needs.registers, room.architecture == 60 ? 2 : 4));
  int groups = std::min(room.groups, warps / needs.warps());
  if (room.barriers != 0 && needs.barriers != 0) groups = std::min(groups, room.barriers / needs.barriers);

  const std::size_t unit = room.shared_allocation_unit();
  const std::size_t shared = (needs.shared_bytes + room.reserved_shared_bytes + unit - 1) / unit * unit;
  return shared == 0 ? groups : std::min(groups, static_cast<int>(room.shared_bytes / shared));
}

}  // namespace ktest::detail::binary::nvidia
