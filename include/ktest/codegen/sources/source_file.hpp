// A source that is compiled when its test runs, and the architectures that it is compiled for.
#pragma once

#include <cerrno>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include <ktest/codegen/evaluate/expectations.hpp>
#include <ktest/ptx/lexer.hpp>
#include <ktest/support/path.hpp>

namespace ktest::detail::codegen::sources {

enum class language { unknown, cuda, hip, opencl, ptx };

[[nodiscard]] inline language language_of(std::string_view path) {
  const std::string ending = support::extension_of(path);
  return ending == ".cu"    ? language::cuda
         : ending == ".hip" ? language::hip
         : ending == ".cl"  ? language::opencl
         : ending == ".ptx" ? language::ptx
                            : language::unknown;
}

struct source_file {
  std::string name;  // in reports
  language written_in;
  std::string text;
  std::string folder;  // where its includes start; empty when that is not known
  std::string path{};  // unless it was given as text
};

/// Throws `failed`.
[[nodiscard]] inline language known_language(const std::string& name) {
  if (language_of(name) != language::unknown) return language_of(name);
  throw failed("the language of " + name + " is not known", "its name must end in .cu, .hip, .cl or .ptx");
}

/// Throws `failed`.
[[nodiscard]] inline source_file read_source_file(const std::string& path) {
  const language written_in = known_language(path);
  const std::optional<std::string> text = support::read_file(path);
  if (!text) {
    throw failed("the source cannot be read", path + ": " + std::strerror(errno) +
                                                  "\na path starts at the folder of the test's file; if the sources "
                                                  "have moved, pass --source-root=DIR");
  }
  return {support::file_name(path), written_in, std::string(support::without_mark(*text)), support::parent_of(path),
          path};
}

/// The architecture in the .target directive of some PTX.
[[nodiscard]] inline architecture_range stated_target(std::string_view text) {
  ptx::lexer tokens(text);
  while (!tokens.peek().is_end() && tokens.take().text != ".target") {
  }
  return parse_range(tokens.peek().text, as_option);
}

inline constexpr architecture default_nvidia_target{75};
inline constexpr architecture default_amd_target{0x90a, 0, true};

/// The program's architectures that ktest::arch admits, and any other that it names. Those of the other vendor count
/// only if nothing else is left, or for IR, which needs no toolkit of that vendor.
[[nodiscard]] inline architecture_set source_targets(const architecture_set& built, bool for_amd, view looked_at,
                                                     const evaluate::expectations& wanted) {
  architecture_set candidates;
  for (const architecture target : built) {
    if (target.is_amd == for_amd) candidates.add(target);
  }
  if (candidates.empty()) candidates.add(for_amd ? default_amd_target : default_nvidia_target);
  for (const architecture_range& range : wanted.ranges()) {
    if (!support::any_of(candidates, [&](architecture target) { return range.includes(target); }))
      candidates.add(range.first);
  }
  architecture_set result;
  architecture_set others;
  for (const architecture target : candidates) {
    if (wanted.admits(target)) (target.is_amd == for_amd || looked_at == view::ir ? result : others).add(target);
  }
  return result.empty() ? others : result;
}

}  // namespace ktest::detail::codegen::sources
