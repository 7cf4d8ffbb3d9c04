// Finds kernels by a pattern over their qualified names, for ktest::kernels.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/binary/common/kernel_name.hpp>
#include <ktest/support/glob.hpp>
#include <ktest/support/ranges.hpp>
#include <ktest/support/tables.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen {
inline namespace model {

class kernel_index {
 public:
  /// Indexes the name both with and without its inline namespaces. ktest's own kernels are left out.
  void add(std::string_view entry_name, std::size_t kernel) {
    const std::string full = binary::full_kernel_name(entry_name);
    if (binary::is_ktests_own(full)) return;
    const std::string written = binary::without_hidden_namespaces(full);
    by_name_.add(without_spaces(written), kernels_.size());
    if (written != full) by_name_.add(without_spaces(full), kernels_.size());
    kernels_.push_back(kernel);
    names_.push_back(written);
  }

  /// In the order of their names. Template arguments count only if the pattern has a '<', and spaces never do.
  [[nodiscard]] std::vector<std::size_t> matching(std::string_view written_pattern) const {
    std::string pattern = without_spaces(written_pattern);
    if (support::starts_with(pattern, "::")) pattern.erase(0, 2);
    const bool with_arguments = support::contains(pattern, "<");
    const std::string start = pattern.substr(0, pattern.find_first_of("*?"));
    const bool is_literal = start.size() == pattern.size();

    std::vector<std::size_t> found;
    support::number_index seen;
    const auto search = [&](const std::string& prefix, bool is_whole_name) {
      by_name_.visit_from(prefix, [&](std::string_view name, std::size_t position) {
        if (is_whole_name && name != prefix) return false;
        const std::string_view compared = with_arguments ? name : name.substr(0, name.find('<'));
        if (support::glob_matches(pattern, compared) && support::add_new(seen, position))
          found.push_back(kernels_[position]);
        return true;
      });
    };
    search(start, is_literal);
    if (is_literal) search(start + '<', false);
    return found;
  }

  /// Names to show when nothing matches: those that contain the pattern's last word, or else the first few.
  [[nodiscard]] std::vector<std::string> suggestions(std::string_view pattern, std::size_t most) const {
    std::string_view word = pattern.substr(0, pattern.find('<'));
    word = word.substr(0, word.find_last_not_of("*?") + 1);
    word.remove_prefix(word.find_last_of(":*?") + 1);
    std::vector<std::string> found;
    const auto add = [&](std::string_view name, std::size_t position) {
      if (support::contains(name, word) && !support::has(found, names_[position])) found.push_back(names_[position]);
      return found.size() < most;
    };
    by_name_.visit_from("", add);
    word = "";
    if (found.empty()) by_name_.visit_from("", add);
    return found;
  }

 private:
  static std::string without_spaces(std::string_view text) { return support::replace_all(text, " ", ""); }

  support::name_index by_name_;
  std::vector<std::size_t> kernels_;
  std::vector<std::string> names_;
};

}  // namespace model
}  // namespace ktest::detail::codegen
