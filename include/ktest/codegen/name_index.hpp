// Kernels by a pattern over their qualified names, for ktest::kernels.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include <ktest/binary/common/kernel_name.hpp>
#include <ktest/support/glob.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen {

template <class Kernel>
class name_index {
 public:
  /// Under its name as written, and as it is with the inline namespaces. ktest's own kernels are left out.
  void add(const Kernel& entry) {
    const std::string full = binary::full_kernel_name(entry.entry_name);
    if (binary::is_ktests_own(full)) return;
    const std::string written = binary::without_hidden_namespaces(full);
    by_name_.emplace(without_spaces(written), &entry);
    if (written != full) by_name_.emplace(without_spaces(full), &entry);
  }

  /// In the order of their names. Template arguments count only if the pattern has '<', and spaces never do.
  [[nodiscard]] std::vector<const Kernel*> matching(std::string_view written_pattern) const {
    std::string pattern = without_spaces(written_pattern);
    if (support::starts_with(pattern, "::")) pattern.erase(0, 2);
    const bool with_arguments = support::contains(pattern, "<");
    const std::string start = pattern.substr(0, pattern.find_first_of("*?"));
    const bool is_literal = start.size() == pattern.size();

    std::vector<const Kernel*> found;
    std::unordered_set<const Kernel*> seen;
    const auto search = [&](const std::string& prefix, bool whole) {
      for (auto next = by_name_.lower_bound(prefix); next != by_name_.end(); ++next) {
        const std::string_view name = next->first;
        if (whole ? name != prefix : !support::starts_with(name, prefix)) break;
        const std::string_view compared = with_arguments ? name : name.substr(0, name.find('<'));
        if (support::glob_matches(pattern, compared) && seen.insert(next->second).second) found.push_back(next->second);
      }
    };
    search(start, is_literal);
    if (is_literal) search(start + '<', false);
    return found;
  }

  /// Some names to show when nothing matches: those with the pattern's last word, or else the first few.
  [[nodiscard]] std::vector<std::string> suggestions(std::string_view pattern, std::size_t most) const {
    std::string_view word = pattern.substr(0, pattern.find('<'));
    word = word.substr(0, word.find_last_not_of("*?") + 1);
    word.remove_prefix(word.find_last_of(":*?") + 1);
    std::vector<std::string> names;
    for (const std::string_view wanted : {word, std::string_view()}) {
      for (auto next = by_name_.begin(); next != by_name_.end() && names.size() < most; ++next) {
        if (!support::contains(next->first, wanted)) continue;
        const std::string name = binary::kernel_name(next->second->entry_name);
        if (std::find(names.begin(), names.end(), name) == names.end()) names.push_back(name);
      }
      if (!names.empty()) break;
    }
    return names;
  }

 private:
  static std::string without_spaces(std::string_view text) { return support::join(support::split(text, ' '), ""); }

  std::multimap<std::string, const Kernel*> by_name_;
};

}  // namespace ktest::detail::codegen
