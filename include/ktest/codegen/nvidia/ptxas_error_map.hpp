// Finds the function that each of ptxas's errors is about.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/binary/nvidia/ptxas.hpp>
#include <ktest/codegen/nvidia/module.hpp>
#include <ktest/support/run_tool.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::codegen::nvidia {

inline constexpr const char* does_not_assemble = "the PTX does not assemble";

/// The message, and the line of PTX that it is about.
[[nodiscard]] inline std::string error_text(const binary::nvidia::ptxas_error& error,
                                            const std::vector<std::string_view>& ptx) {
  std::string text = "ptxas: " + std::string(error.message);
  if (error.line >= 1 && error.line <= ptx.size()) text.append("\n  ").append(support::trim(ptx[error.line - 1]));
  return text;
}

[[nodiscard]] inline std::string first_few(const std::vector<std::string>& errors) {
  constexpr std::size_t most = 5;
  std::string text;
  for (std::size_t index = 0; index < std::min(errors.size(), most); ++index)
    text += (index == 0 ? "" : "\n") + errors[index];
  return errors.size() <= most ? text : text + "\nand " + support::counted(errors.size() - most, "more error");
}

/// ptxas's errors for a whole text.
[[nodiscard]] inline std::string ptxas_error_text(std::string_view ptx, std::string_view output) {
  const std::vector<std::string_view> lines = support::lines(ptx);
  std::vector<std::string> errors;
  for (const binary::nvidia::ptxas_error& error : binary::nvidia::ptxas_errors(output))
    errors.push_back(error_text(error, lines));
  return first_few(errors);
}

class ptxas_error_map {
 public:
  /// The run must have failed on the image's text, or on a part of it with the same line numbers.
  ptxas_error_map(const ptx_image& image, const support::tool_result& run) {
    const std::vector<std::string_view> lines = support::lines(image.parsed.text);
    for (const binary::nvidia::ptxas_error& error : binary::nvidia::ptxas_errors(run.output)) {
      const bool has_line = error.line >= 1 && error.line <= lines.size();
      owners_.push_back(has_line ? definition_at(image.parsed, lines[error.line - 1])
                                 : definition_named_in(image, error.message));
      all_.push_back(error_text(error, lines));
    }
    if (all_.empty()) all_.push_back(run.summary + "\n" + std::string(support::trim(run.output).substr(0, 1000)));
  }

  /// The errors in these functions. Empty when none is known to be theirs.
  [[nodiscard]] std::string errors_in(const std::vector<const ptx::definition*>& functions) const {
    std::vector<std::string> errors;
    for (const ptx::definition* const function : functions) {
      for (std::size_t index = 0; index < owners_.size(); ++index) {
        if (owners_[index] == function) errors.push_back(all_[index]);
      }
    }
    return first_few(errors);
  }

  [[nodiscard]] std::string all_errors() const { return first_few(all_); }

 private:
  static const ptx::definition* definition_at(const ptx::module& whole, std::string_view line) {
    const ptx::definition* const end = whole.definitions.data() + whole.definitions.size();
    const ptx::definition* const found =
        std::partition_point(whole.definitions.data(), end,
                             [&](const ptx::definition& defined) { return &defined.text.back() < line.data(); });
    return found != end && found->text.data() < line.data() + line.size() ? found : nullptr;
  }

  /// "Entry function 'name' uses too much shared data".
  static const ptx::definition* definition_named_in(const ptx_image& image, std::string_view message) {
    const std::vector<std::string_view> pieces = support::split(message, '\'');
    return pieces.size() >= 3 ? image.find(pieces[1]) : nullptr;
  }

  std::vector<std::string> all_;
  std::vector<const ptx::definition*> owners_;  // for each error; null if it is unknown
};

}  // namespace ktest::detail::codegen::nvidia
