// Removes from names what changes between builds: hashes, and the numbers that a compiler generates.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/binary/common/kernel_name.hpp>
#include <ktest/support/glob.hpp>
#include <ktest/support/tables.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen::snapshots {

inline constexpr std::string_view digits = "0123456789";

/// A mangled name without the scopes that are named after a file's hash, or after CCCL's version and architectures.
[[nodiscard]] inline std::string without_hashes(std::string_view name) {
  constexpr std::string_view hashed[][2] = {{"_GLOBAL__N_*", "12_GLOBAL__N_1"},
                                            {"_INTERNAL_*", "9_INTERNAL"},
                                            {"CUB_*_SM_*", ""},
                                            {"CUB_*_NS", ""},
                                            {"THRUST_*_NS", ""},
                                            {"_V_*_SM_*", ""}};
  if (const std::size_t at = name.find("__hip_cuid_"); at != std::string_view::npos) {
    return std::string(name.substr(0, at)) + "__hip_cuid";
  }
  name = binary::without_static_prefix(name);
  // The mangled name of ktest's wrapper may change between releases.
  if (support::starts_with(name, "_ZN5ktest6detail3dsl13kernel_around")) {
    return "kernel_around" + std::string(name.substr(std::min(name.rfind("_param_"), name.size())));
  }
  std::string result;
  while (!name.empty()) {
    // A length prefix may directly follow digits of the previous name, so one is tried at each digit.
    std::string_view rest = name;
    const std::string_view scope = name[0] != '0' ? binary::take_counted(rest) : "";
    const auto* const rule =
        support::find_if(hashed, [&](const std::string_view* each) { return support::glob_matches(each[0], scope); });
    result += rule != nullptr ? (*rule)[1] : name.substr(0, 1);
    name = rule != nullptr ? rest : name.substr(1);
  }
  return result;
}

/// Removes each `marker` that a number follows, and that number.
inline void erase_numbered(std::string& line, std::string_view marker) {
  for (std::size_t at = 0; (at = line.find(marker, at)) != std::string::npos;) {
    const std::size_t length = std::min(line.find_first_not_of(digits, at + marker.size()), line.size()) - at;
    if (length > marker.size()) line.erase(at, length);
    if (length == marker.size()) ++at;
  }
}

/// Renumbers names in the order of their first use, which preserves which of them are equal.
class renumbering {
 public:
  /// Applies to names that consist of one of these space-separated stems, a digit, and then only digits and
  /// underscores.
  explicit renumbering(std::string_view stems) : stems_(support::split(stems, ' ')) {}

  /// Returns false, and changes nothing, for any other name.
  bool apply(std::string& name) {
    for (const std::string_view stem : stems_) {
      const bool is_numbered = support::starts_with(name, stem) &&
                               name.find_first_of(digits, stem.size()) == stem.size() &&
                               name.find_first_not_of("0123456789_", stem.size()) == std::string::npos;
      if (!is_numbered) continue;
      support::name_index& known = numbers_.find_or_add(stem);
      if (!known.has(name)) known.add(name, known.size() + 1);
      name = std::string(stem) + std::to_string(known.find(name));
      return true;
    }
    return false;
  }

  void restart() { numbers_ = {}; }

 private:
  std::vector<std::string_view> stems_;
  support::stable_map<support::name_index> numbers_;
};

/// The line, with `change(word)` applied to each run of letters, digits, '_' and these further characters.
template <class Change>
[[nodiscard]] std::string with_words_changed(std::string_view line, std::string_view further, const Change& change) {
  const auto is_part = [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           further.find(c) != std::string_view::npos;
  };
  std::string result;
  for (std::size_t at = 0; at < line.size();) {
    std::size_t end = at;
    while (end < line.size() && is_part(line[end])) ++end;
    std::string word(line.substr(at, end != at ? end - at : 1));
    at += word.size();
    if (is_part(word[0])) change(word);
    result += word;
  }
  return result;
}

}  // namespace ktest::detail::codegen::snapshots
