// Why two ranges do not match, in a few lines however long they are.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include <ktest/core/harness.hpp>
#include <ktest/data/coordinates.hpp>
#include <ktest/data/mismatches.hpp>
#include <ktest/runner/format/map_text.hpp>
#include <ktest/runner/format/number_text.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::runner::format {

/// How many neighbours of a mismatch are shown on each side.
inline constexpr std::size_t shown_neighbours = 2;

/// Two ranges of numbers or of objects. Side 0 is the actual one. An index counts the components of vector types.
struct compared_ranges {
  std::size_t counts[2];
  unsigned components[2];
  std::vector<std::size_t> shape;  // empty unless one of them is a tensor
  std::size_t compared = 0;

  [[nodiscard]] virtual std::string text(int side, std::size_t index) const = 0;
  [[nodiscard]] virtual std::string difference(std::size_t index) const {
    return text(0, index) + " against " + text(1, index);
  }

  [[nodiscard]] std::string place(std::size_t index) const {
    const std::string element =
        data::list_text(data::coordinates_of(index / components[0], shape.empty() ? decltype(shape){1} : shape));
    return components[0] > 1 ? element + "." + "xyzw"[index % components[0]] : element;
  }

  [[nodiscard]] const char* noun() const { return components[0] > 1 || components[1] > 1 ? "component" : "element"; }

 protected:
  compared_ranges() = default;
  ~compared_ranges() = default;
};

[[nodiscard]] inline std::string neighbours_line(const compared_ranges& both, std::size_t index) {
  const std::size_t row =
      both.shape.empty() ? std::min(both.counts[0], both.counts[1]) : both.shape.back() * both.components[0];
  const std::size_t first = index - std::min(index % row, shown_neighbours);
  const std::size_t last = index + std::min(row - 1 - index % row, shown_neighbours);
  if (first == last) return "";
  std::string values[2];
  for (const int side : {0, 1}) {
    for (std::size_t each = first; each <= last; ++each)
      values[side] += (each > first ? ", " : "") + both.text(side, each);
  }
  return "  " + both.place(first) + " to " + both.place(last) + ": " + values[0] + " against " + values[1] + "\n";
}

/// Empty when nothing differs.
[[nodiscard]] inline std::string mismatch_text(const compared_ranges& both, const data::mismatches& found) {
  std::string text;
  if (both.counts[0] != both.counts[1]) {
    text = "the lengths differ: " + std::to_string(both.counts[0]) + " against " + std::to_string(both.counts[1]) +
           (both.noun() == std::string("element") ? "\n" : " components\n");
  }
  if (found.count == 0) return text;

  text += std::to_string(found.count) + " of " + support::counted(both.compared, both.noun()) +
          (found.count == 1 ? " differs" : " differ");
  text += found.unwritten > 0 ? "; " + std::to_string(found.unwritten) + " never written\n" : "\n";
  const auto line = [&](const std::string& which, std::size_t index) {
    return which + "at " + both.place(index) + ": " + both.difference(index) + "\n";
  };
  text += line(found.count > 1 ? "first " : "", found.first) + neighbours_line(both, found.first);
  if (found.count == 1) return text;
  if (found.map == nullptr) {
    text += line("last ", found.last) + neighbours_line(both, found.last);
    return found.error.amount > 0 ? text + line("largest error ", found.error.index) : text;
  }
  const auto largest = [&](const std::string& kind, data::peak error) {
    if (error.amount == 0) return std::string();
    return "largest " + kind + " error " + support::rounded_text(error.amount, 3) + " at " + both.place(error.index) +
           ": " + both.text(0, error.index) + " against " + both.text(1, error.index) + "\n";
  };
  return text + largest("absolute", found.absolute_error) + largest("relative", found.relative_error) +
         axes_text(*found.map) + map_legend(*found.map);
}

struct compared_numbers final : compared_ranges {
  data::number_ranges both{};
  core::tolerance allowed{};

  [[nodiscard]] std::string text(int side, std::size_t index) const override {
    if (both.is_unwritten(side, index)) return "unwritten";
    const core::number value = data::element_of(both.sides[side], index);
    return data::is_nan(value) ? "nan" : number_text(value);  // even if it has poison's bits
  }

  [[nodiscard]] std::string difference(std::size_t index) const override {
    if (both.is_unwritten(0, index) || both.is_unwritten(1, index)) return compared_ranges::difference(index);
    return distance_text(data::element_of(both.sides[0], index), data::element_of(both.sides[1], index), allowed);
  }
};

struct compared_objects final : compared_ranges {
  core::object_range sides[2]{};
  data::unwritten_bytes unwritten;

  [[nodiscard]] const char* at(int side, std::size_t index) const {
    return static_cast<const char*>(sides[side].first) + index * sides[side].bytes;
  }
  [[nodiscard]] bool is_unwritten(int side, std::size_t index) const {
    const auto looks_poisoned = [&](int which) { return data::is_poison(at(which, index), sides[which].bytes); };
    return sides[side].is_plain && unwritten.has(side, index, sides[side].bytes, looks_poisoned);
  }
  [[nodiscard]] std::string text(int side, std::size_t index) const override {
    return is_unwritten(side, index) ? "unwritten" : sides[side].show(at(side, index)).c_str();
  }
};

}  // namespace ktest::detail::runner::format
