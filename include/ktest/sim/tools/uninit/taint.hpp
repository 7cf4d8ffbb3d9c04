// A taint says which bits of a value are undefined, and where they came from: unwritten memory or registers, a shuffle
// from a lane that took no part, or racing writes of different values.
#pragma once

#include <cstdint>

#include <ktest/sim/numeric/bits.hpp>

namespace ktest::detail::sim::tools::uninit {

/// All zeros means unwritten memory that is still in its original place.
struct origin {
  std::uint64_t place : 48;       // an address, an `unset_value`, a source lane or a conflict's index, by the record
  std::uint64_t record : 15;      // an index into the `origin_table`
  std::uint64_t is_computed : 1;  // the value went through arithmetic, and is no longer a plain copy

  static constexpr std::uint64_t most_records = 1 << 15;

  [[nodiscard]] static origin of(std::uint64_t record, std::uint64_t place) {
    return {place & 0xFFFFFFFFFFFF, record & (most_records - 1), 0};
  }
};

/// The `place` of a value from a register or a local variable that nothing has written.
///
/// Such values are often added and then subtracted again: CUB's exclusive sum over a partial tile is its inclusive sum
/// minus its input. So each gets a pseudo-random weight, which integer sums add up, and a sum of weight 0 is defined.
struct unset_value {
  std::uint32_t site;  // that reads it
  bool is_local;
  std::uint32_t weight;  // modulo 2^17

  static constexpr std::uint32_t weight_mask = (1 << 17) - 1;

  [[nodiscard]] static unset_value of(origin from) {
    return {static_cast<std::uint32_t>(from.place >> 18), (from.place >> 17 & 1) != 0,
            static_cast<std::uint32_t>(from.place & weight_mask)};
  }
  [[nodiscard]] std::uint64_t place() const {
    return std::uint64_t{site} << 18 | (is_local ? 1U << 17 : 0) | (weight & weight_mask);
  }
  /// For the register or the local variable at this offset.
  [[nodiscard]] static std::uint32_t weight_of(std::uint64_t offset) {
    return static_cast<std::uint32_t>((offset + 1) * 0x9E3779B97F4A7C15 >> 47) | 1;
  }
};

/// The taint of a value of up to eight bytes.
struct taint {
  std::uint64_t bits;
  origin from;  // meaningless while no bit is set
};

[[nodiscard]] KTEST_DETAIL_INLINE std::uint64_t bits_of_bytes(std::uint64_t count) {
  return count >= 8 ? ~std::uint64_t{0} : (std::uint64_t{1} << 8 * count) - 1;
}

/// The taint of a result that was computed from an undefined value.
[[nodiscard]] inline taint computed_from(origin from) {
  from.is_computed = 1;
  return {~std::uint64_t{0}, from};
}

}  // namespace ktest::detail::sim::tools::uninit
