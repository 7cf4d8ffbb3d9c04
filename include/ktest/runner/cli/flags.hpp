// Every flag, declared once: the parser, the environment variables and --help all come from these tables.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include <ktest/core/simulator_settings.hpp>
#include <ktest/runner/cli/settings.hpp>
#include <ktest/runner/cli/values.hpp>
#include <ktest/support/path.hpp>

namespace ktest::detail::runner::cli {

struct own_flag {
  std::string_view name;
  std::string_view alias;  // doctest's spelling of the same
  std::string_view value;  // its name in the help; empty for a switch
  std::string_view help;
  void (*apply)(settings& to, const std::string& value);
};

// clang-format off
inline constexpr own_flag own_flags[] = {
    {"compile-only", "", "", "assemble device tests and check generated code, but launch nothing",
     [](settings& to, const std::string& value) { to.compile_only = read_switch(value); }},
    {"require-gpu", "", "", "fail where there is no real GPU",
     [](settings& to, const std::string& value) { to.require_gpu = read_switch(value); }},
    {"no-skips", "", "", "count every skipped test as failed",
     [](settings& to, const std::string& value) { to.no_skips = read_switch(value); }},
    {"list", "ltc", "", "list the chosen tests, and run none",
     [](settings& to, const std::string& value) { to.list = read_switch(value); }},
    {"test", "", "NAME", "choose the test of exactly this name; may be repeated",
     [](settings& to, const std::string& value) { to.tests.push_back(value); }},
    {"group-size", "", "48,8x8", "launch only these group (thread block) sizes",
     [](settings& to, const std::string& value) { to.group_sizes = read_group_sizes(value); }},
    {"param", "", "LABEL=VALUE", "run only this iteration of a ktest::each loop; may be repeated",
     [](settings& to, const std::string& value) { to.params.push_back(read_param(value)); }},
    {"seed", "", "N", "the seed of random test data (default 0)",
     [](settings& to, const std::string& value) { to.seed = read_seed(value); }},
    {"device", "", "N", "launch on this device (default 0)",
     [](settings& to, const std::string& value) { to.device = read_count(value); }},
    {"arch", "", "sm_80,sm_90", "assemble for these architectures as well",
     [](settings& to, const std::string& value) { read_architectures(value, to.code.further_architectures); }},
    {"show", "", "VIEW", "print ptx, sass, amdgcn, resources, ir, messages, margins or memory",
     [](settings& to, const std::string& value) { read_views(value, to); }},
    {"dump", "", "FOLDER", "write both sides of each failed range check here, as .npy files",
     [](settings& to, const std::string& value) { to.dump = support::absolute_path(value); }},
    {"coverage", "", "FILE", "write the coverage of device code here, in lcov's format",
     [](settings& to, const std::string& value) { to.simulator["coverage"] = value; }},
    {"bless", "", "", "write the snapshots that are missing or differ",
     [](settings& to, const std::string& value) { to.code.blesses = read_switch(value); }},
    {"compiler", "", "PATH", "compile sources with this nvcc, clang or hipcc",
     [](settings& to, const std::string& value) { to.code.compiler = value; }},
    {"compiler-flags", "", "FLAGS", "extra flags for sources; they override the build's",
     [](settings& to, const std::string& value) { read_compiler_flags(value, to.code.compiler_flags); }},
    {"source-root", "", "DIR", "where the test files, sources and snapshots are now",
     [](settings& to, const std::string& value) { to.code.source_root = read_folder(value); }},
    {"cuda-path", "", "DIR", "look for NVIDIA's tools in DIR/bin, and nowhere else",
     [](settings& to, const std::string& value) { to.code.cuda_path = value; }},
    {"jobs", "", "N", "run N tests at a time (default 1)",
     [](settings& to, const std::string& value) { to.jobs = read_jobs(value); }},
    {"shard", "", "I/N", "run the Ith of N parts of the chosen tests, counting from 1",
     [](settings& to, const std::string& value) { read_shard(value, to); }},
    {"timeout", "", "SECONDS", "the time limit for a test that sets none (default 60)",
     [](settings& to, const std::string& value) { to.timeout = read_seconds(value); }},
    {"abort-after", "aa", "N", "stop after N failures, and skip the remaining tests",
     [](settings& to, const std::string& value) { to.abort_after = read_count(value); }},
    {"no-isolation", "", "", "run in one process and without time limits, for a debugger",
     [](settings& to, const std::string& value) { to.no_isolation = read_switch(value); }},
    {"reporters", "r", "console|tap|junit", "the report's format",
     [](settings& to, const std::string& value) { to.format = read_format(value); }},
    {"out", "o", "FILE", "write the report here, and the console's to standard output",
     [](settings& to, const std::string& value) { to.out = value; }},
    {"duration", "d", "", "print the time that each test took",
     [](settings& to, const std::string& value) { to.duration = read_switch(value); }},
    {"no-capture", "", "", "show what tests print as they print it",
     [](settings& to, const std::string& value) { to.no_capture = read_switch(value); }},
    {"help", "h", "", "print this",
     [](settings& to, const std::string& value) { to.help = read_switch(value); }},
};
// clang-format on

/// A flag that is checked here and then handed to doctest, which would ignore a wrong one.
struct doctest_flag {
  enum class takes { patterns, number, order, nothing };

  std::string_view name;
  std::string_view alias;
  takes value;
  std::string_view help;
};

inline constexpr doctest_flag doctest_flags[] = {
    {"test-case", "tc", doctest_flag::takes::patterns, "choose tests by name; * and ? are wildcards, commas separate"},
    {"test-case-exclude", "tce", doctest_flag::takes::patterns, "exclude them"},
    {"test-suite", "ts", doctest_flag::takes::patterns, "choose tests by suite"},
    {"test-suite-exclude", "tse", doctest_flag::takes::patterns, "exclude them"},
    {"source-file", "sf", doctest_flag::takes::patterns, "choose tests by file"},
    {"source-file-exclude", "sfe", doctest_flag::takes::patterns, "exclude them"},
    {"subcase", "sc", doctest_flag::takes::patterns, "choose subcases"},
    {"subcase-exclude", "sce", doctest_flag::takes::patterns, "exclude them"},
    {"subcase-filter-levels", "scfl", doctest_flag::takes::number, "filter subcases only to this depth"},
    {"case-sensitive", "cs", doctest_flag::takes::nothing, "match patterns case-sensitively"},
    {"order-by", "ob", doctest_flag::takes::order, "the order of the tests (default file)"},
    {"rand-seed", "rs", doctest_flag::takes::number, "the seed for --order-by=rand"},
    {"first", "f", doctest_flag::takes::number, "begin at this test, counting from 1"},
    {"last", "l", doctest_flag::takes::number, "end after this test"},
    {"no-skip", "ns", doctest_flag::takes::nothing, "run the tests marked doctest::skip too"},
};

[[nodiscard]] inline std::string flag_of(const core::simulator_setting& setting) {
  return std::string("sim-") + setting.name;
}

/// "compile-only" is also KTEST_COMPILE_ONLY.
[[nodiscard]] inline std::string variable_of(std::string_view flag) {
  std::string name = "KTEST_";
  for (const char letter : flag) name += letter == '-' ? '_' : static_cast<char>(letter - 'a' + 'A');
  return name;
}

[[nodiscard]] inline std::string_view value_name(const doctest_flag& flag) {
  switch (flag.value) {
    case doctest_flag::takes::patterns: return "PATTERNS";
    case doctest_flag::takes::number: return "N";
    case doctest_flag::takes::order: return "file|suite|name|rand";
    default: return "";
  }
}

[[nodiscard]] inline std::string help_text(const std::string& program) {
  const auto row = [](std::string_view name, std::string_view alias, std::string_view value, std::string_view help) {
    std::string spelling = "  ";
    if (!alias.empty()) spelling.append("-").append(alias).append(", ");
    spelling.append("--").append(name).append(value.empty() ? "" : "=").append(value);
    spelling.resize(std::max<std::size_t>(spelling.size() + 2, 40), ' ');
    return spelling.append(help).append("\n");
  };
  std::string text = "usage: " + program + " [flags]\n\n";
  text += "ktest's flags. Each is also an environment variable, such as KTEST_COMPILE_ONLY=1.\n";
  for (const own_flag& flag : own_flags) text += row(flag.name, flag.alias, flag.value, flag.help);
  for (const core::simulator_setting& each : core::simulator_settings) {
    text += row(flag_of(each), "", each.value_name, each.help);
  }
  text += "\ndoctest's filters:\n";
  for (const doctest_flag& flag : doctest_flags) text += row(flag.name, flag.alias, value_name(flag), flag.help);
  return text + "\nExit status: 0 nothing failed, 1 something failed, 2 wrong usage, 77 nothing was checked.\n";
}

}  // namespace ktest::detail::runner::cli
