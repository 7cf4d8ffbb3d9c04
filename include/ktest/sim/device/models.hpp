// The published limits of a GPU that can be simulated.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>
#include <vector>

#include <ktest/binary/nvidia/occupancy.hpp>
#include <ktest/sim/model/launch.hpp>

namespace ktest::detail::sim::device {

struct device_model {
  static constexpr int warp_size = 32;
  static constexpr int registers_per_multiprocessor = 65536;  // and per block
  static constexpr int max_registers_per_thread = 255;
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
  int max_block_depth = 64;
  std::array<int, 3> max_grid{2147483647, 65535, 65535};
  model::lockstep_waves waves{};

  [[nodiscard]] constexpr bool has_waves() const { return waves.warps != 0; }

  /// Whether the host may access managed memory while a kernel runs.
  [[nodiscard]] constexpr bool has_concurrent_managed_access() const { return !is_integrated; }

  [[nodiscard]] constexpr bool has_clusters() const { return !has_waves() && architecture >= 90; }

  [[nodiscard]] binary::nvidia::multiprocessor multiprocessor() const {
    return {architecture, threads_per_multiprocessor, blocks_per_multiprocessor, shared_bytes_per_multiprocessor,
            reserved_shared_bytes};
  }

  /// The most threads that a block can have if each takes this many registers.
  [[nodiscard]] int max_threads_with(int registers) const {
    return std::min(binary::nvidia::warps_with_registers(registers) * warp_size, max_block_size);
  }

  /// How many such blocks one multiprocessor holds at once. On AMD's GPUs it leaves registers to the front end.
  [[nodiscard]] int occupancy(int threads, std::size_t block_shared_bytes, int registers) const {
    if (threads > max_block_size || block_shared_bytes > opt_in_shared_bytes) return 0;
    if (has_waves()) {
      const int wave_size = static_cast<int>(waves.warps) * warp_size;
      const int by_threads = threads_per_multiprocessor / wave_size / ((threads + wave_size - 1) / wave_size);
      return std::min(by_threads,
                      static_cast<int>(shared_bytes_per_multiprocessor / std::max<std::size_t>(block_shared_bytes, 1)));
    }
    return binary::nvidia::resident_groups(multiprocessor(), {threads, block_shared_bytes, registers});
  }
};

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;
inline constexpr std::size_t gib = 1024 * mib;

template <std::size_t Count>
[[nodiscard]] std::vector<const device_model*> addresses_of(const device_model (&models)[Count]) {
  std::vector<const device_model*> all;
  for (const device_model& each : models) all.push_back(&each);
  return all;
}

/// The front end defines this, with its vendor's GPUs in the order of preference.
[[nodiscard]] std::vector<const device_model*> named_models();

/// The model for a program that names none. It depends on the program's code, so the front end defines this.
[[nodiscard]] const device_model& model_for_program();

}  // namespace ktest::detail::sim::device
