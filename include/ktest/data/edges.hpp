// The values of ktest::edge_values. Users' recorded results depend on them, so neither they nor their order may change.
#pragma once

#include <vector>

#include <ktest/core/number.hpp>
#include <ktest/data/floating.hpp>

namespace ktest::detail::data {

/// The same bits whether the type is signed or not.
[[nodiscard]] inline std::vector<word> integer_edges(unsigned bytes) {
  const word width = 8ULL * bytes;
  const word middle = 1ULL << width / 2;
  const word top = 1ULL << (width - 1);
  const word ones = 2 * top - 1;
  const word alternating = ones / 3;
  // clang-format off
  return {0, 1, 2, 3, width - 1, width, middle - 1, middle, alternating, top - 2, top - 1,
          top, top + 1, 2 * alternating, ones - middle + 1, ones - 1, ones};
  // clang-format on
}

[[nodiscard]] inline std::vector<word> floating_edges(floating_format format) {
  const auto bits = [&](double value) { return narrow(format, value); };
  const auto precision = static_cast<double>(format.least_normal());
  std::vector<word> edges;
  for (const word magnitude : {0ULL, 1ULL, format.least_normal() - 1, format.least_normal(), bits(1 / precision),
                               bits(0.5), bits(1) - 1, bits(1), bits(1) + 1, bits(1.5), bits(2), bits(2.5),
                               bits(2 * precision), format.infinity() - 1, format.infinity()}) {
    if (magnitude >= format.least_nan()) continue;
    edges.insert(edges.end(), {magnitude, magnitude | format.sign()});
  }
  edges.push_back(format.quiet_nan());
  return edges;
}

[[nodiscard]] inline std::vector<word> edges_of(core::number_type type) {
  if (type.kind == core::value_kind::boolean) return {0, 1};
  return is_floating(type) ? floating_edges(format_of(type)) : integer_edges(type.bytes);
}

}  // namespace ktest::detail::data
