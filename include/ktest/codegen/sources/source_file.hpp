// A source that is compiled when its test runs, and the architectures that it is compiled for.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include <ktest/codegen/architectures.hpp>
#include <ktest/codegen/expectations.hpp>
#include <ktest/codegen/model/settings.hpp>
#include <ktest/codegen/model/verdict.hpp>
#include <ktest/codegen/sources/test_folder.hpp>
#include <ktest/codegen/views.hpp>
#include <ktest/ptx/lexer.hpp>

namespace ktest::detail::codegen {

enum class language { cuda, hip, opencl, ptx };

[[nodiscard]] inline std::optional<language> language_of(const fs::path& name) {
  constexpr std::pair<std::string_view, language> endings[] = {
      {".cu", language::cuda}, {".hip", language::hip}, {".cl", language::opencl}, {".ptx", language::ptx}};
  for (const auto& [ending, meant] : endings) {
    if (name.extension() == ending) return meant;
  }
  return std::nullopt;
}

struct source_file {
  std::string name;  // in reports
  language written_in;
  std::string text;
  fs::path folder;  // where its includes start; empty when that is not known
  fs::path path{};  // unless it was given as text
};

/// Throws `failed`.
[[nodiscard]] inline language known_language(const fs::path& name) {
  if (const std::optional<language> found = language_of(name)) return *found;
  throw failed("the language of " + name.string() + " is not known", "its name must end in .cu, .hip, .cl or .ptx");
}

/// Throws `failed`.
[[nodiscard]] inline source_file read_source_file(const fs::path& path) {
  const language written_in = known_language(path);
  const std::optional<std::string> text = support::read_file(path);
  if (!text) {
    throw failed("the source cannot be read", path.string() + ": " + std::strerror(errno) +
                                                  "\na path starts at the folder of the test's file; if the sources "
                                                  "have moved, pass --source-root=DIR");
  }
  return {path.filename(), written_in, std::string(support::without_mark(*text)), path.parent_path(), path};
}

/// What ready PTX says that it is for.
[[nodiscard]] inline std::optional<binary::architecture> stated_target(std::string_view text) {
  ptx::lexer tokens(text);
  while (!tokens.peek().is_end() && tokens.take().text != ".target") {
  }
  const std::optional<architecture_range> range = parse_range(tokens.peek().text, as_option);
  return range ? std::optional(range->first) : std::nullopt;
}

/// Those of the program that ktest::arch admits. A name there that stands for none of them is compiled for itself; the
/// other vendor's only where nothing else is left, or for its IR, which needs no toolkit of that vendor's.
[[nodiscard]] inline std::set<binary::architecture> source_targets(std::set<binary::architecture> built, bool for_amd,
                                                                   view looked_at, const expectations& wanted) {
  constexpr binary::architecture usual_nvidia{75};
  constexpr binary::architecture usual_amd{0x90a, 0, true};
  std::set<binary::architecture> result;
  std::set<binary::architecture> others;
  for (auto next = built.begin(); next != built.end();) next = next->is_amd == for_amd ? ++next : built.erase(next);
  if (built.empty()) built.insert(for_amd ? usual_amd : usual_nvidia);
  for (const architecture_range& range : wanted.ranges()) {
    const auto is_included = [&](binary::architecture target) { return range.includes(target); };
    if (std::none_of(built.begin(), built.end(), is_included)) built.insert(range.first);
  }
  for (const binary::architecture target : built) {
    if (wanted.admits(target)) (target.is_amd == for_amd || looked_at == view::ir ? result : others).insert(target);
  }
  return result.empty() ? others : result;
}

}  // namespace ktest::detail::codegen
