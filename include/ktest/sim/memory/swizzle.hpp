// How TMA and wgmma permute the 16-byte chunks of a tile in shared memory.
#pragma once

#include <cstdint>

namespace ktest::detail::sim::memory {

inline constexpr unsigned chunk_bytes = 16;

/// `span` is 32, 64 or 128 bytes, or 16 for no swizzle. The pattern follows the address, not the offset in the tile. It
/// starts at a multiple of 1024, plus `first_line` times 128.
[[nodiscard]] constexpr std::uint64_t swizzled(std::uint64_t address, unsigned span, unsigned first_line = 0) {
  return address ^ ((address / 128 - first_line) * chunk_bytes & (span - 1));
}

}  // namespace ktest::detail::sim::memory
