// Every flag, declared once: the parser, the environment variables and --help all come from these tables.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include <ktest/runner/cli/settings.hpp>
#include <ktest/runner/cli/values.hpp>

namespace ktest::detail::runner {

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
    {"group-size", "", "48,8x8", "launch only these group sizes",
     [](settings& to, const std::string& value) { to.group_sizes = read_group_sizes(value); }},
    {"seed", "", "N", "the seed of ktest::uniform's data (default 0)",
     [](settings& to, const std::string& value) { to.seed = read_seed(value); }},
    {"device", "", "N", "launch on this device (default 0)",
     [](settings& to, const std::string& value) { to.device = read_count(value); }},
    {"sim-device", "", "NAME", "the device that the simulator stands in for (default h100)",
     [](settings& to, const std::string& value) { to.simulator["device"] = value; }},
    {"sim-checks", "", "LIST", "what the simulator looks for: all (default), none, or some of race,uninit,sync",
     [](settings& to, const std::string& value) { to.simulator["checks"] = value; }},
    {"sim-schedules", "", "N", "run each test under so many orders of groups, warps and lanes (default 1)",
     [](settings& to, const std::string& value) { to.simulator["schedules"] = value; }},
    {"sim-seed", "", "N", "the first of those orders (default 0, the plain one)",
     [](settings& to, const std::string& value) { to.simulator["seed"] = value; }},
    {"sim-suppressions", "", "FILE", "the simulator's findings to ignore, by kind and function",
     [](settings& to, const std::string& value) { to.simulator["suppressions"] = value; }},
    {"sim-threads", "", "N", "with --sim-checks=none, spread groups over so many cores (default 1)",
     [](settings& to, const std::string& value) { to.simulator["threads"] = value; }},
    {"arch", "", "sm_80,sm_90", "assemble for these architectures as well",
     [](settings& to, const std::string& value) { read_architectures(value, to.code.further_architectures); }},
    {"show", "", "VIEW", "print what the checks see: ptx, sass, amdgcn, resources, ir or messages",
     [](settings& to, const std::string& value) { read_views(value, to.code.shown); }},
    {"bless", "", "", "write the snapshots that are missing or differ",
     [](settings& to, const std::string& value) { to.code.blesses = read_switch(value); }},
    {"compiler", "", "PATH", "compile sources with this nvcc, clang or hipcc",
     [](settings& to, const std::string& value) { to.code.compiler = value; }},
    {"compiler-flags", "", "FLAGS", "flags for sources, which overrule the build's",
     [](settings& to, const std::string& value) { read_compiler_flags(value, to.code.compiler_flags); }},
    {"source-root", "", "DIR", "where the test files, sources and snapshots are now",
     [](settings& to, const std::string& value) { to.code.source_root = read_folder(value); }},
    {"cuda-path", "", "DIR", "look for NVIDIA's tools in DIR/bin, and nowhere else",
     [](settings& to, const std::string& value) { to.code.cuda_path = value; }},
    {"jobs", "", "N", "run so many tests at a time (default 1)",
     [](settings& to, const std::string& value) { to.jobs = read_jobs(value); }},
    {"shard", "", "I/N", "run the Ith of N parts of the chosen tests, counting from 1",
     [](settings& to, const std::string& value) { read_shard(value, to); }},
    {"timeout", "", "SECONDS", "the limit for a test that sets none of its own (default 60)",
     [](settings& to, const std::string& value) { to.timeout = read_seconds(value); }},
    {"no-isolation", "", "", "run in one process and without limits, for a debugger",
     [](settings& to, const std::string& value) { to.no_isolation = read_switch(value); }},
    {"reporters", "r", "console|tap|junit", "the report's format",
     [](settings& to, const std::string& value) { to.format = read_format(value); }},
    {"out", "o", "FILE", "write the report here, and the console's to standard output",
     [](settings& to, const std::string& value) { to.out = value; }},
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
    {"test-case-exclude", "tce", doctest_flag::takes::patterns, "leave them out"},
    {"test-suite", "ts", doctest_flag::takes::patterns, "choose tests by suite"},
    {"test-suite-exclude", "tse", doctest_flag::takes::patterns, "leave them out"},
    {"source-file", "sf", doctest_flag::takes::patterns, "choose tests by file"},
    {"source-file-exclude", "sfe", doctest_flag::takes::patterns, "leave them out"},
    {"subcase", "sc", doctest_flag::takes::patterns, "choose subcases"},
    {"subcase-exclude", "sce", doctest_flag::takes::patterns, "leave them out"},
    {"subcase-filter-levels", "scfl", doctest_flag::takes::number, "filter subcases only to this depth"},
    {"case-sensitive", "cs", doctest_flag::takes::nothing, "tell upper from lower case in patterns"},
    {"order-by", "ob", doctest_flag::takes::order, "the order of the tests (default file)"},
    {"rand-seed", "rs", doctest_flag::takes::number, "the seed for --order-by=rand"},
    {"first", "f", doctest_flag::takes::number, "begin at this test, counting from 1"},
    {"last", "l", doctest_flag::takes::number, "end after this test"},
    {"no-skip", "ns", doctest_flag::takes::nothing, "run the tests marked doctest::skip too"},
};

/// "compile-only" is also KTEST_COMPILE_ONLY.
[[nodiscard]] inline std::string variable_of(const own_flag& flag) {
  std::string name = "KTEST_";
  for (const char letter : flag.name) name += letter == '-' ? '_' : static_cast<char>(letter - 'a' + 'A');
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
  const auto row = [](const auto& flag, std::string_view value) {
    std::string spelling = "  ";
    if (!flag.alias.empty()) spelling.append("-").append(flag.alias).append(", ");
    spelling.append("--").append(flag.name).append(value.empty() ? "" : "=").append(value);
    spelling.resize(std::max<std::size_t>(spelling.size() + 2, 40), ' ');
    return spelling.append(flag.help).append("\n");
  };
  std::string text = "usage: " + program + " [flags]\n\n";
  text += "ktest's flags. Each is also an environment variable, such as KTEST_COMPILE_ONLY=1.\n";
  for (const own_flag& flag : own_flags) text += row(flag, flag.value);
  text += "\ndoctest's filters:\n";
  for (const doctest_flag& flag : doctest_flags) text += row(flag, value_name(flag));
  return text + "\nExit status: 0 nothing failed, 1 something failed, 2 wrong usage, 77 nothing was checked.\n";
}

}  // namespace ktest::detail::runner
