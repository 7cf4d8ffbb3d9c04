// From embedded code and a test to a verdict.
#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <vector>

#include <ktest/binary/common/kernel_name.hpp>
#include <ktest/codegen/codegen.hpp>
#include <ktest/codegen/evaluate/directive_lines.hpp>
#include <ktest/codegen/nvidia/unpacker.hpp>

#include "workbench.hpp"

// These stand for kernels of a file that does not include ktest.hpp. Their bodies differ, lest they be merged.
int selftest_exported_stub(int* out) { return *out + 1; }
static int selftest_static_stub(int* out) { return *out + 2; }

namespace {

using namespace selftest;

core::subject named(const std::string& pattern) { return {core::subject::kind::kernels, nullptr, pattern}; }
core::subject at(const void* kernel) { return {core::subject::kind::kernel, kernel}; }
core::expectation directives(const std::string& text) { return {core::expectation_kind::directives, text}; }
core::expectation has(const std::string& text) { return {{"has"}, text}; }
core::expectation has_no(const std::string& text) { return {{"has_no"}, text}; }
core::expectation has_count(const std::string& text, long long count) { return {{"has_count"}, text, count}; }
core::expectation arch(const std::string& text) { return {{"arch"}, text}; }

/// As the runner would report it.
std::string shown(const codegen::verdict& result) {
  std::string text;
  for (const core::failure& failure : result.failures) {
    text += "failed " + std::to_string(failure.line) + ": " + failure.heading + "\n" + failure.detail + "\n";
  }
  if (!text.empty()) return text;
  if (!result.skip_reason.empty()) return "skipped: " + result.skip_reason;
  return result.checked ? "passed" : "nothing";
}

#define CHECK_SHOWS(verdict, pattern)                              \
  do {                                                             \
    const std::string report = shown(verdict);                     \
    CHECK_MESSAGE(support::glob_matches(pattern, report), report); \
  } while (false)

struct four_architectures : workbench {
  four_architectures() {
    add_module({ptx(75, entry("k", "old;")) + ptx(80, entry("k", "new;")) + ptx(90, entry("k", "new;")) +
                ptx(90, entry("k", "new; special;"), "a")});
  }

  codegen::verdict expect(const std::vector<core::expectation>& expectations) {
    return check({named("k"), expectations});
  }
};

TEST_CASE_FIXTURE(four_architectures,
                  "an expectation holds for every architecture, and a failure names those at fault") {
  CHECK_SHOWS(expect({directives("CHECK: .entry k\nCHECK: ret"), has("{{old|new}}"), has_count(";", 2), arch("sm_75")}),
              "passed");
  CHECK_SHOWS(expect({has("new")}), "failed 10: ktest::has(\"new\")\nin k for sm_75:\n*");
  CHECK_SHOWS(expect({has_no("special")}), "failed 10: ktest::has_no(\"special\")\nin k for sm_90a:\n*");
  CHECK_SHOWS(expect({has_count(";", 2)}), "failed 10: ktest::has_count(\";\", 2)\nin k for sm_90a:\n*");
  const codegen::verdict everywhere = expect({directives("\nCHECK: .entry\nCHECK: old")});
  CHECK(everywhere.failures.size() == 1);
  CHECK_SHOWS(everywhere, "failed 12: CHECK: old\nin k for sm_80, sm_90:\n*in k for sm_90a:\n*");
}

TEST_CASE_FIXTURE(four_architectures, "prefixes and ktest::arch choose architectures") {
  CHECK_SHOWS(expect({directives("SM75: old\nSM80-PLUS: new\nSM90-NOT: special\nSM90a-SAME: special\nGFX90A: v_add")}),
              "passed");
  CHECK_SHOWS(expect({directives("SM90-PLUS-NOT: special")}), "failed*in k for sm_90a:*");
  CHECK_SHOWS(expect({has("new"), arch("sm_80+")}), "passed");
  CHECK_SHOWS(expect({has_no("special"), arch(" sm_75 ,sm_90, gfx90a")}), "passed");
  CHECK_SHOWS(expect({has("new"), arch("sm_80"), arch("sm_75")}), "failed*in k for sm_75:*");
  CHECK_SHOWS(expect({directives("SM75: [[X:old]]\nCHECK-NOT: [[X]]")}), "failed 11*for sm_80, sm_90, sm_90a:*");
}

TEST_CASE_FIXTURE(four_architectures, "a test that nothing applies to is skipped, and starts no tool") {
  CHECK_SHOWS(expect({has("x"), arch("sm_100+")}), "skipped: *no architecture*sm_75, sm_80, sm_90, sm_90a");
  CHECK_SHOWS(expect({directives("SM86: x")}), "skipped: *no architecture*");
  CHECK_SHOWS(expect({directives("SM75: x"), arch("sm_80")}), "skipped: *no architecture*");
  CHECK_SHOWS(expect({has("x"), arch("gfx90a")}), "skipped: *AMD's*");
  CHECK_SHOWS(expect({directives("GFX1030: x")}), "skipped: *AMD's*");
  CHECK_SHOWS(expect({}), "skipped: checked nothing*");
  CHECK_SHOWS(expect({arch("sm_75")}), "skipped: checked nothing*");
  CHECK_FALSE(expect({}).checked);
  CHECK(calls().empty());
}

TEST_CASE_FIXTURE(four_architectures, "a malformed expectation fails even where the test would be skipped") {
  for (const core::expectation& bad : {directives("CHECK ret"), directives("SM86-NXT: a"), directives("GFX90A: {{(}}"),
                                       directives("SM86: [[X]]"), directives(""), directives("SM8: a"),
                                       directives("SM90a-PLUS: a"), has(""), has_no("{{[}}"), has_count("a", -1)}) {
    CHECK_SHOWS(expect({bad, arch("gfx90a")}), "failed 10: *");
  }
  for (const char* bad : {"", "80", "sm80", "sm_", "sm_8", "sm_080", "sm_80,", "sm_90a+", "sm_90b", "gfx", "gfx90A"}) {
    CHECK_SHOWS(expect({has("ret"), arch(bad)}), "failed 10: ktest::arch*is not an architecture*");
  }
}

TEST_CASE_FIXTURE(workbench, "only negative checks on a kernel that does nothing fail") {
  add_module({ptx(75, entry("empty", ".reg .b32 %r<2>;") + entry("busy"))});
  for (const core::expectation& negative : {has_no("ld"), has_count("ld", 0), directives("CHECK-NOT: ld\nSM80: ret")}) {
    CHECK_SHOWS(check({named("empty"), {negative}}), "failed 10: the kernel was optimised to nothing*");
    CHECK_SHOWS(check({named("empty"), {negative, has_count("ret", 1)}}), "passed");
    CHECK_SHOWS(check({named("busy"), {negative}}), "passed");
  }
}

TEST_CASE_FIXTURE(workbench, "a -G build is skipped, but its device tests are assembled") {
  const void* const kernel = register_kernel("k", add_module({ptx(75, entry("k"), ", debug")}));
  CHECK_SHOWS(check({at(kernel), {has("absent")}}), "skipped: built with -G*--buildtype=debugoptimized*");
  CHECK_SHOWS(assemble(kernel), "skipped: assembled for sm_75");
  CHECK(assemble(kernel).assembled);
}

TEST_CASE_FIXTURE(workbench, "machine code alone fails a PTX check, and beside PTX it is noted") {
  const void* const bare = register_kernel("bare", add_module({image(2, 80, cubin({"bare"}, {"helper"}), zstd)}));
  add_module({image(2, 80, cubin({"mixed"})) + image(2, 90, cubin({"mixed"})) + ptx(90, entry("mixed"))});
  CHECK_SHOWS(check({at(bare), {has("ret")}}), "failed 10: the program has no PTX*arch=compute_80,code=compute_80*");
  CHECK_SHOWS(check({named("*"), {has("ret")}}), "failed 10: the program has no PTX*in bare for sm_80:*");
  CHECK_SHOWS(check({named("mixed"), {has("ret"), arch("sm_80")}}), "failed 10: the program has no PTX*");
  CHECK_SHOWS(assemble(bare), "skipped: compiled for sm_80");
  CHECK_FALSE(assemble(bare).assembled);

  const codegen::verdict mixed = check({named("mixed"), {has("ret")}});
  CHECK_SHOWS(mixed, "passed");
  CHECK(support::starts_with(support::join(mixed.notes, "\n"), "not checked for sm_80"));
}

TEST_CASE_FIXTURE(workbench, "the subject is the kernel and all that it reaches, through variables and linked files") {
  const std::string caller =
      ".extern .func far();\n.extern .func opaque();\n.func unused() { ret; }\n"
      ".func method() { call method; }\n.global .u64 table[1] = {method};\n" +
      entry("k", "mov.u64 %rd1, table;\n\n.loc 1 2 3\ncall far; // why\ncall opaque;");
  add_module({ptx(80, caller),
              ptx(75, ".visible .func far() { early; }") + ptx(90, ".visible .func far() { late; }") +
                  ptx(80, ".func method() { its_own; }\n.visible .func far() { call method; }"),
              image(2, 80, cubin({}, {"opaque"}))});
  settings.shown = {core::view::ptx};
  const codegen::verdict result = check({named("k"), {has("its_own")}});
  CHECK_SHOWS(result, "passed");
  REQUIRE(result.listings.size() == 1);
  CHECK(result.listings[0].title == "k for sm_80");
  CHECK(result.listings[0].text ==
        ".visible .entry k()\n{\nmov.u64 %rd1, table;\ncall far;\ncall opaque;\nret;\n}\n"
        ".visible .func far() { call method; }\n.func method() { call method; }\n.func method() { its_own; }\n");
  CHECK(support::contains(support::join(result.notes, "\n"), "no PTX for the callee opaque"));
  CHECK(calls().size() == 2);
}

TEST_CASE_FIXTURE(workbench, "static kernels of one name are told apart by their module") {
  const void* const first = register_kernel("_Z1kv", add_module({ptx(75, entry("_Z1kv", "first;"))}));
  const void* const second = register_kernel("_Z1kv", add_module({ptx(75, entry("_Z1kv", "second;") + entry("u"))}));
  const void* const ambiguous = register_kernel("_Z1kv", nullptr);
  const void* const unique = register_kernel("u", this);
  CHECK_SHOWS(check({at(first), {has("first"), has_no("second")}}), "passed");
  CHECK_SHOWS(check({at(second), {has("second"), has_no("first")}}), "passed");
  CHECK_SHOWS(check({at(ambiguous), {has("ret")}}), "failed 10: several files have a kernel k*");
  CHECK_SHOWS(check({at(unique), {has(".entry u")}}), "passed");
}

TEST_CASE_FIXTURE(workbench, "a kernel that was not registered is found by its host symbol") {
  add_module({ptx(75, entry("_Z22selftest_exported_stubPi") + entry("__nv_static_3_a_b__Z20selftest_static_stubPi"))});
  code.modules[0].file = support::real_path("/proc/self/exe");
  CHECK_SHOWS(check({at(reinterpret_cast<const void*>(&selftest_exported_stub)), {has("exported")}}), "passed");
  CHECK_SHOWS(check({at(reinterpret_cast<const void*>(&selftest_static_stub)), {has("static_stub")}}), "passed");
  CHECK_SHOWS(check({at(reinterpret_cast<const void*>(&shown)), {has("ret")}}), "failed*no device code for shown*");
  CHECK_SHOWS(check({at(this), {has("ret")}}), "failed*include the header there*");
}

TEST_CASE_FIXTURE(workbench, "ktest::kernels matches qualified names, and never ktest's own kernels") {
  add_module({ptx(75, entry("_Z4copyIfLi4EEvPT_") + entry("_Z4copyIiLi1EEvPT_") + entry("_Z5copy2v") +
                          entry("_ZN3cub17CUB_300001_SM_7506detail23DeviceReduceByKeyKernelIiEEvv") +
                          entry("_ZN5ktest6detail3dsl11device_testIiEEvv"))});
  settings.shown = {core::view::ptx};
  const auto matches = [&](const std::string& pattern) {
    std::string titles;
    for (const core::listing& found : check({named(pattern), {}}).listings) {
      titles += found.title.substr(0, found.title.find(" for")) + ";";
    }
    return titles;
  };
  CHECK(matches("copy") == "copy<float, 4>;copy<int, 1>;");
  CHECK(matches("::copy<float,4>") == "copy<float, 4>;");
  CHECK(matches("*<int, ?>") == "copy<int, 1>;");
  CHECK(matches("copy?") == "copy2;");
  for (const char* pattern : {"cub::*ReduceByKeyKernel", "cub::detail::Device*", "cub::CUB_*::detail::*"}) {
    CHECK(matches(pattern) == "cub::detail::DeviceReduceByKeyKernel<int>;");
  }
  CHECK_FALSE(support::contains(matches("*"), "ktest"));
  for (const char* pattern : {"ktest::*", "*float*", "cop", ""}) {
    CHECK_SHOWS(check({named(pattern), {has("ret")}}), "failed 10: no kernel matches*");
  }
  CHECK_SHOWS(check({named("DeviceReduceByKeyKernel"), {}}), "*for example:\n  cub::detail::DeviceReduce*");
}

TEST_CASE_FIXTURE(workbench, "a failure in many kernels is one short report") {
  std::string kernels;
  for (int index = 0; index < 100; ++index) kernels += entry("k" + std::to_string(index));
  add_module({ptx(75, kernels) + ptx(80, kernels)});
  const codegen::verdict result = check({named("*"), {has_no("entry")}});
  CHECK(result.failures.size() == 1);
  CHECK_SHOWS(result, "*in k0 for sm_75, sm_80:*also in *and 87 more kernels\n");
  CHECK(support::lines(shown(result)).size() < 60);
}

TEST_CASE_FIXTURE(workbench, "a damaged module fails its own tests and those that might concern it") {
  const void* const sound = register_kernel("k", add_module({ptx(75, entry("k"))}));
  const void* const cut = register_kernel("k", add_module({ptx(75, entry("k")).substr(0, 90)}));
  const void* const unfinished = register_kernel("k", add_module({ptx(75, ".entry k() {")}));
  for (const void* kernel : {cut, unfinished, sound}) program().will_assemble(kernel);
  CHECK_SHOWS(check({at(sound), {has("ret")}}), "passed");
  CHECK_SHOWS(assemble(cut), "failed 10: the device code in program cannot be read\n*truncated*build it again*");
  CHECK_SHOWS(check({at(unfinished), {has("ret")}}), "failed*cannot be read\nline 3 of the PTX*");
  CHECK_SHOWS(check({named("k"), {has("ret")}}), "failed*cannot be read*");
}

TEST_CASE_FIXTURE(workbench, "the vendors' libraries are searched only for a pattern that nothing else matches") {
  add_module({ptx(75, entry("k") + entry("gemm"))});
  add_module({ptx(75, entry("gemm", "theirs;") + entry("only_theirs"))}, "/lib/libcublasLt.so.13");
  add_module({"damaged"}, "/lib/libcublas.so.13");
  add_module({ptx(75, entry("helper"))}, "/lib/libcublas_wrapper.so");
  for (const char* pattern : {"*", "gemm", "helper"}) {
    const codegen::verdict result = check({named(pattern), {has_no("theirs")}});
    CHECK_SHOWS(result, "passed");
    CHECK(result.notes.empty());  // so the damaged library was not read
  }
  CHECK_SHOWS(check({named("only_*"), {has_no("st.global")}}), "failed*in only_theirs for sm_75*");
}

TEST_CASE_FIXTURE(workbench, "a library that cannot be read is a note, unless it holds tests") {
  add_module({ptx(75, entry("k"))});
  const void* const library = add_module({"damaged"}, "/lib/libforeign.so");
  SUBCASE("without tests") {
    const codegen::verdict result = check({named("k"), {has("ret")}});
    CHECK_SHOWS(result, "passed");
    CHECK(support::starts_with(support::join(result.notes, "\n"), "could not search /lib/libforeign.so: "));
    CHECK_SHOWS(check({named("k"), {has("absent")}}), "failed*no match for 'absent'*");
    CHECK_SHOWS(check({named("other"), {has("ret")}}),
                "failed 10: no kernel matches*could not search /lib/libforeign.so*");
  }
  SUBCASE("with tests") {
    register_kernel("test", library);
    CHECK_SHOWS(check({named("k"), {has("ret")}}), "failed 10: the device code in /lib/libforeign.so cannot be read*");
  }
}

TEST_CASE_FIXTURE(workbench, "a callee that is not in the PTX is named in a note") {
  add_module({ptx(75, ".extern .func far();\n.extern .func vprintf();\n" + entry("direct", "call far;") +
                          entry("prints", "call vprintf;") +
                          entry("indirect", "p: .callprototype ()_ ();\ncall %rd1, (), p;"))});
  const auto notes = [&](const char* kernel) {
    return support::join(check({named(kernel), {has_no("div")}}).notes, "\n");
  };
  CHECK(notes("direct") == "the callee far is defined elsewhere, so it was not checked");
  CHECK(support::starts_with(notes("indirect"), "indirect calls through a pointer"));
  CHECK(notes("prints") == "");
}

TEST_CASE_FIXTURE(workbench, "a negative pattern that could never match fails") {
  add_module({ptx(75, entry("k"))});
  for (const char* regex : {"div.*f32", "ld.+", "%r[0-9]+", "[a-z]32", "div\\.rn", "^div", "div.rn;$", "div|rcp",
                            "ld.global.[bu]32", "(div|rcp).rn", "div.f32?"}) {
    CHECK_SHOWS(check({named("k"), {has_no(regex)}}), "failed 10: ktest::has_no*is plain text*could never fail*");
    CHECK_SHOWS(check({named("k"), {has_count(regex, 0)}}), "failed 10: ktest::has_count*could never fail*");
    CHECK_SHOWS(check({named("k"), {directives(std::string("SM90-NOT: ") + regex)}}), "failed 10*could never fail*");
    CHECK_SHOWS(check({named("k"), {directives(std::string("CHECK-NOT{LITERAL}: ") + regex)}}), "passed");
  }
  for (const char* remark :
       {"div.rn // too slow", "div.rn /* no */", "div{{.*}} # slow", "div.rn (too slow)", "div.rn ; too slow"}) {
    CHECK_SHOWS(check({named("k"), {directives(std::string("CHECK-NOT: ") + remark)}}),
                "failed 10*includes the remark*");
  }
  for (const char* plain :
       {"tile[4096]", "v[0:1]", "[%rd1+4]", "[%rd1+-8]", "div{{.*}}f32", "{{div|rcp}}", "%r1|%p1", "$L__BB0_1", "$str$",
        "{%f1, %f2}", "call (r), f", ".pragma \"a.*b\"", "%r<4>;", "@!%p1 bra"}) {
    CHECK_SHOWS(check({named("k"), {has_no(plain)}}), "passed");
  }
  CHECK(codegen::check_text("a", false, {has_no("a.*b // c")}, 90).problem == "");
  CHECK(codegen::check_text("a.*b", false, {has_no("a.*b")}, 90).problem != "");
}

TEST_CASE_FIXTURE(workbench, "the prefix of an architecture that does not exist fails") {
  add_module({ptx(75, entry("k"))});
  for (const std::string prefix : {"SM57", "SM91", "SM80a", "SM900", "SM900-PLUS", "GFX999"}) {
    CHECK_SHOWS(check({named("k"), {directives("CHECK: ret\n" + prefix + ": x")}}),
                "failed 11*there is no architecture*");
  }
  for (const std::string prefix : {"SM35", "SM89", "SM100f", "SM121a", "SM130", "SM77-PLUS", "GFX942", "GFX1250"}) {
    CHECK_SHOWS(check({named("k"), {directives("CHECK: ret\n" + prefix + ": x")}}), "passed");
  }
}

TEST_CASE_FIXTURE(workbench, "a snapshot of a kernel that does nothing is neither blessed nor compared") {
  add_module({ptx(75, entry("empty", "") + entry("busy"))});
  const core::expectation snapshot{{"snapshot"}, "/absent/k.ptx"};
  settings.blesses = true;
  const codegen::verdict empty = check({named("empty"), {snapshot}});
  CHECK_SHOWS(empty, "failed*the snapshot holds no code*");
  CHECK(empty.blessings.empty());
  CHECK(check({named("empty"), {snapshot, has("ret")}}).blessings.size() == 1);
  CHECK(check({named("*"), {snapshot}}).blessings.size() == 1);
}

TEST_CASE_FIXTURE(workbench, "a source of comments alone fails") {
  for (const char* text : {"// kernels.cu\n", "/* a\n b */ // c \\\n d", "\xEF\xBB\xBF// a\r\n"}) {
    CHECK_SHOWS(check({{core::subject::kind::source, nullptr, "", text}, {}, core::view::messages}),
                "failed 10: the source holds no code*");
  }
}

TEST_CASE_FIXTURE(workbench, "a program without device code fails") {
  code.problems = {"program: its ELF section headers were stripped"};
  CHECK_SHOWS(check({named("k"), {has("ret")}}), "failed*could not search program: its ELF*");
}

/// Eight kernels, k0 to k7, each with a test that has been announced.
struct batch_of_eight : workbench {
  std::vector<std::string> run(const std::string& third_body, const std::string& preamble = "") {
    std::string kernels = preamble + entry("unneeded", "frob;");
    std::vector<core::code_test> tests;
    for (int index = 0; index < 8; ++index) {
      const std::string name = "k" + std::to_string(index);
      kernels += index == 2 ? entry(name, third_body) : entry(name);
      tests.push_back({named(name), {has("ret")}});
    }
    add_module({ptx(75, kernels)});
    for (const core::code_test& test : tests) program().will_check(test);
    std::vector<std::string> reports;
    reports.reserve(tests.size());
    for (const core::code_test& test : tests) reports.push_back(shown(check(test)));
    return reports;
  }

  static long count(const std::vector<std::string>& reports, const char* pattern) {
    return std::count_if(reports.begin(), reports.end(),
                         [&](const std::string& report) { return support::glob_matches(pattern, report); });
  }
};

TEST_CASE_FIXTURE(batch_of_eight,
                  "ptxas runs once, on the needed entries, with the build's options and all tests' time") {
  double longest = 0;
  double last = 0;
  limit.extend = [&](double seconds) { longest = std::max(longest, last = seconds); };
  CHECK(count(run("fine;"), "passed") == 8);
  CHECK(support::join(calls(), "\n") ==
        "-arch=sm_75 -maxrregcount=32 -e k0,k1,k2,k3,k4,k5,k6,k7 /proc/self/fd/0 -o /dev/null");
  CHECK(longest > 8 * 60);
  CHECK(last == 60);
}

TEST_CASE_FIXTURE(batch_of_eight, "when a batch does not assemble, only the guilty kernel's test fails") {
  SUBCASE("by the line of the error, which may be in a callee") {
    const std::vector<std::string> reports = run("call f;", ".func f() {\nfrob %r1;\n}\n");
    CHECK(reports[2] ==
          "failed 10: the PTX does not assemble\nin k2 for sm_75:\n  ptxas: Unknown frob\n    frob %r1;\n");
    CHECK(count(reports, "passed") == 7);
    CHECK(calls().size() == 2);
  }
  SUBCASE("by the name in the error") {
    install("ptxas", "grep -q huge /proc/self/fd/0 || exit 0; echo \"ptxas error   : Entry 'k2' is too big\"; exit 1");
    const std::vector<std::string> reports = run("huge;");
    CHECK(support::contains(reports[2], "ptxas: Entry 'k2' is too big"));
    CHECK(count(reports, "passed") == 7);
    CHECK(calls().size() == 2);
  }
  SUBCASE("by halving, when ptxas dies without a word") {
    const std::vector<std::string> reports = run("crash;");
    CHECK(support::contains(reports[2], "bin/ptxas was killed by signal 9"));
    CHECK(count(reports, "passed") == 7);
    CHECK(calls().size() == 8);
  }
}

TEST_CASE_FIXTURE(batch_of_eight, "an error outside all functions fails every test, without a run for each") {
  CHECK(count(run("fine;", ".global .frob x;\n"), "failed*does not assemble*.global .frob x;*") == 8);
  CHECK(calls().size() == 2);
}

TEST_CASE_FIXTURE(batch_of_eight, "a ptxas that hangs is killed and named, and waited for once") {
  install("ptxas", "sleep 60");
  limit.seconds = 0.025;
  CHECK(count(run("fine;"), "failed 10: ptxas ran out of time*bin/ptxas did not finish in 0.2 s*") == 8);
  CHECK(calls().size() <= 1);
}

TEST_CASE_FIXTURE(workbench, "without ptxas a mismatch fails and a match is skipped") {
  const void* const kernel = register_kernel("k", add_module({ptx(75, entry("k"))}));
  settings.cuda_path = "/no/toolkit";
  CHECK_SHOWS(check({at(kernel), {has("absent")}}), "failed*");
  CHECK_SHOWS(check({at(kernel), {has("ret")}}), "skipped: *not assembled: ptxas is not in /no/toolkit/bin*");
  CHECK_SHOWS(assemble(kernel), "skipped: not assembled: ptxas is not in*");
  CHECK_FALSE(assemble(kernel).assembled);
}

TEST_CASE_FIXTURE(workbench, "a ptxas that is too old gives way to the next, and is named if there is none") {
  add_module({ptx(75, entry("k"))});
  install("ptxas", "echo \"ptxas x, line 1; fatal   : Unsupported .version 8.0; current version is '7.8'\"; exit 255");
  SUBCASE("alone") {
    CHECK_SHOWS(check({named("k"), {has("ret")}}), "skipped: *no ptxas suits PTX 8.0 for sm_75*is '7.8'*--cuda-path*");
  }
  SUBCASE("before another") {
    const workbench newer;
    newer.install("ptxas", "exit 0");
    const char* const original = std::getenv("PATH");
    const std::string path = original != nullptr ? original : "";
    ::setenv("PATH", (folder() + "/bin:" + folder() + "/./bin:" + newer.folder() + "/bin").c_str(), 1);
    settings.cuda_path.clear();
    const codegen::verdict result = check({named("k"), {has("ret")}});
    ::setenv("PATH", path.c_str(), 1);
    CHECK_SHOWS(result, "passed");
    CHECK(calls().size() == 1);
    CHECK(newer.calls().size() == 1);
  }
}

TEST_CASE_FIXTURE(workbench, "cuobjdump's banner is dropped, and its failing or hanging is named") {
  const std::string bytes = fat_binary(image(1, 75, ".version 8.0\n.target sm_75\n", zstd));
  const auto stored = ktest::detail::binary::nvidia::read_fat_binary(bytes).at(0);
  codegen::nvidia::unpacker unpack(settings.cuda_path);
  CHECK_THROWS_AS((void)unpack.through_cuobjdump(stored, limit), codegen::skipped);
  install("cuobjdump", "printf 'arch = sm_75\\n\\n.version 8.0\\n'");
  CHECK(unpack.through_cuobjdump(stored, limit) == ".version 8.0\n");
  install("cuobjdump", "exit 1");
  CHECK_THROWS_AS((void)unpack.through_cuobjdump(stored, limit), codegen::skipped);
  install("cuobjdump", "sleep 60");
  CHECK_THROWS_AS((void)unpack.through_cuobjdump(stored, {0.1}), codegen::failed);
  CHECK_THROWS_AS((void)unpack.through_cuobjdump(stored, limit), codegen::failed);
}

TEST_CASE("a kernel's name is what its author wrote") {
  using ktest::detail::binary::kernel_name;
  CHECK(kernel_name("plain") == "plain");
  CHECK(kernel_name("_Z5saxpyifPKfPf") == "saxpy");
  CHECK(kernel_name("_Z4copyIfLi4EEvPT_") == "copy<float, 4>");
  CHECK(kernel_name("_ZN2nsL1kEPFviE") == "ns::k");
  CHECK(kernel_name("__device_stub__plain") == "plain");
  CHECK(ktest::detail::binary::read_mangled("_ZN2nsL16__device_stub__kEPFviE").symbol == "_ZN2ns1kEPFviE");
  CHECK(ktest::detail::binary::read_mangled("_Z19__device_stub__copyIfLi4EEvPT_").symbol == "_Z4copyIfLi4EEvPT_");
  CHECK(kernel_name("_Z1kIPFviEEvT_") == "k<void (*)(int)>");
  CHECK(kernel_name("_Z1kIN12_GLOBAL__N_13tagEEvv") == "k<tag>");
  CHECK(kernel_name(
            "__nv_static_25__15e9f3c5_4_a_cu_c6ab1c75__ZN36_GLOBAL__N__15e9f3c5_4_a_cu_c6ab1c752anIfLi4EEEvPT_") ==
        "an<float, 4>");
  CHECK(kernel_name("_ZN3cub17CUB_200302_520_NS11EmptyKernelIvEEvv") == "cub::EmptyKernel<void>");
  CHECK(support::starts_with(kernel_name("_ZN2ns4longI" + std::string(3000, 'i') + "EEvv"), "ns::long<"));
  for (const char* damaged : {"", "_Z", "_ZN", "_Z99x", "__nv_static_", "__nv_static_99_x"}) {
    CHECK(kernel_name(damaged) == damaged);
  }
}

TEST_CASE("a directive is found in the source, from either end of its macro") {
  const std::vector<std::string_view> source = support::lines(
      "MACRO(a, R\"(\n  CHECK: x\n  CHECK: y\n)\");\n"
      "MACRO(b,\r\n      kernel,\r\n      R\"(\r\n  CHECK: x\r\n  CHECK: y\r\n)\");\r\n"
      "MACRO(c,\n  \"CHECK: x\\n\"\n\n  \"CHECK: z\");\n");
  const auto line = [&](int macro, const char* text, int index) {
    return codegen::evaluate::find_directive(source, macro, text, index).value_or(0);
  };
  const char* const text = "\n  CHECK: x\n  CHECK: y\n";
  CHECK(line(1, text, 2) == 3);
  CHECK(line(4, text, 2) == 3);
  CHECK(line(5, text, 2) == 9);
  CHECK(line(10, text, 1) == 8);
  CHECK(line(14, text, 1) == 8);
  CHECK(line(11, "CHECK: x\nCHECK: z", 1) == 14);
  CHECK(line(1, "CHECK: absent", 0) == 0);
}

}  // namespace
