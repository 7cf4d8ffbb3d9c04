// Checks the text of a stream against expectations, for KTEST_CHECK_TEXT.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <ktest/codegen/evaluate/expectations.hpp>

namespace ktest::detail::codegen::evaluate {

/// Whether the check could pass wrongly on a text of which some part was dropped.
[[nodiscard]] inline bool needs_whole_text(const core::expectation& each) {
  if (role_of(each) != role::directives) return role_of(each) != role::present;
  const auto is_used = [&](const char* suffix) { return support::contains(each.text, suffix); };
  return is_used("-NOT") || is_used("-NEXT") || is_used("-SAME") || is_used("-EMPTY");
}

[[nodiscard]] inline text_verdict check_text(std::string_view text, bool is_truncated,
                                             const std::vector<core::expectation>& written, architecture device) {
  const auto describe = [](const unmet_list& all) {
    std::string result;
    for (const unmet& each : all) result += each.heading() + "\n" + support::indent(each.report.message, "  ");
    return result;
  };
  expectations wanted(written, view::messages);  // like messages, a stream can hold any text
  if (!wanted.malformed().empty()) return {describe(wanted.malformed()), true};
  const text_checks& checks = wanted.checks_for(device);
  if (checks.empty()) return {"no directive applies to this device, so nothing was checked", true};
  if (const unmet_list all_unmet = checks.run(text); !all_unmet.empty()) return {describe(all_unmet)};
  if (text.empty() && !checks.has_positive_check)
    return {"the text is empty, and every check only says what must be absent"};
  if (!is_truncated || !support::any_of(written, needs_whole_text)) return {};
  return {
      "the stream dropped some text, so what is absent or adjacent, and any count, is unknown\nmake it larger, or "
      "check its str()"};
}

}  // namespace ktest::detail::codegen::evaluate
