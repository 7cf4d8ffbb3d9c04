// Reads the resource report of `ptxas -v`.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/support/tables.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::binary::nvidia {

struct function_report {
  long long frame_bytes = 0;
  long long spill_store_bytes = 0;
  long long spill_load_bytes = 0;
};

using function_reports = support::stable_map<function_report>;

struct entry_report {
  long long registers = 0;
  long long shared_bytes = 0;
  /// The kernel and the functions listed after it. Without -c those are its callees, each compiled again for it.
  function_reports functions{};
};

struct ptxas_report {
  support::stable_map<entry_report> entries{};
  function_reports functions{};  // all of them; under -c each is compiled once
  std::vector<std::string> performance_warnings{};
};

[[nodiscard]] inline bool warns_of_performance(std::string_view line) {
  for (const char* const sign : {"Potential Performance Loss", " is injected in ", " will be ignored",
                                 " are spilled to ", "Local memory used for", "Program is doing double precision"}) {
    if (support::contains(line, sign)) return true;
  }
  return false;
}

/// The text between the first two single quotes. Empty if there are none.
[[nodiscard]] inline std::string_view first_quoted(std::string_view text) {
  const std::vector<std::string_view> pieces = support::split(text, '\'');
  return pieces.size() > 2 ? pieces[1] : "";
}

/// Empty if the warning names none.
[[nodiscard]] inline std::string_view function_named_in(std::string_view warning) {
  if (const std::size_t at = warning.rfind("function '"); at != std::string_view::npos)
    return first_quoted(warning.substr(at));
  constexpr std::string_view marker = "for entry ";
  const std::size_t at = warning.find(marker);
  return at != std::string_view::npos ? support::split(warning.substr(at + marker.size()), ' ')[0] : "";
}

/// The number before these words in the line, or `absent`.
[[nodiscard]] inline long long number_before(std::string_view line, std::string_view words, long long absent) {
  const std::size_t end = line.find(words);
  if (end == std::string_view::npos) return absent;
  line = line.substr(0, end);
  return support::parse_integer<long long>(line.substr(line.find_last_not_of("0123456789") + 1)).value_or(absent);
}

/// An entry is included only if the report counts its registers.
[[nodiscard]] inline ptxas_report read_ptxas_report(std::string_view output) {
  constexpr std::string_view function_marker = ": Function properties for ";
  ptxas_report report;
  std::string entry_name;
  std::string function_name;
  entry_report before_its_count;
  entry_report* entry = &before_its_count;
  for (const std::string_view line : support::lines(output)) {
    if (warns_of_performance(line)) {
      report.performance_warnings.emplace_back(support::trim(line.substr(line.find(':') + 1)));
    } else if (support::contains(line, ": Compiling entry function '")) {
      entry_name = support::split(line, '\'')[1];
      entry = &(before_its_count = {});
    } else if (const std::size_t marker = line.find(function_marker); marker != std::string_view::npos) {
      function_name = line.substr(marker + function_marker.size());
    } else if (const long long frame = number_before(line, " bytes stack frame", -1); frame >= 0) {
      entry->functions.find_or_add(function_name) = report.functions.find_or_add(function_name) = {
          frame, number_before(line, " bytes spill stores", 0), number_before(line, " bytes spill loads", 0)};
    } else if (support::contains(line, ": Used ") && number_before(line, " registers", -1) >= 0) {
      entry = &(report.entries.find_or_add(entry_name) = std::exchange(before_its_count, {}));
      entry->registers = number_before(line, " registers", 0);
      entry->shared_bytes = number_before(line, " bytes smem", 0);
    }
  }
  return report;
}

}  // namespace ktest::detail::binary::nvidia
