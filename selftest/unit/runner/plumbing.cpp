// The runner's pure parts: the command line, escapes, records, values as text, and resuming after a trap.
#include <doctest/doctest.h>

#include <cstring>
#include <map>
#include <random>
#include <set>
#include <string>
#include <vector>

#include <ktest/runner/cli/command_line.hpp>
#include <ktest/runner/execution/turns.hpp>
#include <ktest/runner/execution/value_text.hpp>
#include <ktest/runner/isolation/record.hpp>
#include <ktest/runner/report/escape.hpp>

namespace {

using namespace ktest::detail;
using namespace ktest::detail::runner;

settings read(std::vector<std::string> arguments, const std::map<std::string, std::string>& variables = {}) {
  arguments.insert(arguments.begin(), "program");
  return read_settings(
      arguments, [&](const char* name) { return variables.count(name) != 0 ? variables.at(name).c_str() : nullptr; });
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
  std::vector<record> sent(300, {record_kind::failed});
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
    while (const auto next = reader.next()) REQUIRE(next->fields == sent.at(received++).fields);
  }
  CHECK(received == sent.size());
}

TEST_CASE("what is no record is refused") {
  std::string overlong_field = encode({record_kind::noted, {"text"}});
  overlong_field[6] = 99;
  for (const std::string& bytes : {std::string("ok 1\n"), overlong_field}) {
    record_reader reader;
    reader.bytes() = bytes;
    CHECK_THROWS_AS(static_cast<void>(reader.next()), garbled_record);
  }
  const record odd{record_kind::left, {"7"}};
  CHECK_THROWS_AS(static_cast<void>(odd.text(1)), garbled_record);
  CHECK_THROWS_AS(static_cast<void>(odd.enumerator(0, turn_end::abandoned)), garbled_record);
}

TEST_CASE("narrow numbers keep their sign and their special values") {
  using kind = core::value_kind;
  CHECK(text_of(kind::signed_integer, std::int8_t{-128}) == "-128");
  CHECK(text_of(kind::unsigned_integer, std::uint8_t{200}) == "200");
  CHECK(text_of(kind::floating, std::uint16_t{0x7BFF}) == "65504");
  CHECK(text_of(kind::floating, std::uint16_t{0x0001}) == "5.9604645e-08");
  CHECK(text_of(kind::floating, std::uint16_t{0x8000}) == "-0");
  CHECK(text_of(kind::floating, std::uint16_t{0xFC00}) == "-inf");
  CHECK(text_of(kind::floating, std::uint16_t{0x7FFA}) == "nan");
  CHECK(text_of(kind::bfloat16, std::uint16_t{0xC049}) == "-3.140625");
  CHECK(text_of(kind::floating, 1.0000001F) == "1.0000001");
}

TEST_CASE("workers that each die at their first trap run every turn once between them") {
  std::multiset<turn_path> run;
  turn_path resume_after;
  // Two loops of three turns, one inside the other, and each inner turn traps.
  const auto first_trap = [](turn_stack& turns) -> turn_path {
    for (int outer = 0; outer < 3; ++outer) {
      if (!turns.enter(true, false)) continue;
      for (int inner = 0; inner < 3; ++inner) {
        if (turns.enter(false, false)) return turns.path();
      }
      CHECK_FALSE(turns.owes_trap());
      turns.leave();
    }
    return {};
  };
  for (int worker = 0; worker < 20; ++worker) {
    turn_stack turns(resume_after);
    resume_after = first_trap(turns);
    if (resume_after.empty()) break;
    run.insert(resume_after);
  }
  CHECK(run == std::multiset<turn_path>{{0, 0}, {0, 1}, {0, 2}, {1, 0}, {1, 1}, {1, 2}, {2, 0}, {2, 1}, {2, 2}});
}
