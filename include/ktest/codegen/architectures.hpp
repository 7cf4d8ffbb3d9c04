// How a test names architectures: in ktest::arch("sm_80+"), and in prefixes such as SM80-PLUS.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/binary/common/architecture.hpp>
#include <ktest/codegen/model/settings.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen {

struct architecture_range {
  enum class kind { exactly, and_later };

  kind what;
  binary::architecture first{};

  /// sm_90a is an architecture of its own: "sm_90+" includes it, "sm_90" does not.
  [[nodiscard]] bool includes(binary::architecture target) const {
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

[[nodiscard]] inline std::optional<architecture_range> parse_range(std::string_view text,
                                                                   const architecture_spelling& spelling) {
  if (support::starts_with(text, spelling.amd)) {
    text.remove_prefix(spelling.amd.size());
    if (text.size() < 3 || text.size() > 4) return std::nullopt;
    if (text.find_first_not_of(spelling.amd_digits) != std::string_view::npos) return std::nullopt;
    binary::architecture named{0, 0, true};
    for (const char digit : text)
      named.number = named.number * 16 + static_cast<unsigned>(spelling.amd_digits.find(digit));
    return architecture_range{architecture_range::kind::exactly, named};
  }
  if (!support::starts_with(text, spelling.nvidia)) return std::nullopt;
  text.remove_prefix(spelling.nvidia.size());

  architecture_range range{architecture_range::kind::exactly};
  if (support::ends_with(text, spelling.and_later)) {
    range.what = architecture_range::kind::and_later;
    text.remove_suffix(spelling.and_later.size());
  } else if (support::ends_with(text, "a") || support::ends_with(text, "f")) {
    range.first.variant = text.back();
    text.remove_suffix(1);
  }
  range.first.number = support::parse_integer<unsigned>(text).value_or(0);
  if (range.first.number < 10 || text.size() > 3 || text[0] == '0') return std::nullopt;
  return range;
}

[[nodiscard]] inline std::set<binary::architecture> further_architectures(const settings& chosen) {
  std::set<binary::architecture> result;
  for (const std::string& name : chosen.further_architectures) result.insert(parse_range(name, as_option)->first);
  return result;
}

/// "sm_75, sm_90".
[[nodiscard]] inline std::string names_of(const std::set<binary::architecture>& targets) {
  std::vector<std::string> names;
  names.reserve(targets.size());
  for (const binary::architecture target : targets) names.push_back(target.name());
  return support::join(names, ", ");
}

}  // namespace ktest::detail::codegen
