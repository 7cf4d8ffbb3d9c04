// Why two ranges do not match, in a few lines however long they are.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include <ktest/core/harness.hpp>
#include <ktest/data/mismatches.hpp>
#include <ktest/runner/format/number_text.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::runner::format {

/// `Sides` has `count(side)`, `text(side, index)`, `place(index)`, `difference(index)` and a `noun`; side 0 is the
/// actual one. Empty when nothing differs.
template <class Sides>
[[nodiscard]] std::string describe_mismatches(const Sides& sides, const data::mismatches& found) {
  std::vector<std::string> lines;
  if (sides.count(0) != sides.count(1)) {
    lines.push_back("the lengths differ: " + std::to_string(sides.count(0)) + " against " +
                    std::to_string(sides.count(1)));
    if (sides.noun != std::string("element")) lines.back().append(" ").append(sides.noun).append("s");
  }
  if (found.count == 0) return support::join(lines, "\n");

  const std::size_t common = std::min(sides.count(0), sides.count(1));
  lines.push_back(std::to_string(found.count) + " of " + support::counted(common, sides.noun) +
                  (found.count == 1 ? " differs" : " differ"));
  if (found.unwritten > 0) lines.back() += "; " + std::to_string(found.unwritten) + " never written";
  const auto add = [&](const char* which, std::size_t index) {
    lines.push_back(which + ("at " + sides.place(index)) + ": " + sides.difference(index));
  };
  const auto add_neighbours = [&](std::size_t index) {
    constexpr std::size_t reach = 2;
    const std::size_t first = index - std::min(index, reach);
    const std::size_t last = std::min(index + reach, common - 1);
    if (first == last) return;
    std::vector<std::string> values[2];
    for (const int side : {0, 1}) {
      for (std::size_t each = first; each <= last; ++each) values[side].push_back(sides.text(side, each));
    }
    lines.push_back("  " + sides.place(first) + " to " + sides.place(last) + ": " + support::join(values[0], ", ") +
                    " against " + support::join(values[1], ", "));
  };
  add(found.count > 1 ? "first " : "", found.first);
  add_neighbours(found.first);
  if (found.count == 1) return support::join(lines, "\n");
  add("last ", found.last);
  add_neighbours(found.last);
  if (found.largest_error > 0) add("largest error ", found.largest);
  return support::join(lines, "\n");
}

struct number_sides {
  const data::number_ranges& both;
  core::tolerance allowed;
  const core::number_range* ranges = both.sides;
  const char* noun = ranges[0].components > 1 || ranges[1].components > 1 ? "component" : "element";

  [[nodiscard]] std::size_t count(int side) const { return ranges[side].count; }

  [[nodiscard]] std::string text(int side, std::size_t index) const {
    if (both.is_unwritten(side, index)) return "unwritten";
    const core::number value = data::element_of(ranges[side], index);
    return data::is_nan(value) ? "nan" : number_text(value);  // even if it has poison's bits
  }

  [[nodiscard]] std::string place(std::size_t index) const {
    const unsigned components = ranges[0].components;
    const std::string element = "[" + std::to_string(index / components) + "]";
    return components > 1 ? element + "." + "xyzw"[index % components] : element;
  }

  [[nodiscard]] std::string difference(std::size_t index) const {
    if (both.is_unwritten(0, index) || both.is_unwritten(1, index))
      return text(0, index) + " against " + text(1, index);
    return distance_text(data::element_of(ranges[0], index), data::element_of(ranges[1], index), allowed);
  }
};

[[nodiscard]] inline std::string mismatch_text(const data::number_ranges& both, const core::tolerance& allowed) {
  return describe_mismatches(number_sides{both, allowed}, data::find_mismatches(both, allowed));
}

struct object_sides {
  core::object_range ranges[2];
  data::unwritten_bytes unwritten;
  const char* noun = "element";

  [[nodiscard]] std::size_t count(int side) const { return ranges[side].count; }
  [[nodiscard]] const char* at(int side, std::size_t index) const {
    return static_cast<const char*>(ranges[side].first) + index * ranges[side].bytes;
  }
  [[nodiscard]] bool is_unwritten(int side, std::size_t index) const {
    const auto looks_poisoned = [&](int which) { return data::is_poison(at(which, index), ranges[which].bytes); };
    return ranges[side].is_plain && unwritten.has(side, index, ranges[side].bytes, looks_poisoned);
  }
  [[nodiscard]] std::string text(int side, std::size_t index) const {
    return is_unwritten(side, index) ? "unwritten" : ranges[side].show(at(side, index)).c_str();
  }
  [[nodiscard]] static std::string place(std::size_t index) { return "[" + std::to_string(index) + "]"; }
  [[nodiscard]] std::string difference(std::size_t index) const {
    return text(0, index) + " against " + text(1, index);
  }
};

[[nodiscard]] inline std::string mismatch_text(const object_sides& sides, bool (*are_equal)(const void*, const void*)) {
  data::mismatches found;
  for (std::size_t index = 0; index < std::min(sides.count(0), sides.count(1)); ++index) {
    const bool is_unwritten = sides.is_unwritten(0, index) || sides.is_unwritten(1, index);
    if (is_unwritten || !are_equal(sides.at(0, index), sides.at(1, index))) found.add(index, is_unwritten, 0);
  }
  return describe_mismatches(sides, found);
}

}  // namespace ktest::detail::runner::format
