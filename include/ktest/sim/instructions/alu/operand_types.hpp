// What the arithmetic instructions need to know about PTX's types.
#pragma once

#include <cstdint>
#include <initializer_list>

#include <ktest/ptx/type.hpp>
#include <ktest/sim/decoding/decoder.hpp>
#include <ktest/sim/numeric/format.hpp>
#include <ktest/sim/numeric/integer.hpp>

namespace ktest::detail::sim::instructions::alu {

using namespace decoding;
using namespace numeric;

class type_set {
 public:
  constexpr type_set(std::initializer_list<ptx::type> types) {
    for (const ptx::type each : types) members_ |= std::uint64_t{1} << static_cast<int>(each);
  }

  [[nodiscard]] constexpr bool has(ptx::type type) const { return (members_ >> static_cast<int>(type) & 1) != 0; }

  [[nodiscard]] constexpr type_set operator|(type_set other) const {
    other.members_ |= members_;
    return other;
  }

 private:
  std::uint64_t members_ = 0;
};

namespace type_sets {

using ptx::type;

inline constexpr type_set bits{type::b16, type::b32, type::b64};
inline constexpr type_set long_bits{type::b32, type::b64};
inline constexpr type_set bytes{type::u8, type::s8};
inline constexpr type_set words{type::u32, type::s32};
inline constexpr type_set long_integers = words | type_set{type::u64, type::s64};
inline constexpr type_set integers = long_integers | type_set{type::u16, type::s16};
inline constexpr type_set signed_integers{type::s16, type::s32, type::s64};
inline constexpr type_set integer_pairs{type::u16x2, type::s16x2};
inline constexpr type_set long_floats{type::f32, type::f64};
inline constexpr type_set halves{type::f16, type::f16x2, type::bf16, type::bf16x2};
inline constexpr type_set floats = long_floats | halves;
inline constexpr type_set flushable{type::f16, type::f16x2, type::f32};  // these take .ftz and .sat
inline constexpr type_set pairs =
    integer_pairs | type_set{type::f16x2, type::bf16x2, type::e4m3x2, type::e5m2x2, type::f32x2};

}  // namespace type_sets

[[nodiscard]] inline ptx::type take_type_among(modifiers& form, type_set allowed) {
  const ptx::type type = form.take_type();
  if (!allowed.has(type)) modifiers::refuse("it is not modelled for this type");
  return type;
}

[[nodiscard]] constexpr bool is_wide(ptx::type type) { return ptx::size_of(type) == 8; }
[[nodiscard]] constexpr int element_count(ptx::type type) { return type_sets::pairs.has(type) ? 2 : 1; }

/// The format of one element.
[[nodiscard]] constexpr integer_format integer_format_of(ptx::type type) {
  if (type_sets::integer_pairs.has(type)) return {16, type == ptx::type::s16x2};
  return {static_cast<int>(8 * ptx::size_of(type)), ptx::is_signed(type)};
}

/// The format of one element.
[[nodiscard]] constexpr const float_format& float_format_of(ptx::type type) {
  switch (type) {
    case ptx::type::f16:
    case ptx::type::f16x2: return formats::f16;
    case ptx::type::bf16:
    case ptx::type::bf16x2: return formats::bf16;
    case ptx::type::e4m3x2: return formats::e4m3;
    case ptx::type::e5m2x2: return formats::e5m2;
    case ptx::type::tf32: return formats::tf32;
    case ptx::type::f64: return formats::f64;
    default: return formats::f32;
  }
}

}  // namespace ktest::detail::sim::instructions::alu
