// Running tools, mapping files, and glob patterns.
#include <doctest/doctest.h>

#include <cerrno>
#include <filesystem>
#include <string>
#include <system_error>
#include <vector>

#include <ktest/support/file.hpp>
#include <ktest/support/glob.hpp>
#include <ktest/support/mapped_file.hpp>
#include <ktest/support/path.hpp>
#include <ktest/support/run_tool.hpp>
#include <ktest/support/tables.hpp>
#include <ktest/support/text.hpp>

namespace {

using namespace ktest::detail::support;
using kind = tool_result::kind;

tool_call shell(const std::string& script) { return {"/bin/sh", {"-c", script}}; }

TEST_CASE("a tool gets its input and arguments, and both of its streams come back") {
  const tool_result result = run_tool(
      {"/bin/sh", {"-c", R"(cat; cat "$0"; echo "$1" >&2)", tool_input_path, "two $words"}, std::string(300000, 'x')});
  CHECK(result.outcome == kind::succeeded);
  CHECK(result.output == std::string(600000, 'x') + "two $words\n");
}

TEST_CASE("a tool that fails, dies or cannot start is told apart and named") {
  CHECK(run_tool(shell("exit 3")).outcome == kind::failed);
  CHECK(run_tool(shell("exit 3")).summary == "/bin/sh exited with status 3");
  CHECK(contains(run_tool(shell("kill -9 $$")).summary, "was killed by signal 9"));
  const tool_result absent = run_tool({"/no/such/tool", {}});
  CHECK(absent.outcome == kind::not_started);
  CHECK(contains(absent.summary, "cannot start /no/such/tool"));
}

TEST_CASE("a tool that overruns is killed, whether it is silent, has closed its output or never stops printing") {
  for (const char* script : {"sleep 60", "exec >&- 2>&-; sleep 60", "while :; do echo; done"}) {
    tool_call call = shell(script);
    call.seconds = 0.1;
    const tool_result result = run_tool(call);
    CHECK(result.outcome == kind::overran);
    CHECK(result.summary == "/bin/sh did not finish in 0.1 s and was killed");
  }
}

TEST_CASE("a tool that prints past a limit is stopped at once, and never counts as having succeeded") {
  const auto run_limited = [](const char* script) {
    tool_call call = shell(script);
    call.output_limit = 2048;
    return run_tool(call);
  };
  CHECK(run_limited("head -c 2048 /dev/zero").outcome == kind::succeeded);
  for (const char* script : {"head -c 2049 /dev/zero", "yes"}) {
    const tool_result result = run_limited(script);
    CHECK(result.outcome == kind::overran);
    CHECK(result.summary == "/bin/sh printed more than the limit of 2 KiB");
    CHECK(result.output.size() == 2048);
  }
  tool_call sparse = shell("truncate -s 5G /proc/self/fd/1");
  sparse.has_product = true;
  CHECK(run_tool(sparse).summary == "/bin/sh printed more than the limit of 4 GiB");
}

TEST_CASE("a file that opens but cannot be read is not taken for an empty one") {
  CHECK(read_file("/dev/null") == "");
  const bool is_read = read_file("/").has_value();
  const int error = errno;
  CHECK_FALSE(is_read);
  CHECK(error == EISDIR);
}

TEST_CASE("a tool's end is noticed even though its child holds the output open") {
  const tool_result result = run_tool(shell("sleep 100 & echo done"));
  CHECK(result.outcome == kind::succeeded);
  CHECK(result.output == "done\n");
}

TEST_CASE("the results of several tools keep the order of the calls") {
  tool_runs tools;
  for (const char* script : {"sleep 0.05; echo slow", "echo fast; exit 1"}) tools.emplace(shell(script));
  run_tools(tools);
  CHECK(tools[0].result().output == "slow\n");
  CHECK(tools[1].result().output == "fast\n");
  CHECK(tools[1].result().outcome == kind::failed);
}

TEST_CASE("paths are taken apart and resolved as std::filesystem does it") {
  namespace fs = std::filesystem;
  for (const char* path : {"a", "a.cu", "a/b.c.d", "/a", "../a/./b/../.c", "/bin/../absent/x/../y", "/dev/null/x"}) {
    INFO(std::string(path));
    CHECK(file_name(path) == fs::path(path).filename().string());
    CHECK(parent_of(path) == fs::path(path).parent_path().string());
    CHECK(extension_of(path) == fs::path(path).extension().string());
    CHECK(join_paths("/in", path) == (fs::path("/in") / path).string());
    CHECK(normal_path(path) == fs::path(path).lexically_normal().string());
    CHECK(resolved(path) == fs::weakly_canonical(fs::absolute(path)).string());
  }
}

TEST_CASE("a table keeps its elements in place, and lists their names in order") {
  stable_map<int> table;
  const int& first = table.find_or_add("b", 1);
  for (int count = 0; count < 100; ++count) table.find_or_add("a" + std::to_string(count), count);
  CHECK(&table.find_or_add("b", 2) == &first);
  CHECK(first == 1);
  CHECK(table.find("a") == nullptr);
  CHECK(table.index().find_all("a1") == std::vector<std::size_t>{2});
  CHECK(table.index().names().back() == "b");
}

TEST_CASE("a mapped file has the file's bytes, and a missing one throws") {
  CHECK(std::string(mapped_file("/bin/sh").bytes()) == read_file("/bin/sh").value());
  CHECK_THROWS_AS(mapped_file("/no/such/file"), std::system_error);
}

TEST_CASE("a glob matches the whole text") {
  CHECK(glob_matches("a*c?e", "abbcde"));
  CHECK(glob_matches("*ab", "aab"));
  CHECK(glob_matches("a**", "a"));
  CHECK(glob_matches("", ""));
  CHECK_FALSE(glob_matches("a?", "a"));
  CHECK_FALSE(glob_matches("a", "ab"));
  CHECK_FALSE(glob_matches("b", "ab"));
  CHECK_FALSE(glob_matches("*a*a*a*a*a*a*a*a*a*a*b", std::string(2000, 'a')));
}

}  // namespace
