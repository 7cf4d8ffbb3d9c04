// How to call ptxas, and what its messages mean.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/binary/common/architecture.hpp>
#include <ktest/support/ranges.hpp>
#include <ktest/support/run_tool.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::binary::nvidia {

/// Arguments that assemble a tool's input with the build's options. The entries must be distinct; with none, all are
/// assembled. ptxas can read "-" too, but copies it to a temporary file that is left behind if it is killed.
[[nodiscard]] inline std::vector<std::string> ptxas_arguments(architecture target, std::string_view stored_options,
                                                              const std::vector<std::string_view>& entries,
                                                              const char* output = "/dev/null") {
  std::vector<std::string> arguments(1, "-arch=" + target.name());
  for (const std::string_view option : support::split(stored_options, ' ')) {
    if (!option.empty()) arguments.emplace_back(option);
  }
  // Naming the entries only saves time, so a list that exceeds Linux's limit for one argument is left out.
  constexpr std::size_t longest_argument = 131071;
  const std::string list = support::join(entries, ",");
  if (!list.empty() && list.size() <= longest_argument) arguments.insert(arguments.end(), {"-e", list});
  arguments.insert(arguments.end(), {support::tool_input_path, "-o", output});
  return arguments;
}

/// Whether the options leave calls to a device link, as under -rdc.
[[nodiscard]] inline bool is_relocatable(std::string_view options) {
  return support::any_of(support::split(options, ' '),
                         [](std::string_view one) { return one == "-c" || one == "--compile-only"; });
}

struct ptxas_error {
  std::size_t line;  // in the PTX, from 1; 0 when it names none
  std::string_view message;
};

/// Reads "ptxas FILE, line 23; error   : MESSAGE" and "ptxas fatal   : MESSAGE". The views point into the output.
[[nodiscard]] inline support::stable_list<ptxas_error> ptxas_errors(std::string_view output) {
  support::stable_list<ptxas_error> errors;
  for (const std::string_view text : support::lines(output)) {
    const std::size_t colon = text.find(" : ");
    if (colon == std::string_view::npos) continue;
    const std::string_view origin = support::trim(text.substr(0, colon));
    const std::string_view message = support::trim(text.substr(colon + 3));
    if (!support::ends_with(origin, "error") && !support::ends_with(origin, "fatal")) continue;
    if (message == "Ptx assembly aborted due to errors") continue;

    constexpr std::string_view marker = ", line ";
    std::string_view number;
    if (const std::size_t at = origin.rfind(marker); at != std::string_view::npos) {
      number = support::split(origin.substr(at + marker.size()), ';').front();
    }
    errors.add({support::parse_integer<std::size_t>(number).value_or(0), message});
  }
  return errors;
}

/// Whether the error means that this ptxas is too old or too new, rather than that the PTX is wrong.
[[nodiscard]] inline bool asks_for_another_ptxas(const ptxas_error& error) {
  constexpr std::string_view signs[] = {"Unsupported .version", "Unsupported .target",
                                        "is not defined for option 'gpu-name'", "Unknown option"};
  return support::any_of(signs, [&](std::string_view sign) { return support::contains(error.message, sign); });
}

/// Why this ptxas cannot be used for the PTX, or "" if it can.
[[nodiscard]] inline std::string why_unfit(const support::tool_result& run, const std::string& program) {
  if (run.outcome == support::tool_result::kind::not_started) return run.summary;
  for (const ptxas_error& error : ptxas_errors(run.output)) {
    if (asks_for_another_ptxas(error)) return program + ": " + std::string(error.message);
  }
  return "";
}

}  // namespace ktest::detail::binary::nvidia
