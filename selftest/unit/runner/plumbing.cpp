// The runner's pure parts: the command line, escapes, records, values as text, and resuming after a trap or a fault.
#include <doctest/doctest.h>

#include <cstring>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include <ktest/runner/cli/command_line.hpp>
#include <ktest/runner/execution/iteration_stack.hpp>
#include <ktest/runner/format/escape.hpp>
#include <ktest/runner/format/value_text.hpp>
#include <ktest/runner/report/events.hpp>

namespace {

using namespace ktest::detail;
using namespace ktest::detail::runner::cli;
using namespace ktest::detail::runner::execution;
using namespace ktest::detail::runner::format;
using namespace ktest::detail::runner::report;

settings read(std::vector<std::string> arguments, const std::map<std::string, std::string>& variables = {}) {
  arguments.insert(arguments.begin(), "program");
  static std::map<std::string, std::string> environment;
  environment = variables;
  settings result;
  read_settings(
      arguments, [](const char* name) { return environment.count(name) != 0 ? environment.at(name).c_str() : nullptr; },
      result);
  return result;
}

std::string random_bytes(std::mt19937& engine) {
  std::string bytes(engine() % 24, '\0');
  for (char& byte : bytes) byte = static_cast<char>(engine());
  return bytes;
}

template <class T>
std::string text_of(core::value_kind kind, T bits) {
  core::value value{{}, sizeof bits, kind, 0};
  std::memcpy(value.words, &bits, sizeof bits);
  return value_text(value, nullptr);
}

}  // namespace

TEST_CASE("each of ktest's flags is read from its variable, and is in the help") {
  const std::string help = help_text("program");
  for (const own_flag& flag : own_flags) CHECK(support::contains(help, "--" + std::string(flag.name)));
  const settings run = read({}, {{"KTEST_COMPILE_ONLY", "1"},
                                 {"KTEST_NO_SKIPS", "yes"},
                                 {"KTEST_LIST", "true"},
                                 {"KTEST_TEST", "a,b"},
                                 {"KTEST_GROUP_SIZE", "48,8x4x2"},
                                 {"KTEST_DEVICE", "2"},
                                 {"KTEST_SHOW", "ptx"},
                                 {"KTEST_CUDA_PATH", "cuda"},
                                 {"KTEST_TIMEOUT", "1.5"},
                                 {"KTEST_NO_ISOLATION", "on"},
                                 {"KTEST_REPORTERS", "tap"},
                                 {"KTEST_OUT", "a=b"},
                                 {"KTEST_REQUIRE_GPU", ""}});
  CHECK((run.compile_only && run.no_skips && run.list && run.no_isolation && !run.require_gpu));
  CHECK(run.tests == std::vector<std::string>{"a,b"});
  REQUIRE(run.group_sizes.size() == 2);
  CHECK((run.group_sizes[0].x == 48 && run.group_sizes[0].y == 1 && run.group_sizes[1].y == 4 &&
         run.group_sizes[1].z == 2));
  CHECK(run.code.shown == std::vector{ktest::detail::core::view::ptx});
  CHECK(run.device == 2);
  CHECK(run.code.cuda_path == "cuda");
  CHECK(run.timeout == 1.5);
  CHECK(run.format == report_format::tap);
  CHECK(run.out == "a=b");
}

TEST_CASE("a flag hides its variable, even a wrong one") {
  CHECK(read({"--test=a"}, {{"KTEST_TEST", "b"}}).tests == std::vector<std::string>{"a"});
  CHECK(read({"--device=1"}, {{"KTEST_DEVICE", "first"}}).device == 1);
}

TEST_CASE("a value that makes no sense is an error that quotes it") {
  for (const char* wrong : {"--group-size=",
                            "--group-size=8x",
                            "--group-size=8,,8",
                            "--group-size=1x1x1x1",
                            "--group-size=-3",
                            "--group-size=8x0",
                            "--group-size=99999999999999999999",
                            "--timeout=0",
                            "--timeout=nan",
                            "--timeout=1s",
                            "--device=-1",
                            "--show=cubin",
                            "--show=ptx,",
                            "--arch=80",
                            "--arch=sm_80+",
                            "--arch=sm_80,",
                            "--jobs=0",
                            "--jobs=257",
                            "--jobs=all",
                            "--shard=0/2",
                            "--shard=3/2",
                            "--shard=1",
                            "--shard=1/2/3",
                            "--compiler-flags='-O0",
                            "--source-root=/no/such/folder",
                            "--reporters=xml",
                            "--compile-only=maybe",
                            "--test",
                            "--param=n",
                            "--abort-after=-1",
                            "-tc=",
                            "--order-by=size",
                            "--first=one",
                            "--",
                            "-",
                            "--=1",
                            "---list"}) {
    CAPTURE(wrong);
    CHECK_THROWS_WITH_AS(static_cast<void>(read({wrong})), doctest::Contains(wrong), usage_error);
  }
  CHECK_THROWS_AS(static_cast<void>(read({"--compile-only"}, {{"KTEST_REQUIRE_GPU", "1"}})), usage_error);
}

TEST_CASE("printable text is whole UTF-8 with no controls") {
  CHECK(printable("größe 尺寸 🚀") == "größe 尺寸 🚀");
  CHECK(printable("a\nb\x1b[0m", "\n") == "a\nb\\x1b[0m");
  CHECK(printable("\xC0\x80 \xE0\x80\x80 \xF4\x90\x80\x80 \xC2\x9B \xE2\x82") ==
        R"(\xc0\x80 \xe0\x80\x80 \xf4\x90\x80\x80 \xc2\x9b \xe2\x82)");
  std::mt19937 engine(1);
  for (int round = 0; round < 2000; ++round) {
    const std::string once = printable(random_bytes(engine));
    REQUIRE(printable(once) == once);
  }
}

TEST_CASE("a shell word is quoted only as far as it must be") {
  CHECK(shell_word("./my-tests") == "./my-tests");
  CHECK(shell_word("") == "''");
  CHECK(shell_word("it's") == R"('it'\''s')");
  CHECK(shell_word("a\\\n'") == R"($'a\\\n\'')");
}

TEST_CASE("records arrive whole however their bytes are split") {
  std::mt19937 engine(2);
  std::vector<record> sent(300, {failed.kind});
  std::string stream;
  for (record& each : sent) {
    for (auto count = engine() % 4; count > 0; --count) each.fields.push_back(random_bytes(engine));
    stream += encode(each);
  }
  record_reader reader;
  std::size_t received = 0;
  for (std::size_t start = 0, length = 0; start < stream.size(); start += length) {
    length = engine() % 40;
    reader.bytes() += stream.substr(start, length);
    for (record next; reader.next(next);) REQUIRE(next.fields == sent.at(received++).fields);
  }
  CHECK(received == sent.size());
}

TEST_CASE("a corrupt record is refused") {
  std::string overlong_field = encode(noted("text"));
  overlong_field[6] = 99;
  for (const std::string& bytes : {std::string("ok 1\n"), overlong_field}) {
    record_reader reader;
    record next;
    reader.bytes() = bytes;
    CHECK_THROWS_AS(static_cast<void>(reader.next(next)), corrupt_record);
  }
  CHECK_THROWS_AS(static_cast<void>(listed.read({listed.kind, {"only a title"}})), corrupt_record);
  CHECK_THROWS_AS(static_cast<void>(left.read({left.kind, {"seven"}})), corrupt_record);
  CHECK_THROWS_AS(static_cast<void>(suppressed.read({suppressed.kind, {"999999999999", "1"}})), corrupt_record);
}

TEST_CASE("a payload is read as it was written") {
  const device_loss read_back = lost_device.read(lost_device({true, false, {3, {1, 2}, {{}, {4, SIZE_MAX}}}}));
  CHECK((read_back.ends_loops && !read_back.continues && read_back.from.repetition == 3));
  CHECK(read_back.from.after == iteration_path{1, 2});
  CHECK(read_back.from.faults == std::vector<iteration_path>{{}, {4, SIZE_MAX}});
}

TEST_CASE("narrow numbers keep their sign and their special values") {
  using kind = core::value_kind;
  CHECK(text_of(kind::signed_integer, std::int8_t{-128}) == "-128");
  CHECK(text_of(kind::unsigned_integer, std::uint8_t{200}) == "200");
  CHECK(text_of(kind::floating, std::uint16_t{0x7BFF}) == "65504");
  CHECK(text_of(kind::floating, std::uint16_t{0x0001}) == "5.9604645e-08");
  CHECK(text_of(kind::floating, std::uint16_t{0x8000}) == "-0");
  CHECK(text_of(kind::floating, std::uint16_t{0xFC00}) == "-inf");
  CHECK(text_of(kind::floating, std::uint16_t{0x7FFF}) == "nan");
  CHECK(text_of(kind::floating, std::uint16_t{0x7FFA}) == "unwritten");
  CHECK(text_of(kind::bfloat16, std::uint16_t{0xC049}) == "-3.140625");
  CHECK(text_of(kind::floating, 1.0000001F) == "1.0000001");
}

namespace {

/// A test of random nested loops, in which some iterations fault after their inner loops.
struct looping_test {
  unsigned seed;
  std::multiset<iteration_path> reported{};  // each iteration, when it ends outside a replay
  std::set<iteration_path> faulted{};

  [[nodiscard]] unsigned choose(const iteration_path& path, unsigned count) const {
    std::mt19937 engine(seed);
    for (const std::size_t step : path) engine.seed(engine() + static_cast<unsigned>(step));
    return static_cast<unsigned>(engine() % count);
  }

  /// Throws the resume point at a fault. With `iterations` null it only lists the iterations.
  void run_loops(iteration_stack* iterations, const iteration_path& outer) {
    for (std::size_t loop = 1; outer.size() < 6 && loop <= choose(outer, 2) + (outer.empty() ? 1 : 0); ++loop) {
      for (std::size_t index = 0; index < 3; ++index) {
        iteration_path path = outer;
        path.insert(path.end(), {loop, index});
        if (iterations != nullptr) iterations->announce(index, "");
        if (iterations != nullptr && !iterations->enter(index, iteration_stack::trap::unexpected)) continue;
        run_loops(iterations, path);
        if (iterations == nullptr || !iterations->is_replaying()) reported.insert(path);
        if (iterations == nullptr) continue;
        if (choose(path, 5) == 0) {
          REQUIRE(faulted.insert(path).second);
          throw iterations->resume_point(true);
        }
        iterations->leave();
      }
    }
  }
};

}  // namespace

TEST_CASE("workers that each die at their first fault report every iteration once between them") {
  std::size_t faults = 0;
  for (unsigned seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    looping_test whole{seed};
    whole.run_loops(nullptr, {});
    looping_test resumed{seed};
    for (resume_point from;;) {
      iteration_stack iterations(from);
      try {
        resumed.run_loops(&iterations, {});
        break;
      } catch (const resume_point& next) {
        from = next;
      }
    }
    REQUIRE(resumed.reported == whole.reported);
    faults += resumed.faulted.size();
  }
  CHECK(faults > 30);
}
