// The GPUs that can be simulated, with their published limits.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>

#include <ktest/binary/nvidia/occupancy.hpp>

namespace ktest::detail::sim::device {

struct device_model {
  static constexpr int warp_size = 32;
  static constexpr int registers_per_multiprocessor = 65536;  // and per block
  static constexpr int max_registers_per_thread = 255;
  static constexpr int max_block_depth = 64;
  static constexpr std::array<int, 3> max_grid{2147483647, 65535, 65535};
  static constexpr std::size_t max_pitch = 2147483647;
  static constexpr std::size_t pitch_alignment = 512;

  std::string_view name;
  std::string_view product;
  unsigned architecture;
  int multiprocessors;
  int max_block_size;
  int threads_per_multiprocessor;
  int blocks_per_multiprocessor;
  std::size_t shared_bytes;           // per block
  std::size_t opt_in_shared_bytes;    // per block, for a kernel that has asked for more
  std::size_t reserved_shared_bytes;  // which each block takes in addition
  std::size_t shared_bytes_per_multiprocessor;
  std::size_t memory_bytes;
  int cache_bytes;
  int bus_bits;
  int memory_kilohertz;
  bool is_integrated;

  /// Whether the host may access managed memory while a kernel runs.
  [[nodiscard]] constexpr bool has_concurrent_managed_access() const { return !is_integrated; }

  [[nodiscard]] constexpr bool has_clusters() const { return architecture >= 90; }

  [[nodiscard]] binary::nvidia::multiprocessor multiprocessor() const {
    return {architecture, threads_per_multiprocessor, blocks_per_multiprocessor, shared_bytes_per_multiprocessor,
            reserved_shared_bytes};
  }

  /// The most threads that a block can have if each takes this many registers.
  [[nodiscard]] int max_threads_with(int registers) const {
    return std::min(binary::nvidia::warps_with_registers(registers) * warp_size, max_block_size);
  }

  /// How many such blocks one multiprocessor holds at once.
  [[nodiscard]] int occupancy(int threads, std::size_t block_shared_bytes, int registers) const {
    if (threads > max_block_size || block_shared_bytes > opt_in_shared_bytes) return 0;
    return binary::nvidia::resident_groups(multiprocessor(), {threads, block_shared_bytes, registers});
  }
};

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;
inline constexpr std::size_t gib = 1024 * mib;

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

/// The model for a program that names none. It depends on the program's code, so the front end defines this.
[[nodiscard]] const device_model& model_for_program();

}  // namespace ktest::detail::sim::device
