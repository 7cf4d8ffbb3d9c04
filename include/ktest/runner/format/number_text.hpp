// Why two numbers do not match.
#pragma once

#include <string>

#include <ktest/core/number.hpp>
#include <ktest/data/nearness.hpp>
#include <ktest/runner/format/value_text.hpp>
#include <ktest/support/number.hpp>

namespace ktest::detail::runner::format {

[[nodiscard]] inline std::string number_text(core::number value) {
  return value_text({{value.bits}, value.type.bytes, value.type.kind, 0}, nullptr);
}

/// Beside a double, 0.1f is not 0.1.
[[nodiscard]] inline std::string text_beside(core::number value, core::number other) {
  const bool widens = data::is_floating(value.type) && data::is_floating(other.type) && other.type.bytes == 8;
  return number_text(widens ? data::round_to(other.type, value) : value);
}

[[nodiscard]] inline std::string invalid_tolerance_text(const core::tolerance& allowed) {
  const bool in_ulps = allowed.what == core::tolerance::kind::ulps;
  const std::string given = allowed.amount >= 0
                                ? "relative(" + support::shortest_text(allowed.relative)
                                : (in_ulps ? "ulps(" : "absolute(") + support::shortest_text(allowed.amount);
  return "ktest::" + given + ") makes no sense: a tolerance cannot be negative or NaN";
}

/// "1.5 against 2, off by 0.5 where 0.1 is allowed".
[[nodiscard]] inline std::string distance_text(core::number actual, core::number given,
                                               const core::tolerance& allowed) {
  const core::number expected = data::as_expected(actual.type, given, allowed);
  std::string values = text_beside(actual, expected) + " against " + text_beside(expected, actual);
  if (allowed.what == core::tolerance::kind::bitwise) {
    return values + ", in bits 0x" + hexadecimal_text(actual.bits) + " against 0x" + hexadecimal_text(expected.bits);
  }
  if (data::is_nan(actual) && data::is_nan(expected))
    return values + ", and under ktest::approx() a NaN matches nothing";
  if (!data::is_finite(actual) || !data::is_finite(expected)) return values;
  if (allowed.what == core::tolerance::kind::ulps) {
    const double distance = data::ulps_between(actual, expected);
    return values + ", off by " + support::shortest_text(distance) + (distance == 1 ? " ulp" : " ulps") +
           " where the tolerance is " + support::shortest_text(allowed.amount);
  }
  if (allowed.amount == 0 && allowed.relative == 0) return values;
  return values + ", off by " + support::shortest_text(data::absolute_error(actual, expected)) +
         " where the tolerance is " + support::shortest_text(data::allowed_error(expected, allowed));
}

}  // namespace ktest::detail::runner::format
