// Which function each of ptxas's errors is about.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <ktest/binary/nvidia/ptxas.hpp>
#include <ktest/codegen/module_code.hpp>
#include <ktest/support/run_tool.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen {

inline constexpr const char* does_not_assemble = "the PTX does not assemble";

/// With the line of PTX that it is about.
[[nodiscard]] inline std::string error_text(const binary::nvidia::ptxas_error& error,
                                            const std::vector<std::string_view>& ptx) {
  std::string text = "ptxas: " + std::string(error.message);
  if (error.line >= 1 && error.line <= ptx.size()) text.append("\n  ").append(support::trim(ptx[error.line - 1]));
  return text;
}

[[nodiscard]] inline std::string first_few(const std::vector<std::string>& errors) {
  constexpr std::size_t most = 5;
  if (errors.size() <= most) return support::join(errors, "\n");
  return support::join(std::vector<std::string>(errors.begin(), errors.begin() + most), "\n") + "\nand " +
         support::counted(errors.size() - most, "more error");
}

/// All that ptxas said against a whole text.
[[nodiscard]] inline std::string ptxas_complaints(std::string_view ptx, std::string_view output) {
  const std::vector<std::string_view> lines = support::lines(ptx);
  std::vector<std::string> errors;
  for (const binary::nvidia::ptxas_error& error : binary::nvidia::ptxas_errors(output))
    errors.push_back(error_text(error, lines));
  return first_few(errors);
}

class blame {
 public:
  /// Of a run that failed on the image's text, or on a part of it with the same line numbers.
  blame(const ptx_image& image, const support::tool_result& run) {
    const std::vector<std::string_view> lines = support::lines(image.parsed.text);
    for (const binary::nvidia::ptxas_error& error : binary::nvidia::ptxas_errors(run.output)) {
      const bool has_line = error.line >= 1 && error.line <= lines.size();
      const ptx::definition* const culprit =
          has_line ? definition_at(image.parsed, lines[error.line - 1]) : definition_named_in(image, error.message);
      const std::string text = error_text(error, lines);
      by_culprit_[culprit].push_back(text);
      all_.push_back(text);
    }
    if (all_.empty()) all_.push_back(run.summary + "\n" + std::string(support::trim(run.output).substr(0, 1000)));
  }

  /// The errors in these functions. Empty when none is known to be theirs.
  [[nodiscard]] std::string errors_in(const std::vector<const ptx::definition*>& functions) const {
    std::vector<std::string> errors;
    for (const ptx::definition* const function : functions) {
      const auto own = by_culprit_.find(function);
      if (own != by_culprit_.end()) errors.insert(errors.end(), own->second.begin(), own->second.end());
    }
    return first_few(errors);
  }

  [[nodiscard]] std::string all_errors() const { return first_few(all_); }

 private:
  static const ptx::definition* definition_at(const ptx::module& whole, std::string_view line) {
    const auto ends_before = [&](const ptx::definition& defined) { return &defined.text.back() < line.data(); };
    const auto found = std::partition_point(whole.definitions.begin(), whole.definitions.end(), ends_before);
    return found != whole.definitions.end() && found->text.data() < line.data() + line.size() ? &*found : nullptr;
  }

  /// "Entry function 'name' uses too much shared data".
  static const ptx::definition* definition_named_in(const ptx_image& image, std::string_view message) {
    const std::vector<std::string_view> pieces = support::split(message, '\'');
    const auto found = pieces.size() >= 3 ? image.by_name.find(pieces[1]) : image.by_name.end();
    return found != image.by_name.end() ? found->second : nullptr;
  }

  std::unordered_map<const ptx::definition*, std::vector<std::string>> by_culprit_;
  std::vector<std::string> all_;
};

}  // namespace ktest::detail::codegen
