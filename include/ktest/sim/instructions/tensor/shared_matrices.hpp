// Reads an operand of wgmma from shared memory, where a matrix descriptor says how it lies.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <vector>

#include <ktest/sim/instructions/tensor/square_transfers.hpp>
#include <ktest/sim/memory/swizzle.hpp>

namespace ktest::detail::sim::instructions::tensor {

using core_matrix = std::uint32_t[warp_size];

/// A matrix has strips of 8 rows of A, or columns of B, and each strip has two core matrices along k.
class matrix_descriptor {
 public:
  matrix_descriptor(std::uint64_t bits, bool is_transposed)
      : start_(field(bits, 0)),
        leading_(field(bits, 16)),
        stride_(field(bits, 32)),
        span_(bits >> 62 == 0 ? chunk_bytes : 256U >> (bits >> 62)),
        first_line_(bits >> 49 & 7),
        is_transposed_(is_transposed) {}

  /// A transposed matrix is MN-major: each 16 bytes then hold one value of k.
  [[nodiscard]] bool is_transposed() const { return is_transposed_; }

  /// Of a core matrix's first 16 bytes, before the swizzle.
  [[nodiscard]] unsigned start_of(unsigned strip, unsigned step) const {
    if (span_ == chunk_bytes) return start_ + strip * stride_ + step * leading_;
    if (!is_transposed_) return start_ + strip * stride_ + step * chunk_bytes;
    return start_ + strip * chunk_bytes % span_ + strip * chunk_bytes / span_ * leading_ + step * stride_;
  }

  [[nodiscard]] std::uint64_t address_of(unsigned start, unsigned row) const {
    return swizzled(start + row * span_, span_, first_line_) & 0x3FFFF;
  }

 private:
  [[nodiscard]] static unsigned field(std::uint64_t bits, int first) { return (bits >> first & 0x3FFF) * chunk_bytes; }

  unsigned start_;
  unsigned leading_;
  unsigned stride_;
  unsigned span_;
  unsigned first_line_;
  bool is_transposed_;
};

/// The strips that one warp needs.
struct strip_range {
  unsigned first;
  unsigned count;
  int first_set;  // for `events::register_flow`, of the first row
};

/// Lists the elements of a batch that may be undefined. Its lane 0 has the first row of core matrix `first`.
__attribute__((noinline)) inline void list_sources(const access_batch& found, unsigned first, int first_set,
                                                   bool is_transposed,
                                                   std::vector<events::register_flow::memory_element>& into) {
  const unsigned bytes = is_transposed ? 2 : 8;
  for (const int lane : lanes_of{found.offsets.lanes}) {
    const int strip = (static_cast<int>(first) + lane / 8) / 2;
    for (unsigned at = 0; at < chunk_bytes; at += bytes) {
      const int row = is_transposed ? static_cast<int>(at / bytes) : lane % 8;
      into.push_back({found.target_of(lane), lane, at, bytes, first_set + 8 * strip + row});
    }
  }
}

/// Gives two core matrices for each strip, with their rows along k.
inline void read_shared_matrix(const step& now, const matrix_descriptor& matrix, const strip_range& strips,
                               core_matrix* result, std::vector<events::register_flow::memory_element>& tainted) {
  constexpr access_kind how{ptx::space::shared, ordering::weak, memory_scope::device, chunk_bytes, 0, true};
  const std::uint64_t base = own_shared_address(*now.warp->block, 0);
  for (unsigned first = 0; first < 2 * strips.count; first += 4) {
    std::uint64_t addresses[warp_size];
    for (unsigned index = 0; index < 4; ++index) {
      const unsigned start = matrix.start_of(strips.first + (first + index) / 2, index % 2);
      for (unsigned row = 0; row < 8; ++row) addresses[8 * index + row] = base + matrix.address_of(start, row);
    }
    for (lane_mask rest = first + 2 == 2 * strips.count ? 0xFFFF : all_lanes; rest != 0;) {
      access_batch found;
      if (resolve_lanes(now, how, addresses, rest, agents::wgmma, found))
        list_sources(found, first, strips.first_set, matrix.is_transposed(), tainted);
      for (const int lane : lanes_of{found.offsets.lanes})
        std::memcpy(result[first + static_cast<unsigned>(lane) / 8] + std::ptrdiff_t{lane % 8} * 4,
                    found.bytes_of(lane), chunk_bytes);
      rest &= ~found.offsets.lanes;
    }
  }
  for (unsigned index = 0; matrix.is_transposed() && index < 2 * strips.count; ++index) {
    square halves;
    copy_lanes<std::uint32_t>(&halves, result[index]);
    halves.transpose();
    copy_lanes<std::uint32_t>(result[index], &halves);
  }
}

}  // namespace ktest::detail::sim::instructions::tensor
