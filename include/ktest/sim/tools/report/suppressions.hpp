// The findings that a user has chosen to ignore, and the file that lists them.
#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/sim/model/finding.hpp>
#include <ktest/sim/model/source_name.hpp>
#include <ktest/sim/tools/report/source_places.hpp>
#include <ktest/support/file.hpp>
#include <ktest/support/glob.hpp>
#include <ktest/support/text.hpp>
#include <ktest/support/utf8.hpp>

namespace ktest::detail::sim::tools::report {

using namespace model;

/// Its text says what the setting accepts. The code that catches it adds which setting it was.
struct wrong_setting : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct suppression {
  finding_kind kind;
  std::string pattern;       // of a function, or of a file if there is a line
  std::string text{};        // as the file has it, for reports
  std::uint64_t hidden = 0;  // how many findings it has suppressed
  std::uint64_t line = 0;

  /// The pattern may match any entry in the backtrace of either access, and may leave out namespaces or folders.
  [[nodiscard]] bool covers(const finding& found) const {
    const auto is_named = [&](const std::string& mangled) {
      const std::string name = "::" + qualified_name(mangled, support::contains(pattern, "<"));
      return support::glob_matches(support::starts_with(pattern, "::") ? pattern : "*::" + pattern, name);
    };
    for (const thread_action& access : found.accesses) {
      for (const stack_entry& each : access.where.entries) {
        if (found.kind != kind || (line != 0 && line != each.line)) continue;
        if (line != 0 ? is_path_named(pattern, each.file) : is_named(each.function)) return true;
      }
    }
    return false;
  }
};

/// Each run of blanks becomes one space.
[[nodiscard]] inline std::string single_spaced(std::string_view text) {
  std::string result;
  for (const char next : support::trim(text)) {
    const bool is_blank = next == ' ' || next == '\t';
    if (!is_blank || result.back() != ' ') result += is_blank ? ' ' : next;
  }
  return result;
}

/// PTX is ASCII, so nvcc writes the name größe as gr_u00f6_u00dfe.
[[nodiscard]] inline std::string as_nvcc_spells(std::string_view name) {
  std::string result;
  while (!name.empty()) {
    const auto [code, length] = support::first_character(name);
    if (length == 0) throw wrong_setting("the name is not UTF-8; save the file as that");
    std::array<char, 11> spelt{name.front()};
    if (length > 1) std::snprintf(spelt.data(), spelt.size(), code > 0xFFFF ? "_U%08x" : "_u%04x", unsigned{code});
    result += spelt.data();
    name.remove_prefix(length);
  }
  return result;
}

[[nodiscard]] inline finding_kind read_kind(const std::string& name) {
  for (const finding_kind kind :
       {finding_kind::data_race, finding_kind::uninitialised, finding_kind::barrier_misuse, finding_kind::leak,
        finding_kind::bank_conflict, finding_kind::uncoalesced, finding_kind::not_finite}) {
    if (name == name_of(kind)) return kind;
  }
  throw wrong_setting(
      "'" + name +
      "' is no kind that can be suppressed: write 'data race', 'uninitialised', 'barrier misuse', 'leak', "
      "'bank conflict', 'uncoalesced' or 'not finite'");
}

/// `data race: cub::*`, `data race: softmax.cu:41`
[[nodiscard]] inline suppression read_suppression(std::string_view line) {
  const std::size_t colon = line.find(':');
  if (colon == std::string_view::npos || line.substr(colon, 2) == "::")
    throw wrong_setting("expected a kind, a colon and a function, as in 'data race: my_kernel'");
  const std::string function = single_spaced(line.substr(colon + 1));
  const finding_kind kind = read_kind(single_spaced(line.substr(0, colon)));
  if (const std::size_t last = function.rfind(':');
      last != std::string::npos && (last == 0 || function[last - 1] != ':')) {
    const std::string file = single_spaced(function.substr(0, last));
    const auto number = support::parse_integer<std::uint64_t>(support::trim(function.substr(last + 1))).value_or(0);
    if (file.empty() || number == 0 || file.find_first_of("0123456789", file.rfind(':')) != std::string::npos)
      throw wrong_setting("'" + function + "' is no source line: write a file and one line, as in 'softmax.cu:41'");
    return {kind, file, std::string(line), 0, number};
  }
  const suppression result{kind, as_nvcc_spells(function), std::string(line)};
  if (result.pattern.empty()) throw wrong_setting("the function is missing; * stands for any");
  // No name has these characters outside its template arguments, so the line would silently match nothing.
  const std::string_view name = std::string_view(result.pattern).substr(0, result.pattern.find('<'));
  const auto is_foreign = [](unsigned char next) { return std::isalnum(next) == 0 && !std::strchr("_$:*?", next); };
  if (std::any_of(name.begin(), name.end(), is_foreign)) {
    throw wrong_setting("'" + function +
                        "' is no function's name: write one on each line, with no parameters, or a file and a line as "
                        "in 'softmax.cu:41'");
  }
  return result;
}

[[nodiscard]] inline std::vector<suppression> read_suppressions(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) throw wrong_setting("the file is not UTF-8 text; save it as that");
  const std::string typed = support::with_plain_spaces(support::as_typed(text));
  std::vector<suppression> result;
  std::size_t number = 0;
  for (const std::string_view whole : support::lines(typed)) {
    ++number;
    try {
      const std::string line = single_spaced(whole.substr(0, whole.find('#')));
      if (line.empty() || line == "version 1") continue;
      if (support::starts_with(line, "version"))
        throw wrong_setting("'" + line + "': this release of ktest reads only 'version 1'");
      result.push_back(read_suppression(line));
    } catch (const wrong_setting& error) {
      throw wrong_setting("line " + std::to_string(number) + ": " + error.what());
    }
  }
  return result;
}

[[nodiscard]] inline std::vector<suppression> load_suppressions(const std::string& path) {
  const std::optional<std::string> text = support::read_file(path);
  if (!text) throw wrong_setting("cannot read the file: " + std::string(std::strerror(errno)));
  return read_suppressions(*text);
}

}  // namespace ktest::detail::sim::tools::report
