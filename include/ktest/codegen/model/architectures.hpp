// Sets of architectures, and how tests name them: in ktest::arch("sm_80+"), and in prefixes such as SM80-PLUS.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/binary/common/architecture.hpp>
#include <ktest/binary/nvidia/occupancy.hpp>
#include <ktest/codegen/model/settings.hpp>
#include <ktest/support/ranges.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen {
inline namespace model {

using binary::architecture;

/// Sorted, with NVIDIA's first.
class architecture_set {
 public:
  void add(architecture target) {
    if (has(target)) return;
    items_.push_back(target);
    for (std::size_t at = items_.size() - 1; at > 0 && items_[at] < items_[at - 1]; --at)
      std::swap(items_[at], items_[at - 1]);
  }

  [[nodiscard]] bool has(architecture target) const { return support::has(*this, target); }
  [[nodiscard]] bool empty() const { return items_.empty(); }
  [[nodiscard]] const architecture* begin() const { return items_.data(); }
  [[nodiscard]] const architecture* end() const { return items_.data() + items_.size(); }

  /// "sm_75, sm_90".
  [[nodiscard]] std::string names() const {
    std::string text;
    for (const architecture target : *this) text += (text.empty() ? "" : ", ") + target.name();
    return text;
  }

 private:
  std::vector<architecture> items_;
};

struct architecture_range {
  enum class kind { invalid, exactly, and_later };

  kind what = kind::invalid;
  architecture first{};

  explicit operator bool() const { return what != kind::invalid; }

  /// sm_90a is an architecture of its own: "sm_90+" includes it, "sm_90" does not.
  [[nodiscard]] bool includes(architecture target) const {
    return what == kind::exactly ? target == first : !target.is_amd && target.number >= first.number;
  }
};

struct architecture_spelling {
  std::string_view nvidia;
  std::string_view and_later;
  std::string_view amd;
  std::string_view amd_digits;
};

inline constexpr architecture_spelling as_option{"sm_", "+", "gfx", "0123456789abcdef"};
inline constexpr architecture_spelling as_prefix{"SM", "-PLUS", "GFX", "0123456789ABCDEF"};

[[nodiscard]] inline architecture_range parse_range(std::string_view text, const architecture_spelling& spelling) {
  architecture_range range{architecture_range::kind::exactly};
  if (support::starts_with(text, spelling.amd)) {
    text.remove_prefix(spelling.amd.size());
    if (text.size() < 3 || text.size() > 4 || text.find_first_not_of(spelling.amd_digits) != std::string_view::npos)
      return {};
    range.first.is_amd = true;
    for (const char digit : text)
      range.first.number = range.first.number * 16 + static_cast<unsigned>(spelling.amd_digits.find(digit));
    return range;
  }
  if (!support::starts_with(text, spelling.nvidia)) return {};
  text.remove_prefix(spelling.nvidia.size());
  if (support::ends_with(text, spelling.and_later)) {
    range.what = architecture_range::kind::and_later;
    text.remove_suffix(spelling.and_later.size());
  } else if (support::ends_with(text, "a") || support::ends_with(text, "f")) {
    range.first.variant = text.back();
    text.remove_suffix(1);
  }
  range.first.number = static_cast<unsigned>(support::parse_integer<std::size_t>(text).value_or(0));
  return range.first.number < 10 || text.size() > 3 || text[0] == '0' ? architecture_range{} : range;
}

/// Whether the range includes a real GPU. Numbers of the generations just after the newest known one are accepted.
[[nodiscard]] inline bool may_exist(architecture_range range) {
  const unsigned number = range.first.number;
  if (range.first.is_amd) {
    constexpr unsigned families[][2] = {{0x600, 0x602},   {0x700, 0x705},   {0x801, 0x803},   {0x805, 0x805},
                                        {0x810, 0x810},   {0x900, 0x900},   {0x902, 0x902},   {0x904, 0x904},
                                        {0x906, 0x906},   {0x908, 0x90a},   {0x90c, 0x90c},   {0x940, 0x942},
                                        {0x950, 0x950},   {0x1010, 0x1013}, {0x1030, 0x1036}, {0x1100, 0x1103},
                                        {0x1150, 0x1153}, {0x1170, 0x1172}, {0x1200, 0x1201}, {0x1250, 0x14ff}};
    return support::any_of(families, [&](const unsigned* ends) { return number >= ends[0] && number <= ends[1]; });
  }
  constexpr unsigned others[] = {20, 21, 30, 32, 35, 37, 107};
  if (number >= 150) return false;
  if (range.what == architecture_range::kind::and_later || number > 121) return true;
  if (number < (range.first.variant == 'f' ? 100U : range.first.variant == 'a' ? 90U : 0U)) return false;
  return binary::nvidia::find_multiprocessor(number) != nullptr || support::has(others, number);
}

/// Those of --arch.
[[nodiscard]] inline architecture_set further_architectures(const settings& chosen) {
  architecture_set result;
  for (const std::string& name : chosen.further_architectures) result.add(parse_range(name, as_option).first);
  return result;
}

}  // namespace model
}  // namespace ktest::detail::codegen
