// Takes out of names what changes from one build to the next: hashes, and the numbers that a compiler counts up.
#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/binary/common/kernel_name.hpp>
#include <ktest/support/glob.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen {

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
  // This name is ktest's own affair.
  if (support::starts_with(name, "_ZN5ktest6detail3dsl13kernel_around")) {
    return "kernel_around" + std::string(name.substr(std::min(name.rfind("_param_"), name.size())));
  }
  std::string result;
  while (!name.empty()) {
    // A length may follow the digits that end the name before it, so one is tried at each digit.
    std::string_view rest = name;
    const std::string_view scope = name[0] != '0' ? binary::take_counted(rest) : "";
    const auto* const rule = std::find_if(std::begin(hashed), std::end(hashed),
                                          [&](const auto& each) { return support::glob_matches(each[0], scope); });
    result += rule != std::end(hashed) ? (*rule)[1] : name.substr(0, 1);
    name = rule != std::end(hashed) ? rest : name.substr(1);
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

/// Numbers names anew, in the order in which they appear. So which are the same still shows.
class renumbering {
 public:
  /// A name is numbered if it is one of these stems, then a digit, then only digits and underscores.
  renumbering(std::initializer_list<std::string_view> stems) : stems_(stems) {}

  /// False, and nothing is changed, for any other name.
  bool apply(std::string& name) {
    for (const std::string_view stem : stems_) {
      const bool is_numbered = support::starts_with(name, stem) &&
                               name.find_first_of(digits, stem.size()) == stem.size() &&
                               name.find_first_not_of("0123456789_", stem.size()) == std::string::npos;
      if (!is_numbered) continue;
      std::map<std::string, std::size_t>& known = numbers_[stem];
      name = std::string(stem) + std::to_string(known.try_emplace(name, known.size() + 1).first->second);
      return true;
    }
    return false;
  }

  void restart() { numbers_.clear(); }

 private:
  std::vector<std::string_view> stems_;
  std::map<std::string_view, std::map<std::string, std::size_t>> numbers_;
};

/// The line, with `change(word)` applied to each run of letters, digits, '_' and these further characters.
template <class Change>
[[nodiscard]] std::string with_words_changed(std::string_view line, std::string_view further, const Change& change) {
  const auto is_part = [&](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           further.find(c) != std::string_view::npos;
  };
  std::string result;
  for (auto at = line.begin(); at != line.end();) {
    const auto end = std::find_if_not(at, line.end(), is_part);
    std::string word(at, end != at ? end : at + 1);
    at += static_cast<std::ptrdiff_t>(word.size());
    if (is_part(word[0])) change(word);
    result += word;
  }
  return result;
}

}  // namespace ktest::detail::codegen
