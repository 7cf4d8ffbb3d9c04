// The pure parts behind budgets, sources and snapshots.
#include <cuda_occupancy.h>
#include <doctest/doctest.h>

#include <algorithm>
#include <climits>
#include <random>
#include <string>
#include <vector>

#include <ktest/binary/nvidia/cubin.hpp>
#include <ktest/binary/nvidia/occupancy.hpp>
#include <ktest/binary/nvidia/ptxas_report.hpp>
#include <ktest/codegen/snapshots/normalise.hpp>
#include <ktest/codegen/sources/compile_commands.hpp>
#include <ktest/codegen/sources/flags.hpp>
#include <ktest/codegen/suites/comments.hpp>
#include <ktest/ptx/calls.hpp>
#include <ktest/ptx/parse.hpp>
#include <ktest/support/diff.hpp>

namespace {

using namespace ktest::detail;
using codegen::snapshots::normalised;
namespace sources = codegen::sources;
namespace suites = codegen::suites;
using core::view;
using words = std::vector<std::string>;

/// -1 where the toolkit does not know the architecture.
int toolkits_groups(const binary::nvidia::multiprocessor& room, const binary::nvidia::group_needs& needs) {
  cudaOccDeviceProp device;
  device.computeMajor = static_cast<int>(room.architecture / 10);
  device.computeMinor = static_cast<int>(room.architecture % 10);
  device.maxThreadsPerBlock = 1024;
  device.maxThreadsPerMultiprocessor = room.threads;
  device.regsPerBlock = device.regsPerMultiprocessor = 65536;
  device.warpSize = 32;
  device.sharedMemPerBlock = device.sharedMemPerBlockOptin = 48 << 10;
  device.sharedMemPerMultiprocessor = room.shared_bytes;
  device.reservedSharedMemPerBlock = room.reserved_shared_bytes;
  device.numSms = 1;
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = INT_MAX;
  kernel.numRegs = needs.registers;
  kernel.sharedSizeBytes = needs.shared_bytes;
  kernel.numBlockBarriers = needs.barriers;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  const cudaOccError error =
      cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, needs.threads, 0);
  return error == CUDA_OCC_SUCCESS ? result.activeBlocksPerMultiprocessor : -1;
}

TEST_CASE("occupancy equals that of the toolkit's cuda_occupancy.h") {
  std::mt19937 random(5);
  const auto up_to = [&](unsigned most) { return static_cast<int>(random() % (most + 1)); };
  int known = 0;
  for (const binary::nvidia::multiprocessor& room : binary::nvidia::multiprocessors) {
    if (toolkits_groups(room, {32, 0, 32}) < 0) continue;
    ++known;
    for (int round = 0; round < 20000; ++round) {
      const binary::nvidia::group_needs needs{1 + (up_to(1100) >> up_to(3)),
                                              static_cast<std::size_t>(up_to(48 << 10) >> up_to(16)),
                                              1 + (up_to(254) >> up_to(3)), up_to(16) >> up_to(4)};
      if (binary::nvidia::resident_groups(room, needs) == toolkits_groups(room, needs)) continue;
      FAIL("sm_" << room.architecture << ": " << needs.threads << " threads, " << needs.shared_bytes << " bytes, "
                 << needs.registers << " registers, " << needs.barriers << " barriers");
    }
  }
  CHECK(known >= 14);
}

TEST_CASE("ptxas's report gives each entry its own callees, whichever fields it has") {
  const binary::nvidia::ptxas_report report = binary::nvidia::read_ptxas_report(R"(ptxas info    : 24 bytes gmem
ptxas info    : Compiling entry function 'a' for 'sm_90'
ptxas info    : Function properties for a
    104 bytes stack frame, 1 bytes spill stores, 2 bytes spill loads
ptxas info    : Used 32 registers, used 1 barriers, 112 bytes cumulative stack size, 40 bytes smem
ptxas info    : Function properties for f
    8 bytes stack frame, 100 bytes spill stores, 200 bytes spill loads
ptxas info    : Compiling entry function 'b' for 'sm_90'
ptxas info    : Used 4 registers
ptxas info    : Compiling entry function 'cut' for 'sm_90')");
  REQUIRE(report.entries.values().size() == 2);
  const binary::nvidia::entry_report& first = *report.entries.find("a");
  CHECK((first.registers == 32 && first.shared_bytes == 40));
  CHECK((first.functions.find("a")->frame_bytes == 104 && first.functions.find("f")->spill_load_bytes == 200));
  const binary::nvidia::entry_report& second = *report.entries.find("b");
  CHECK((second.registers == 4 && second.shared_bytes == 0 && second.functions.values().empty()));
}

TEST_CASE("a cubin's attributes are held to their bounds") {
  const auto ignore = [](binary::nvidia::attribute, std::string_view) {};
  CHECK_THROWS_AS(binary::nvidia::for_each_attribute({"\4\x2f\10\0abcd", 8}, ignore), binary::malformed);
  CHECK_THROWS_AS(binary::nvidia::for_each_attribute("\4\x2f", ignore), binary::malformed);
}

TEST_CASE("only a cycle of calls, or alloca, leaves a stack without a bound") {
  const auto is_unbounded = [](const std::string& functions) {
    const std::string text = ".version 8.0\n.target sm_75\n" + functions;
    const ptx::module parsed = ptx::parse(text);
    std::vector<const ptx::definition*> all;
    all.reserve(parsed.definitions.size());
    for (const ptx::definition& each : parsed.definitions) all.push_back(&each);
    return ptx::has_unbounded_stack(all);
  };
  CHECK_FALSE(
      is_unbounded(".func c() { mov.u64 %a, c; } .func b() { call c; call c; } .entry a() { call b; call c; }"));
  CHECK(is_unbounded(".func b() { call.uni (r), b, (p); } .entry a() { call b; }"));
  CHECK(is_unbounded(".func c() { call b; } .func b() { @%p call c; } .entry a() { call b; }"));
  CHECK(is_unbounded(".entry a() { alloca.u64 %a, 8; }"));
}

TEST_CASE("a diff leads from the old lines to the new, by the fewest changes") {
  std::mt19937 random(7);
  const auto some_lines = [&] {
    support::text_lines lines(random() % 30);
    for (std::string_view& line : lines) line = std::string_view("abcd").substr(random() % 4, 1);
    return lines;
  };
  for (int round = 0; round < 2000; ++round) {
    const support::text_lines from = some_lines();
    const support::text_lines to = some_lines();
    std::size_t old_line = 0;
    std::size_t new_line = 0;
    std::size_t kept = 0;
    for (const char step : support::edit_steps(from, to)) {
      if (step == ' ' && from.at(old_line) == to.at(new_line)) ++kept;
      if (step != '+') ++old_line;
      if (step != '-') ++new_line;
    }
    std::vector common(from.size() + 1, std::vector<std::size_t>(to.size() + 1));
    for (std::size_t i = 0; i < from.size(); ++i) {
      for (std::size_t j = 0; j < to.size(); ++j) {
        common[i + 1][j + 1] = from[i] == to[j] ? common[i][j] + 1 : std::max(common[i][j + 1], common[i + 1][j]);
      }
    }
    REQUIRE((old_line == from.size() && new_line == to.size() && kept == common.back().back()));
  }
  CHECK(support::edit_steps(support::text_lines(3000, "a"), support::text_lines(3000, "b")) ==
        std::string(3000, '-') + std::string(3000, '+'));
}

TEST_CASE("hunks are those of diff -u") {
  const auto diff = [](const char* from, const char* to) {
    const auto as_lines = [](const char* words) { return support::replace_all(words, " ", "\n"); };
    return support::replace_all(support::unified_diff(as_lines(from), as_lines(to)), "\n", "|");
  };
  CHECK(diff("a b", "a b ").empty());
  CHECK(diff("", "a") == "@@ -0,0 +1,1 @@|+a|");
  CHECK(diff("a 1 2 3 4 5 6 b", "x 1 2 3 4 5 6") == "@@ -1,8 +1,7 @@|-a|+x| 1| 2| 3| 4| 5| 6|-b|");
  CHECK(diff("a 1 2 3 4 5 6 7 b", "1 2 3 4 5 6 7 y") == "@@ -1,4 +1,3 @@|-a| 1| 2| 3|@@ -6,4 +5,4 @@| 5| 6| 7|-b|+y|");
}

// These texts are format 1. Users have stored what they give, so no later release may give anything else for it.
TEST_CASE("PTX is normalised") {
  CHECK(normalised(view::ptx, R"(.version 9.0
.global .b8 $str$7[9] = {46, 46, 47, 97, 46, 99, 117};
.global .b8 $str[3] = {104, 105};
.global .b8 $str$3[5] = {98, 46, 99, 117};
.entry __nv_static_5_abcde__ZN36_GLOBAL__N__ae85c64a_4_b_cu_b61644584anonEPi()
.local .b8 __local_depot3[8];
.reg .b32 	%r<10>;
.reg .b32 own;
add.s32 	%r9, %r12, %r9;
mov.u64 %rd9, _ZN34_INTERNAL_ae85c64a_4_b_cu_b61644585tableE;
@%p4 bra $L__BB3_7;
ld.shared.v2.f32 {%f2,%f1}, [_ZN3cub17CUB_300001_SM_7504tileE+16];
.func f()
mov.u32 %r12, %tid.x;)") == R"(.global .b8 $str$1[] = "a.cu";
.global .b8 $str$2[3] = {104, 105};
.global .b8 $str$3[] = "b.cu";
.entry _ZN12_GLOBAL__N_14anonEPi()
.local .b8 __local_depot1[8];
.reg .b32 own;
add.s32 %r1, %r2, %r1;
mov.u64 %rd1, _ZN9_INTERNAL5tableE;
@%p1 bra $L__BB1;
ld.shared.v2.f32 {%f1,%f2}, [_ZN3cub4tileE+16];
.func f()
mov.u32 %r1, %tid.x;
)");
}

TEST_CASE("SASS is normalised") {
  CHECK(normalised(view::sass, R"(k:
LDC.64 R4, c[0x4][0x18] ;
@!P3 LDG.E.128 R8, desc[UR6][R4.64+0x10] ;
IMAD.U32 R4, RZ, R8.reuse, c[0x0][0x160] ;
I2F.U8 R4, R8.B2 ;
BSSY B6, `(.L_x_41) ;
CALL.REL `($__internal_3_$__cuda_div) ;
other$5:
MOV R8, c[0x4][RZ] ;
IMAD.MOV.U32 R2, RZ, RZ, 0x20 ;
MOV R3, 0x20 ;
LDC.64 R2, c[0x4][R2] ;)") == R"(k:
LDC.64 R1, c[0x4][c4_1] ;
@!P1 LDG.E.128 R2, desc[UR1][R1.64+0x10] ;
IMAD.U32 R1, RZ, R2.reuse, c[0x0][0x160] ;
I2F.U8 R1, R2.B2 ;
BSSY B1, `(.L_x_1) ;
CALL.REL `($__internal_1$__cuda_div) ;
other:
MOV R1, c[0x4][c4_1] ;
IMAD.MOV.U32 R2, RZ, RZ, c4_2 ;
MOV R3, 0x20 ;
LDC.64 R2, c[0x4][R2] ;
)");
}

TEST_CASE("IR and messages are normalised") {
  CHECK(normalised(view::ir, R"(@__hip_cuid_5a20fa45 = global i8 0
@.str.4 = constant [12 x i8] c"/src/a.cuh\00", align 1
define void @k(ptr %0) #3 !dbg !12 {
#dbg_value(ptr %0, !1)
store i32 7, ptr %0, !dbg !40, !tbaa !8
@.str.2 = constant [6 x i8] c"b.cuh\00"
!3 = !{ptr @k, !"maxntidx", i32 128}
!4 = !{!"clang version 19"})") == R"(@__hip_cuid = global i8 0
@.str.1 = constant c"a.cuh\00", align 1
define void @k(ptr %0) #1 {
store i32 7, ptr %0, !tbaa !
@.str.2 = constant c"b.cuh\00"
! = !{ptr @k, !"maxntidx", i32 128}
)");
  CHECK(normalised(view::errors, R"(/my src/a.cuh(12): error: f(3) is 4
    detected during instantiation of "void g<N>() [with N=48]" at line 8 of ../b.cu
In file included from x/b.cl:3:
/usr/include/array(550): error: b
b.cl:3:19: note: here)") == R"(a.cuh: error: f(3) is 4
detected during instantiation of "void g<N>() [with N=48]" of b.cu
In file included from b.cl:
array: error: b
b.cl: note: here
)");
}

TEST_CASE("IR that only resembles a path's constant is left alone") {
  for (const std::string line : {R"(a x i8] c"b.cu\00")", R"([ \00" x i8] c"b.cu)"}) {
    CHECK(normalised(view::ir, line) == line + "\n");
  }
}

TEST_CASE("a suite's file has up to 1000 parts") {
  sources::source_file source{"a.cu", sources::language::cuda, "int code;\n", ""};
  for (int part = 0; part < 1000; ++part) source.text += "// EXPECT: ptx\n";
  CHECK(suites::comment_reader(source, {}).parts().size() == 1000);
  try {
    source.text += "// EXPECT: sass\n";
    static_cast<void>(suites::comment_reader(source, {}));
    FAIL("one more was taken");
  } catch (const codegen::failed& refusal) {
    CHECK(refusal.line == 1002);
    CHECK(support::contains(refusal.detail, "past the limit of 1000 EXPECT comments"));
  }
}

TEST_CASE("an escaped quote outside a string hides no comment") {
  CHECK(suites::comment_finder().find_in(R"(\" // CHECK: "a")").size() == 1);
}

TEST_CASE("a directive counts anywhere in a comment, as for FileCheck") {
  const auto found_in = [](std::string_view line) {
    return support::join(suites::comment_finder().find_in(line), "|");
  };
  CHECK(found_in("// the load: CHECK: ld") == "CHECK: ld");
  CHECK(found_in("/* - SM80-NOT{LITERAL}: [[ */ // ONLY: sm_80") == "SM80-NOT{LITERAL}: [[|ONLY: sm_80");
  CHECK(found_in("// NOTE: then CHECK-NEXT: st // TODO: more") == "CHECK-NEXT: st // TODO: more");
  CHECK(found_in("// FLAGS: -DWORD=CHECK:") == "FLAGS: -DWORD=CHECK:");
  CHECK(found_in("// CHECK-NTO ld.global") == "CHECK-NTO ld.global");
  for (const char* const remark :
       {"// off: COM: CHECK: ld", "// COM: CHECK: ld", "// a RECHECK: b", "// see CHECK::all", "// the CHECK above",
        "// CHECK_EQ(a, b);", "// SM80-based devices"}) {
    CHECK_MESSAGE(found_in(remark) == "", remark);
  }
}

TEST_CASE("a word that looks like a directive is found after any comment mark, and prose is not") {
  const auto is_found = [](std::string_view line) { return !suites::comment_finder({"FAST"}).find_in(line).empty(); };
  for (const char* const line :
       {"/* ; ANYGPU: ld */", "// # ANYGPU: ld", "// ; CHECK-NXT: ld", "// # CHECK ld", "// fast-NOT: ld",
        "// on sm_90 slow-COUNT-2: ld", "// SLOW-not: ld", "// ; slow: ld.global", "// ; slow: ret", "// fast: ld",
        "// here FAST: ld", "// a slow{LITERAL}: ld", "// filecheck: -DA=1"}) {
    CHECK_MESSAGE(is_found(line), line);
  }
  for (const char* const line :
       {"// # Example: a sum", "// ; then: the loop ends", "// ; NOTE: a.b", "// non-empty: the list", "// see: a.cu",
        "// #include <a>", "// - GPU: fast", "// ; COM: fast-NOT: ld", "CHECK: goto CHECK;", "// the NEXT: one"}) {
    CHECK_MESSAGE(!is_found(line), line);
  }
}

TEST_CASE("JSON of any depth is skipped") {
  const std::string deep = "[" + std::string(1'000'000, '[') + std::string(1'000'000, ']') + ", 1]";
  support::json_reader reader(deep);
  int elements = 0;
  reader.array([&] { ++elements, reader.skip(); });
  CHECK(elements == 2);
}

TEST_CASE("a command is split as a shell would, and nothing is expanded") {
  CHECK(support::split_words(R"( a\ b  'c "d\' "e\"\n$x" '' -D'f'=g)") ==
        words{"a b", R"(c "d\)", R"(e"\n$x)", "", "-Df=g"});
  CHECK_FALSE(support::split_words("a 'b"));
}

TEST_CASE("compile_commands.json is read in both its forms, and damage is named") {
  const std::string json = R"([{"directory": "/b", "file": "other.cu", "command": "open '"},
    {"extra": [1, {"a": "]"}], "file": "../\u00e9\ud83d\ude80.cu", "directory": "/b", "n": 1,
     "arguments": ["/bin/sccache", "nvcc", "-D\"\\\/"]}])";
  CHECK(sources::command_in(json, "/é🚀.cu", "program").words == words{"nvcc", "-D\"\\/"});
  CHECK(sources::command_in(json, "/b/é🚀.cu", "program").words.empty());
  for (std::size_t size = 0; size < json.size(); ++size) {
    CHECK_THROWS_AS((void)sources::command_in(json.substr(0, size), "a.cu", "program"), support::json_error);
  }
}

TEST_CASE("stronger flags replace macros, come first among paths, and last among the rest") {
  const auto flags = [](const char* line) { return sources::read_flags(*support::split_words(line), "/"); };
  words result;
  for (const sources::compiler_flag& flag :
       sources::overrule(flags("-Iusr -DA=1 -D B --std=c++17 -O3 -Xcompiler -DA -isystem=absent"),
                         flags("-UA -I etc -std c++20 -O0"))) {
    flag.add_to(result);
  }
  CHECK(support::join(result, " ") == "-D B -O3 -Xcompiler -DA -U A -I /etc -std=c++20 -O0 -I /usr -isystem absent");
}

}  // namespace
