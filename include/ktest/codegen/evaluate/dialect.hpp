// How ktest reads FileCheck directives: architectures as prefixes, and the options of a suite's FILECHECK comment.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/codegen/evaluate/impossible_patterns.hpp>
#include <ktest/codegen/model/architectures.hpp>
#include <ktest/codegen/model/verdict.hpp>
#include <ktest/match/match.hpp>
#include <ktest/support/words.hpp>

namespace ktest::detail::codegen::evaluate {

class dialect final : public match::dialect {
 public:
  explicit dialect(view looked_at) : looked_at_(looked_at) {}

  /// Until this is called every prefix is inactive, so parsing finds just the mistakes that depend on no architecture.
  void select(architecture target) { target_ = target; }

  [[nodiscard]] match::prefix_role role_of(std::string_view prefix) const override {
    const architecture_range range = parse_range(prefix, as_prefix);
    const bool names_architecture = range && may_exist(range);
    if (!names_architecture && prefix != "CHECK" && !support::has(prefixes, prefix)) return match::prefix_role::unknown;
    if (names_architecture) (range.first.is_amd ? names_amd : names_nvidia) = true;
    const bool applies = target_.number != none && (!names_architecture || range.includes(target_));
    return applies ? match::prefix_role::active : match::prefix_role::inactive;
  }

  [[nodiscard]] std::string why_unknown(std::string_view directive_name) const override {
    const architecture_range range = parse_range(match::prefix_of(directive_name), as_prefix);
    if (!range) return "";
    return "there is no architecture " + range.first.name() +
           ", so this directive would never apply\nname one that exists, as in SM80, SM90a, SM80-PLUS or GFX90A";
  }

  [[nodiscard]] std::string why_never_matches(std::string_view plain) const override {
    return why_impossible(plain, looked_at_);
  }

  /// Adds the options of a FILECHECK comment. Returns what is wrong with them, or "".
  [[nodiscard]] std::string add_options(std::string_view line) {
    const std::optional<std::vector<std::string>> words = support::split_words(line);
    if (!words) return "a quote is left open";
    for (std::size_t at = 0; at < words->size(); ++at) {
      const std::string& word = (*words)[at];
      // FileCheck takes one dash or two, and a value after '=' or as the next word.
      std::string_view rest = word;
      const bool has_dash = match::consume(rest, "-");
      if (has_dash) match::consume(rest, "-");
      const std::string_view name =
          !has_dash ? "" : match::take(rest, support::starts_with(rest, "D") ? 1 : rest.find('='));
      const bool is_switch = name == "match-full-lines" || name == "allow-unused-prefixes";
      if (is_switch && rest.empty()) {
        (name[0] == 'm' ? match_full_lines : allows_unused_prefixes) = true;
        continue;
      }
      if (name != "D" && name != "implicit-check-not" && name != "check-prefix" && name != "check-prefixes") {
        return "unknown option " + match::quote(word) +
               "\nFILECHECK takes --check-prefixes=A,B, --match-full-lines, --implicit-check-not=PATTERN, -DNAME=VALUE "
               "and --allow-unused-prefixes";
      }
      if (rest.empty() && at + 1 < words->size()) {
        rest = (*words)[++at];
      } else if (name != "D") {
        match::consume(rest, "=");
      }
      if (rest.empty()) return match::quote(word) + " needs a value";
      if (name[0] != 'c') {
        (name == "D" ? definitions : implicit_nots).push_back(std::string(rest));
      } else if (std::string problem = add_prefixes(rest); !problem.empty()) {
        return problem;
      }
    }
    return "";
  }

  std::vector<std::string> prefixes;  // beside CHECK and the architectures
  bool allows_unused_prefixes = false;
  mutable bool names_amd = false;  // whether any prefix so far has named one of this vendor's architectures
  mutable bool names_nvidia = false;

 private:
  static constexpr unsigned none = ~0U;

  std::string add_prefixes(std::string_view list) {
    for (const std::string_view prefix : support::split(list, ',')) {
      std::string_view rest = prefix;
      if (match::take_directive_name(rest).empty() || !rest.empty()) {
        return match::quote(prefix) +
               " cannot be a prefix\nuse letters, digits, '-' and '_', and put no space after a comma";
      }
      prefixes.push_back(std::string(prefix));
    }
    return "";
  }

  view looked_at_;
  architecture target_{none};
};

}  // namespace ktest::detail::codegen::evaluate
