// Fuzz targets for the languages that users write: PTX, FileCheck, suite comments and suppressions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/codegen/suites/comments.hpp>
#include <ktest/match/match_impl.hpp>
#include <ktest/ptx/calls.hpp>
#include <ktest/ptx/declaration.hpp>
#include <ktest/ptx/instruction.hpp>
#include <ktest/ptx/parse.hpp>
#include <ktest/ptx/print.hpp>
#include <ktest/ptx/source_lines.hpp>
#include <ktest/sim/tools/report/suppressions.hpp>

#include "property.hpp"

namespace fuzz {

inline void ptx_variables(std::string_view text) {
  for (const ptx::declaration& declared : ptx::declaration_reader(text).take_variables()) {
    if (declared.initialiser.empty()) continue;
    // The simulator writes each value there unchecked.
    ptx::declaration_reader(declared.initialiser).take_initialiser(declared, [&](std::uint64_t index, ptx::value) {
      const unsigned size = ptx::size_of(declared.element);
      require(size == 0 || index < declared.bytes() / size, "an initialiser stays within its variable");
    });
  }
}

inline void ptx_statement(const ptx::statement& step) {
  if (step.what == ptx::statement::kind::directive) return ptx_variables(step.text);
  if (step.what != ptx::statement::kind::instruction) return;
  ptx::instruction parsed;
  ptx::instruction_reader reader(step.text);
  reader.take_guard(parsed);
  reader.take_rest(parsed);
  require_within(step.text, parsed.opcode);
}

inline void ptx_definition(const ptx::module& whole, const ptx::definition& each) {
  require_within(whole.text, each.text);
  if (each.what == ptx::definition::kind::variable) return ptx_variables(each.text);
  for (const ptx::statement& step : each.body) unless_refused<ptx::syntax_error>([&] { ptx_statement(step); });
  ptx::source_map lines(whole);
  static_cast<void>(lines.lines_of(lines.place_of(each, each.body.size())));
  static_cast<void>(ptx::declaration_reader(each.text).take_signature());
}

inline void ptx_module(std::string_view input) {
  unless_refused<ptx::syntax_error>([&] {
    const ptx::module whole = ptx::parse(input);
    std::vector<const ptx::definition*> all;
    for (const ptx::definition& each : whole.definitions) {
      all.push_back(&each);
      unless_refused<ptx::syntax_error>([&] { ptx_definition(whole, each); });
    }
    static_cast<void>(ptx::has_unbounded_stack(all));
    static_cast<void>(ptx::plain_text(whole));
    require(support::split(ptx::text_with_only(whole, [](const ptx::definition&) { return false; }), '\n').size() ==
                support::split(input, '\n').size(),
            "each line keeps its number");
  });
}

/// Directives, then the text that they are held against.
inline void filecheck(std::string_view input) {
  const auto [directives, text] = two_parts(input);
  codegen::evaluate::dialect rules(core::view::ptx);
  rules.select({80});
  try {
    const std::optional<match::diagnostic> problem = match::script(directives, rules).run(text);
    require(!problem || !problem->message.empty(), "a diagnostic says why");
  } catch (const match::diagnostic& mistake) {
    require(!mistake.message.empty(), "a diagnostic says why");
  }
  try {
    const std::string_view pattern = directives.substr(0, directives.find('\n'));
    require(match::script(pattern, match::script::at_least_once, rules).run(text) ||
                match::script(pattern, 0, rules).run(text),
            "not both there and absent");
  } catch (const match::diagnostic& mistake) {
    require(!mistake.message.empty(), "a diagnostic says why");
  }
}

/// The same file as an editor on Windows saves it.
[[nodiscard]] inline std::string with_crlf(std::string_view text) {
  return support::replace_all(support::replace_all(text, "\r\n", "\n"), "\n", "\r\n");
}

/// All that was read, or the refusal.
[[nodiscard]] inline std::string suite_reading(std::string_view text) {
  const codegen::sources::source_file source{"a.cu", codegen::sources::language::cuda, std::string(text), "suite"};
  std::string reading;
  try {
    for (const core::code_test& part :
         codegen::suites::comment_reader(source, {{{"arch"}, "sm_80+"}, {{"no_spills"}, ""}}).parts()) {
      reading += codegen::facts_of(part.looked_at).name;
      for (const core::expectation& each : part.expectations) reading += std::to_string(each.line) + each.text;
    }
    require(!reading.empty(), "every source is a test");
  } catch (const codegen::failed& refusal) {
    reading = std::to_string(refusal.line) + refusal.detail;
  }
  return reading;
}

inline void suite_comments(std::string_view input) {
  require(suite_reading(input) == suite_reading(with_crlf(input)), "CRLF reads as LF does");
}

/// Whether each covers a finding in that function, or the refusal.
[[nodiscard]] inline std::string suppression_reading(std::string_view text, std::string_view function) {
  std::string reading;
  try {
    for (const sim::tools::report::suppression& each : sim::tools::report::read_suppressions(text)) {
      sim::model::finding found{each.kind, ""};
      found.accesses.emplace_back().where.entries.push_back({std::string(function)});
      reading += each.pattern + (each.covers(found) ? " covers\n" : "\n");
    }
  } catch (const sim::tools::report::wrong_setting& refusal) {
    reading = refusal.what();
  }
  return reading;
}

/// The file, then a mangled name.
inline void suppressions(std::string_view input) {
  const auto [text, function] = two_parts(input);
  require(suppression_reading(text, function) == suppression_reading(with_crlf(text), function),
          "CRLF reads as LF does");
}

}  // namespace fuzz
