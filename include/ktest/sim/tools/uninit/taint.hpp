// A taint says which bits of a value are undefined, and where they came from: unwritten memory, a shuffle from a lane
// that took no part, or racing writes of different values.
#pragma once

#include <cstdint>

#include <ktest/sim/numeric/bits.hpp>

namespace ktest::detail::sim::tools::uninit {

/// All zeros means unwritten memory that is still in its original place.
struct origin {
  std::uint64_t place : 48;       // an address, a shuffle's source lane or the index of a conflict, as the record says
  std::uint64_t record : 15;      // an index into the `origin_table`
  std::uint64_t is_computed : 1;  // the value went through arithmetic, and is no longer a plain copy

  static constexpr std::uint64_t most_records = 1 << 15;

  [[nodiscard]] static origin of(std::uint64_t record, std::uint64_t place) {
    return {place & 0xFFFFFFFFFFFF, record & (most_records - 1), 0};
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
