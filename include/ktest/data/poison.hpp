// What a buffer holds until something is written to it.
#pragma once

#include <cstddef>

#include <ktest/core/either_side.hpp>
#include <ktest/core/number.hpp>
#include <ktest/data/floating.hpp>

namespace ktest::detail::data {

/// Repeated, this is a quiet NaN as half, bfloat16, float and double.
inline constexpr unsigned short poison = 0x7FFA;

/// The number's size in bytes if it has poison's bits, else 0. fp8, and integers of 1 or 2 bytes, have too few values
/// to reserve one, so they never count.
KTEST_DETAIL_EITHER_SIDE constexpr unsigned poison_size(core::number value) {
  const bool can_be_poison = value.type.bytes >= (is_floating(value.type) ? 2 : 4);
  return can_be_poison && value.bits == poison * 0x0001000100010001ULL >> (64 - 8 * value.type.bytes) ? value.type.bytes
                                                                                                      : 0;
}

/// An object of any type. One of an odd size may begin with either byte.
[[nodiscard]] inline bool is_poison(const char* object, std::size_t bytes) {
  const auto first = static_cast<std::size_t>(bytes % 2 != 0 && object[0] == poison >> 8);
  for (std::size_t index = 0; index < bytes; ++index) {
    if (static_cast<unsigned char>(object[index]) != (poison >> (first + index) % 2 * 8 & 0xFF)) return false;
  }
  return bytes >= 4;
}

}  // namespace ktest::detail::data
