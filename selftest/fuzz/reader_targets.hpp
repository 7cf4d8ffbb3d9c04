// The fuzz target for the smaller readers of other programs' output. An input's first byte chooses one.
#pragma once

#include <cstddef>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/binary/amd/amdgcn.hpp>
#include <ktest/binary/common/kernel_name.hpp>
#include <ktest/binary/nvidia/ptxas.hpp>
#include <ktest/binary/nvidia/ptxas_report.hpp>
#include <ktest/binary/nvidia/sass.hpp>
#include <ktest/codegen/snapshots/file.hpp>
#include <ktest/codegen/snapshots/normalise_impl.hpp>
#include <ktest/codegen/sources/diagnostics.hpp>
#include <ktest/sim/model/source_name.hpp>
#include <ktest/support/diff.hpp>
#include <ktest/support/json.hpp>
#include <ktest/support/words.hpp>

#include "property.hpp"

namespace fuzz {

/// In the shape of compile_commands.json.
inline void json(std::string_view input) {
  support::json_reader reader(input);
  const auto read_string = [&] { reader.string(); };
  const auto read_member = [&](const std::string& name) {
    name == "arguments" ? reader.array(read_string) : name == "command" ? read_string() : reader.skip();
  };
  unless_refused<support::json_error>([&] { reader.array([&] { reader.object(read_member); }); });
}

inline void shell_words(std::string_view input) {
  const std::optional<std::vector<std::string>> words = support::split_words(input);
  if (!words) return;
  std::string quoted;
  for (const std::string& word : *words) quoted += "'" + support::replace_all(word, "'", "'\\''") + "' ";
  require(support::split_words(quoted) == words, "words survive quoting");
}

inline void ptxas_report(std::string_view input) {
  static_cast<void>(binary::nvidia::read_ptxas_report(input));
  for (const binary::nvidia::ptxas_error& error : binary::nvidia::ptxas_errors(input))
    require_within(input, error.message);
}

/// A function's name, then the listing.
inline void sass(std::string_view input) {
  const auto [function, text] = two_parts(input);
  const binary::nvidia::sass_listing listing(text);
  const std::size_t whole = listing.whole().text.size();
  require(!listing.has(function) || listing.from(function).text.size() <= whole, "no function is shown twice");
}

/// Each run of eight instructions stands for a function.
inline void amdgcn(std::string_view input) {
  const std::vector<binary::amd::amdgcn_instruction> all = binary::amd::read_instructions(input);
  std::vector<binary::elf_function> symbols;
  for (std::size_t first = 0; first + 8 < all.size(); first += 8) {
    symbols.push_back({"f", all[first].address, false, true, false, 0, all[first + 8].address - all[first].address});
  }
  unless_refused<binary::malformed>([&] {
    const binary::amd::amdgcn_listing listing(input, symbols);
    const std::size_t whole = listing.whole().text.size();
    require(symbols.empty() || listing.from("f").text.size() <= whole, "no function is shown twice");
  });
}

inline void diagnostics(std::string_view input) { static_cast<void>(codegen::sources::read_diagnostics(input)); }

inline void names(std::string_view input) {
  static_cast<void>(binary::reported_name(input));
  static_cast<void>(sim::model::source_name(input));
}

inline void difference(std::string_view input) {
  const auto [before, after] = two_parts(input);
  require(support::unified_diff(before, after).empty() == (support::lines(before) == support::lines(after)),
          "only equal lines have no difference");
}

template <core::view View>
void snapshot(std::string_view input) {
  const std::string stored = codegen::snapshots::snapshot_content(codegen::snapshots::normalised(View, input));
  require(codegen::snapshots::tidy(stored) == stored, "a snapshot reads back as it was written");
}

inline void readers(std::string_view input) {
  // From 'a' on, as in seeds.py.
  constexpr void (*all[])(std::string_view) = {json,
                                               shell_words,
                                               ptxas_report,
                                               sass,
                                               amdgcn,
                                               diagnostics,
                                               names,
                                               difference,
                                               snapshot<core::view::ptx>,
                                               snapshot<core::view::sass>,
                                               snapshot<core::view::amdgcn>,
                                               snapshot<core::view::ir>,
                                               snapshot<core::view::messages>};
  if (!input.empty()) all[static_cast<unsigned char>(input[0] - 'a') % std::size(all)](input.substr(1));
}

}  // namespace fuzz
