// What `ptxas -v` says of each function.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <ktest/support/text.hpp>

namespace ktest::detail::binary::nvidia {

struct function_report {
  long long frame_bytes = 0;
  long long spill_store_bytes = 0;
  long long spill_load_bytes = 0;
};

using function_reports = std::map<std::string, function_report, std::less<>>;

struct entry_report {
  long long registers = 0;
  long long shared_bytes = 0;
  /// Itself, and the functions listed after it. Without -c those are its callees, each compiled anew for it.
  function_reports functions{};
};

struct ptxas_report {
  std::map<std::string, entry_report, std::less<>> entries{};
  function_reports functions{};  // all; under -c each is compiled once
};

/// The number that stands before these words in the line.
[[nodiscard]] inline std::optional<long long> number_before(std::string_view line, std::string_view words) {
  const std::size_t end = line.find(words);
  if (end == std::string_view::npos) return std::nullopt;
  line = line.substr(0, end);
  return support::parse_integer<long long>(line.substr(line.find_last_not_of("0123456789") + 1));
}

/// An entry is there only if its registers were counted.
[[nodiscard]] inline ptxas_report read_ptxas_report(std::string_view output) {
  constexpr std::string_view function_marker = ": Function properties for ";
  ptxas_report report;
  std::string entry_name;
  std::string function_name;
  entry_report before_its_count;
  entry_report* entry = &before_its_count;
  for (const std::string_view line : support::lines(output)) {
    if (support::contains(line, ": Compiling entry function '")) {
      entry_name = support::split(line, '\'')[1];
      entry = &(before_its_count = {});
    } else if (const std::size_t marker = line.find(function_marker); marker != std::string_view::npos) {
      function_name = line.substr(marker + function_marker.size());
    } else if (const std::optional<long long> frame = number_before(line, " bytes stack frame")) {
      entry->functions[function_name] =
          report.functions[function_name] = {*frame, number_before(line, " bytes spill stores").value_or(0),
                                             number_before(line, " bytes spill loads").value_or(0)};
    } else if (support::contains(line, ": Used ") && number_before(line, " registers")) {
      entry = &(report.entries[entry_name] = before_its_count);
      entry->registers = *number_before(line, " registers");
      entry->shared_bytes = number_before(line, " bytes smem").value_or(0);
    }
  }
  return report;
}

}  // namespace ktest::detail::binary::nvidia
