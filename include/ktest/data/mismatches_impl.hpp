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

inline void add_errors(mismatches& found, std::size_t index, core::number actual, core::number expected,
                       core::tolerance allowed) {
  found.error.add(index, error_between(actual, expected, allowed));
  if (found.map == nullptr || !is_finite(actual) || !is_finite(expected)) return;
  found.absolute_error.add(index, absolute_error(actual, expected));
  const double size = magnitude_of(parts_of(expected).rounded());
  if (size > 0) found.relative_error.add(index, absolute_error(actual, expected) / size);
}

void find_mismatches(const number_ranges& both, index_run indices, const core::tolerance& allowed, mismatches& found) {
  const auto& [actual, expected] = both.sides;
  const bool same_bits_match =
      actual.type.kind == expected.type.kind && actual.type.bytes == expected.type.bytes && !allowed.rejects_nan;
  auto* const skip = both.unwritten.knows_of_any() ? nullptr : choose_skip(actual.type, expected.type, allowed);
  for (std::size_t index = indices.first; index < indices.end; ++index) {
    if (skip != nullptr) index = skip(actual.first, expected.first, index, indices.end, allowed);
    if (index == indices.end) break;
    const core::number ours = element_of(actual, index);
    const core::number theirs = element_of(expected, index);
    const bool is_unwritten = both.is_unwritten(0, index) || both.is_unwritten(1, index);
    if (!is_unwritten && ((same_bits_match && ours.bits == theirs.bits) || is_near(ours, theirs, allowed))) continue;
    found.add(index, is_unwritten);
    if (!is_unwritten) add_errors(found, index, ours, theirs, allowed);
  }
}

double tolerance_used(core::number actual, core::number expected, const core::tolerance& allowed) {
  const double error = error_between(actual, expected, allowed);
  return error > 0 ? error / allowed_error(expected, allowed) : 0;
}

void find_most_used(const number_ranges& both, index_run indices, const core::tolerance& allowed, peak& worst) {
  for (std::size_t index = indices.first; index < indices.end; ++index)
    worst.add(index, tolerance_used(element_of(both.sides[0], index), element_of(both.sides[1], index), allowed));
}

}  // namespace ktest::detail::data
