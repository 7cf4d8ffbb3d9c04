// What a finding about a tensor copy says of its box.
#pragma once

#include <cstdint>
#include <string>

#include <ktest/sim/memory/tensor_map.hpp>
#include <ktest/sim/model/finding.hpp>

namespace ktest::detail::sim::instructions::sync {

void describe_box(model::finding& found, const sim::memory::tensor_map& map, const std::int64_t* corner) {
  const auto list = [&](unsigned first, auto value_of) {
    std::string text;
    for (unsigned axis = first; axis < map.rank(); ++axis)
      text += (text.empty() ? "" : ", ") + std::to_string(value_of(axis));
    return "{" + text + "}";
  };
  found.summary += " by a tensor copy";
  found.detail += "its box of " + list(0, [&](unsigned axis) { return map.box[axis]; }) + " elements starts at " +
                  list(0, [&](unsigned axis) { return corner[axis]; }) + "\nits map has the sizes " +
                  list(0, [&](unsigned axis) { return std::uint64_t{map.last_indices[axis]} + 1; }) + ", the strides " +
                  list(1, [&](unsigned axis) { return map.strides[axis - 1]; }) + " and " +
                  std::to_string(map.element_bytes()) + "-byte elements\n";
}

}  // namespace ktest::detail::sim::instructions::sync
