// The FileCheck pattern language, on any text. match_impl.hpp defines what is declared here.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ktest::detail::match {

/// Describes a directive that is malformed, or that a text does not satisfy.
struct diagnostic {
  static constexpr int in_options = -1;

  int line;               // 0-based, within the text of the directives; or `in_options`
  std::string directive;  // that line as written, trimmed
  std::string message;    // several lines: what went wrong, then the code around it or the remedy
};

enum class prefix_role { unknown, active, inactive };

/// FileCheck's options, and what the caller knows about prefixes and about the text to be matched.
class dialect {
 public:
  virtual ~dialect() = default;

  /// A prefix may contain '-', as SM80-PLUS does.
  [[nodiscard]] virtual prefix_role role_of(std::string_view prefix) const {
    return prefix == "CHECK" ? prefix_role::active : prefix_role::unknown;
  }

  /// A message for a directive with an unknown prefix, if there is a better one than "unknown directive".
  [[nodiscard]] virtual std::string why_unknown(std::string_view /*directive_name*/) const { return ""; }

  /// A message if a negative pattern can never match. `plain` is the pattern with '\n' for each {{...}} and [[...]].
  [[nodiscard]] virtual std::string why_never_matches(std::string_view /*plain*/) const { return ""; }

  bool match_full_lines = false;           // --match-full-lines
  std::vector<std::string> implicit_nots;  // --implicit-check-not
  std::vector<std::string> definitions;    // -D: "NAME=text" or "#NAME=expression"
};

/// Parsed checks, which can be run on any number of texts. The constructors throw a `diagnostic`.
class script {
 public:
  static constexpr long long at_least_once = -1;

  /// Every line must be a directive, blank or a // comment. Inactive directives are validated and then dropped.
  script(std::string_view directives, const dialect& rules);

  /// A single pattern that must occur exactly `count` times, or `at_least_once`, anywhere in the text.
  script(std::string_view pattern, long long count, const dialect& rules);

  ~script();

  /// Whether no directive is active.
  [[nodiscard]] bool empty() const;

  /// Whether it requires anything to be present; and whether it requires more than labels.
  [[nodiscard]] bool has_positive_check() const;
  [[nodiscard]] bool requires_code() const;

  /// Returns nothing if the text passes. An empty script never passes, and directives never pass on an empty text.
  [[nodiscard]] std::optional<diagnostic> run(std::string_view text) const;

 private:
  struct parsed;
  std::unique_ptr<parsed> parsed_;
};

/// A directive's name, such as SM80-PLUS-COUNT-4, without its suffix. A name with no suffix is returned whole.
[[nodiscard]] std::string_view prefix_of(std::string_view directive_name);

/// "; did you mean 'X'?", or "" if no candidate is close.
[[nodiscard]] std::string did_you_mean(std::string_view word, const std::vector<std::string>& candidates);

/// The names of the directives that have the prefix, with `count` for the n of -COUNT-n.
[[nodiscard]] std::vector<std::string> directive_names(const std::string& prefix, const std::string& count = "n");

}  // namespace ktest::detail::match
