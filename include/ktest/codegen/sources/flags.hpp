// Parses a compiler's flags, just enough to carry them from the build to another folder and another compiler.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/support/path.hpp>
#include <ktest/support/ranges.hpp>
#include <ktest/support/tables.hpp>

namespace ktest::detail::codegen::sources {

struct known_flag {
  enum class takes { nothing, text, path };
  enum class suits { all, cxx, nvcc, clang, none };  // none: it chooses the architecture, which is ktest's to do

  std::string_view name;
  std::string_view alias;
  takes value;
  suits compilers;
  bool is_inherited;  // from the build
};

// clang-format off
inline constexpr known_flag known_flags[] = {
    {"-I",                          "--include-path",             known_flag::takes::path,    known_flag::suits::all,   true},
    {"-isystem",                    "--system-include",           known_flag::takes::path,    known_flag::suits::all,   true},
    {"-include",                    "--pre-include",              known_flag::takes::path,    known_flag::suits::cxx,   true},
    {"-D",                          "--define-macro",             known_flag::takes::text,    known_flag::suits::all,   true},
    {"-U",                          "--undefine-macro",           known_flag::takes::text,    known_flag::suits::all,   true},
    {"-std",                        "--std",                      known_flag::takes::text,    known_flag::suits::cxx,   true},
    {"-ccbin",                      "--compiler-bindir",          known_flag::takes::path,    known_flag::suits::nvcc,  true},
    {"--allow-unsupported-compiler", "-allow-unsupported-compiler", known_flag::takes::nothing, known_flag::suits::nvcc, true},
    {"--expt-relaxed-constexpr",    "-expt-relaxed-constexpr",    known_flag::takes::nothing, known_flag::suits::nvcc,  true},
    {"--extended-lambda",           "--expt-extended-lambda",     known_flag::takes::nothing, known_flag::suits::nvcc,  true},
    {"--cuda-path",                 "",                           known_flag::takes::path,    known_flag::suits::clang, true},
    {"--rocm-path",                 "",                           known_flag::takes::path,    known_flag::suits::clang, true},
    {"--rocm-device-lib-path",      "--hip-device-lib-path",      known_flag::takes::path,    known_flag::suits::clang, true},
    {"-Xcompiler",                  "--compiler-options",         known_flag::takes::text,    known_flag::suits::nvcc,  false},
    {"-Xcudafe",                    "",                           known_flag::takes::text,    known_flag::suits::nvcc,  false},
    {"-Xptxas",                     "--ptxas-options",            known_flag::takes::text,    known_flag::suits::nvcc,  false},
    {"-Xcuda-ptxas",                "",                           known_flag::takes::text,    known_flag::suits::clang, false},
    {"-Xclang",                     "",                           known_flag::takes::text,    known_flag::suits::clang, false},
    {"--target",                    "-target",                    known_flag::takes::text,    known_flag::suits::clang, false},
    {"-arch",                       "--gpu-architecture",         known_flag::takes::text,    known_flag::suits::none,  false},
    {"-gencode",                    "--generate-code",            known_flag::takes::text,    known_flag::suits::none,  false},
    {"--offload-arch",              "--cuda-gpu-arch",            known_flag::takes::text,    known_flag::suits::none,  false},
    {"-mcpu",                       "-march",                     known_flag::takes::text,    known_flag::suits::none,  false},
};
// clang-format on

struct compiler_flag {
  const known_flag* known;  // null for any other word
  std::string value;        // of a known flag; else the word

  [[nodiscard]] bool is(std::string_view name) const { return known != nullptr ? known->name == name : value == name; }
  [[nodiscard]] bool has_path() const { return known != nullptr && known->value == known_flag::takes::path; }

  /// What it sets, if a second flag that sets the same would conflict with it.
  [[nodiscard]] std::string setting() const {
    if (is("-D") || is("-U")) return "macro " + value.substr(0, value.find_first_of("=("));
    return is("-std") || is("-ccbin") || is("--cuda-path") ? std::string(known->name) : "";
  }

  /// In the spelling that both nvcc and clang take.
  void add_to(std::vector<std::string>& words) const {
    if (known == nullptr) return words.push_back(value);
    words.push_back(std::string(known->name));
    if (known->value == known_flag::takes::nothing) return;
    if (is("-std") || support::starts_with(known->name, "--")) return static_cast<void>(words.back() += "=" + value);
    words.push_back(value);
  }
};

using compiler_flags = support::stable_list<compiler_flag>;

/// Reads the flag at `at`, and leaves `at` on its last word.
[[nodiscard]] inline compiler_flag read_flag(const std::vector<std::string>& words, std::size_t& at) {
  const std::string& word = words[at];
  for (const known_flag& known : known_flags) {
    for (const std::string_view name : {known.name, known.alias}) {
      if (name.empty() || !support::starts_with(word, name)) continue;
      const std::string rest = word.substr(name.size());
      if (known.value == known_flag::takes::nothing) {
        if (rest.empty()) return {&known, ""};
      } else if (rest.empty()) {
        if (at + 1 < words.size()) return {&known, words[++at]};
      } else if (rest[0] == '=' || name.size() == 2 || name == "-isystem") {
        return {&known, rest.substr(rest[0] == '=' ? 1 : 0)};
      }
    }
  }
  return {nullptr, word};
}

/// Paths start at `folder`. One that does not exist there stays as it is, for the compiler to search.
[[nodiscard]] inline compiler_flags read_flags(const std::vector<std::string>& words, const std::string& folder) {
  compiler_flags flags;
  for (std::size_t at = 0; at < words.size(); ++at) {
    compiler_flag& next = flags.add(read_flag(words, at));
    const std::string whole = support::join_paths(folder, next.value);
    // A compiler takes its language from its own name, so links are not followed.
    if (next.has_path() && (support::is_folder(whole) || support::is_file(whole))) next.value = whole;
  }
  return flags;
}

/// Merges two lists. The macros of `stronger` replace those of `weaker`, and its include paths are searched first.
[[nodiscard]] inline compiler_flags overrule(const compiler_flags& weaker, const compiler_flags& stronger) {
  const auto is_search_path = [](const compiler_flag& flag) { return flag.is("-I") || flag.is("-isystem"); };
  compiler_flags merged;
  for (const compiler_flag& flag : weaker) {
    const auto conflicts = [&](const compiler_flag& other) { return other.setting() == flag.setting(); };
    if (!is_search_path(flag) && (flag.setting().empty() || !support::any_of(stronger, conflicts)))
      merged.emplace(flag);
  }
  // Of other flags, such as -O, the last one counts.
  for (const compiler_flag& flag : stronger) merged.emplace(flag);
  for (const compiler_flag& flag : weaker) {
    if (is_search_path(flag)) merged.emplace(flag);
  }
  return merged;
}

}  // namespace ktest::detail::codegen::sources
