// The window of generic addresses that each state space has. Global and constant addresses are already generic.
#pragma once

#include <cstdint>

#include <ktest/ptx/type.hpp>

namespace ktest::detail::sim::memory {

/// Each window is 4 GiB, in a range that Linux gives no program on x86-64 or AArch64.
[[nodiscard]] constexpr std::uint64_t window_of(ptx::space space) {
  switch (space) {
    case ptx::space::shared: return std::uint64_t{0x8001} << 32;
    case ptx::space::local: return std::uint64_t{0x8002} << 32;
    case ptx::space::param: return std::uint64_t{0x8003} << 32;
    default: return 0;
  }
}

[[nodiscard]] constexpr ptx::space space_of(std::uint64_t generic) {
  switch (generic >> 32) {
    case window_of(ptx::space::shared) >> 32: return ptx::space::shared;
    case window_of(ptx::space::local) >> 32: return ptx::space::local;
    case window_of(ptx::space::param) >> 32: return ptx::space::param;
    default: return ptx::space::global;
  }
}

/// The addresses of functions start here, with a window for each program.
inline constexpr std::uint64_t first_code_window = std::uint64_t{0x8100} << 32;

// Nothing in a window lies at offset 0.
inline constexpr std::uint64_t first_local_address = 0x1000;
inline constexpr std::uint64_t first_parameter_address = 0x1000;

inline constexpr std::uint64_t reserved_shared_bytes = 1024;  // cooperative groups' scratch, from sm_80 on

/// As on a GPU, the top byte of a 32-bit shared address is the rank of a block in its cluster.
inline constexpr std::uint32_t shared_bytes_of_block = 1 << 24;

[[nodiscard]] constexpr std::uint32_t cluster_rank_in(std::uint64_t shared_address) {
  return static_cast<std::uint32_t>(shared_address) / shared_bytes_of_block;
}

/// The same place in another block of the cluster, as `mapa` computes it. The address may be generic.
[[nodiscard]] constexpr std::uint64_t shared_address_in(std::uint32_t cluster_rank, std::uint64_t address) {
  return (address & ~std::uint64_t{0xFF000000}) |
         std::uint64_t{cluster_rank < 0xFF ? cluster_rank : 0xFF} * shared_bytes_of_block;
}

}  // namespace ktest::detail::sim::memory
