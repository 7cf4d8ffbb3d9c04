// Defines the search for mismatches. It runs once for each element, so the build systems optimise it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include <ktest/data/mismatches.hpp>

namespace ktest::detail::data {

[[nodiscard]] inline double error_between(core::number actual, core::number given, core::tolerance allowed) {
  const core::number expected = as_expected(actual.type, given, allowed);
  if (!is_finite(actual) || !is_finite(expected)) return 0;
  return allowed.what == core::tolerance::kind::error ? absolute_error(actual, expected)
                                                      : ulps_between(actual, expected);
}

/// The first index in [first, last) that is not clearly a match. It uses the host's own arithmetic, for speed.
template <class Actual, class Expected>
[[nodiscard]] std::size_t skip_small_errors(const void* actual, const void* expected, std::size_t first,
                                            std::size_t last, core::tolerance allowed) {
  for (; first < last; ++first) {
    const double theirs = static_cast<const Expected*>(expected)[first];
    const double error = std::fabs(static_cast<const Actual*>(actual)[first] - theirs);
    const bool is_finite = same_bits<word>(error) < binary64().infinity();
    if (!is_finite || !(error <= allowed.amount + allowed.relative * std::fabs(theirs))) break;
  }
  return first;
}

/// Null for the types and tolerances that have no such fast path.
[[nodiscard]] inline auto* choose_skip(core::number_type actual, core::number_type expected, core::tolerance allowed) {
  const auto is_native = [](core::number_type type) { return is_floating(type) && type.bytes >= 4; };
  auto* const skip = actual.bytes == 4
                         ? (expected.bytes == 4 ? skip_small_errors<float, float> : skip_small_errors<float, double>)
                         : (expected.bytes == 4 ? skip_small_errors<double, float> : skip_small_errors<double, double>);
  return allowed.what == core::tolerance::kind::error && is_native(actual) && is_native(expected) ? skip : nullptr;
}

mismatches find_mismatches(const number_ranges& both, const core::tolerance& allowed) {
  const auto& [actual, expected] = both.sides;
  const bool same_type = actual.type.kind == expected.type.kind && actual.type.bytes == expected.type.bytes;
  const std::size_t common = std::min(actual.count, expected.count);
  auto* const skip = both.unwritten.knows_of_any() ? nullptr : choose_skip(actual.type, expected.type, allowed);
  mismatches found;
  for (std::size_t index = 0; index < common; ++index) {
    if (skip != nullptr) index = skip(actual.first, expected.first, index, common, allowed);
    if (index == common) break;
    const core::number ours = element_of(actual, index);
    const core::number theirs = element_of(expected, index);
    const bool is_unwritten = both.is_unwritten(0, index) || both.is_unwritten(1, index);
    if (!is_unwritten && ((same_type && ours.bits == theirs.bits) || is_near(ours, theirs, allowed))) continue;
    found.add(index, is_unwritten, is_unwritten ? 0 : error_between(ours, theirs, allowed));
  }
  return found;
}

}  // namespace ktest::detail::data
