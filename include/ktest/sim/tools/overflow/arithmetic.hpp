// The integer arithmetic from which indices are made, done once as the device does it and once without overflow.
#pragma once

#include <cstdint>
#include <string_view>
#include <utility>

#include <ktest/sim/model/sites.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::sim::tools::overflow {

using namespace model;

enum class operation : std::uint8_t {
  not_read_yet,
  other,
  compare_unsigned,  // 64-bit, for order
  copy,              // also to another width
  select,
  add,
  subtract,
  combine,  // an `or`, which compilers use for a sum without carries
  shift,
  multiply,
  multiply_add,
};

[[nodiscard]] inline operation operation_of(std::string_view opcode, int sources) {
  std::string_view name = opcode;
  int types = 0;
  const auto take_type = [&] {
    for (const std::string_view type : {".s32", ".u32", ".b32", ".s64", ".u64", ".b64"}) {
      if (!support::ends_with(name, type)) continue;
      name.remove_suffix(type.size());
      return true;
    }
    return false;
  };
  while (take_type()) ++types;
  if (types == 0) return operation::other;
  if (support::ends_with(opcode, ".u64") && support::starts_with(name, "setp.") && name != "setp.eq" &&
      name != "setp.ne")
    return operation::compare_unsigned;
  // A statement may become several instructions, of which the others have fewer sources.
  if (sources == 1) {
    const bool copies =
        name == "mov" || name == "cvta.to.global" || name == "cvta.global" || (name == "cvt" && types == 2);
    return copies ? operation::copy : operation::other;
  }
  constexpr std::pair<std::string_view, operation> all[] = {{"selp", operation::select},
                                                            {"add", operation::add},
                                                            {"sub", operation::subtract},
                                                            {"or", operation::combine},
                                                            {"shl", operation::shift},
                                                            {"mul.lo", operation::multiply},
                                                            {"mul.wide", operation::multiply},
                                                            {"mad.lo", operation::multiply_add},
                                                            {"mad.wide", operation::multiply_add}};
  for (const auto& [each, does] : all) {
    if (each == name) return does;
  }
  return operation::other;
}

/// One lane's value of an operand.
struct number {
  enum class state : std::uint8_t {
    right,
    wrong,   // it is not `exact`, if read as signed
    unknown  // it comes from a wrong one in a way that may be meant, as a hash does
  };

  std::uint64_t actual = 0;
  std::int64_t exact = 0;
  std::int64_t index = 0;  // the part of `exact` that comes from 32 bits. In an address the rest is the base
  site_number origin = 0;  // the instruction that first overflowed
  state is = state::right;

  [[nodiscard]] static number of(std::int64_t value) { return {static_cast<std::uint64_t>(value), value}; }
  [[nodiscard]] static number unknown(std::uint64_t actual) { return {actual, 0, 0, 0, state::unknown}; }
};

/// Gives the result its state and its origin.
[[nodiscard]] inline number derived(number result, const number& left, const number& right, bool is_too_large) {
  const bool is_unknown = left.is == number::state::unknown || right.is == number::state::unknown;
  const bool has_wrong_source = left.is == number::state::wrong || right.is == number::state::wrong;
  result.origin = left.origin != 0 ? left.origin : right.origin;
  result.is = is_unknown || (is_too_large && has_wrong_source) ? number::state::unknown
              : has_wrong_source                               ? number::state::wrong
                                                               : number::state::right;
  return result;
}

[[nodiscard]] inline number sum(const number& left, const number& right) {
  number result{left.actual + right.actual};
  const bool is_too_large = __builtin_add_overflow(left.exact, right.exact, &result.exact) ||
                            __builtin_add_overflow(left.index, right.index, &result.index);
  return derived(result, left, right, is_too_large);
}

[[nodiscard]] inline number product(const number& left, const number& right) {
  if (left.is == number::state::right && right.is != number::state::right) return product(right, left);
  number result{left.actual * right.actual};
  const bool is_too_large = __builtin_mul_overflow(left.exact, right.exact, &result.exact) ||
                            __builtin_mul_overflow(left.index, right.exact, &result.index);
  return derived(result, left, right, is_too_large);
}

/// As it is kept in a 32-bit register, which the instruction at this site writes.
[[nodiscard]] inline number narrowed(number value, site_number site) {
  value.actual = static_cast<std::uint32_t>(value.actual);
  if (value.is == number::state::unknown) return value;
  if (value.exact == static_cast<std::int32_t>(value.actual)) return number::of(value.exact);
  return {value.actual, value.exact, value.exact, value.origin != 0 ? value.origin : site, number::state::wrong};
}

/// PTX does not say whether a sum is signed, so only this shows whether one between 2^31 and 2^32 has overflowed.
[[nodiscard]] inline number widened(number value, bool is_signed) {
  const auto low = static_cast<std::uint32_t>(value.actual);
  const std::int64_t wide = is_signed ? std::int64_t{static_cast<std::int32_t>(low)} : std::int64_t{low};
  if (value.is == number::state::right || (value.is == number::state::wrong && value.exact == wide))
    return number::of(wide);
  value.actual = static_cast<std::uint64_t>(wide);
  if (value.exact < 0) value.is = number::state::unknown;
  return value;
}

}  // namespace ktest::detail::sim::tools::overflow
