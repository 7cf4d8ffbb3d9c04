// --param and --subcase, which select within a test. Only running the tests shows whether they match anything.
#pragma once

#include <cctype>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/runner/cli/settings.hpp>
#include <ktest/runner/format/escape.hpp>
#include <ktest/support/glob.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::runner::cli {

/// Whether a --param names the loop with this label.
[[nodiscard]] inline bool is_for_loop(std::string_view param, const std::string& label) {
  return support::starts_with(param, label + "=");
}

/// A value can be given as reports show it, without its quotes or the spaces after its commas, or by its index: `[2]`.
[[nodiscard]] inline bool selects(std::string_view param, const std::string& label, const std::string& value,
                                  std::size_t index) {
  if (!is_for_loop(param, label)) return false;
  const std::string_view wanted = param.substr(label.size() + 1);
  return wanted == value || wanted == format::printable(value) || "\"" + std::string(wanted) + "\"" == value ||
         wanted == support::replace_all(value, ", ", ",") || wanted == "[" + std::to_string(index) + "]";
}

/// Those of --subcase. As in doctest, commas separate them, and a backslash escapes a comma or a backslash.
[[nodiscard]] inline std::vector<std::string> subcase_patterns(const settings& run) {
  const std::string list = run.doctest_option("subcase") + ",";
  std::vector<std::string> patterns;
  std::string next;
  for (std::size_t at = 0; at < list.size(); ++at) {
    const bool escapes = list[at] == '\\' && at + 2 < list.size() && (list[at + 1] == ',' || list[at + 1] == '\\');
    if (list[at] != ',') {
      next += list[escapes ? ++at : at];
    } else if (!next.empty()) {
      patterns.push_back(next);
      next.clear();
    }
  }
  return patterns;
}

[[nodiscard]] inline bool matches_subcase(const settings& run, std::string pattern, std::string name) {
  if (run.doctest_option("case-sensitive") != "1") {
    for (std::string* text : {&pattern, &name}) {
      for (char& letter : *text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
  }
  return support::glob_matches(pattern, name);
}

}  // namespace ktest::detail::runner::cli
