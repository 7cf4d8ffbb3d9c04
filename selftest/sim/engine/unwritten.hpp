// Each rule of the checker of uninitialised values: what gives a mark, what carries it, and what uses it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include <ktest/sim/tools/uninit/shadow_memory.hpp>

#include "bench.hpp"

/// The second buffer is unwritten, and so is shared memory. %r0 begins with a word from the former.
inline std::string unwritten(const std::string& body, long long threads = 1, const std::string& declarations = "") {
  bench gpu(threads);
  gpu.device.asked.wanted = {false, true, false};
  sim::note_undefined(gpu.device, *gpu.other);
  return findings_of(gpu, "ld.u32 %r0, [%other+4];" + body, declarations);
}

inline const std::string branch_on_r1 = "setp.eq.u32 %p6, %r1, 12345; @%p6 trap;";

inline bool taints_r1(const std::string& body, long long threads = 1, const std::string& declarations = "") {
  return !unwritten(body + branch_on_r1, threads, declarations).empty();
}

TEST_CASE("an uninitialised value shows its use, and the place and the load that it came from") {
  CHECK(unwritten("ld.shared.u32 %r2, [%s+8]; add.u32 %r1, %r2, 1; @%t0 mov.u32 %r1, 0;" + branch_on_r1, 3) ==
        "uninitialised: a value is used as a branch condition, in k\n"
        "by group (0,0,0), thread (1,0,0)\n"
        "PTX: @%p6 trap;\n"
        "(build with -lineinfo to see the source line)\n"
        "it comes from offset 12 of the shared variable s, which nothing had written when it was read\n"
        "  PTX: ld.shared.u32 %r2, [%s+8];\n"
        "  (build with -lineinfo to see the source line)\n"
        "2 times\n");
}

TEST_CASE("each kind of use is a finding, once") {
  const std::vector<std::vector<std::string>> uses{
      {"setp.eq.u32 %p0, %r0, 1; @%p0 bra end; @%p0 bra end; end:", "as a branch condition"},
      {"setp.eq.u32 %p0, %r0, 1; @%p0 st.u32 [%out], 1;", "as a branch condition"},
      {"list: .branchtargets end; brx.idx %r0, list; end:", "as a branch condition"},
      {"mad.wide.u32 %rd0, %r0, 4, %out; ld.u32 %r1, [%rd0]; st.u32 [%rd0], 1;", "as an address"},
      {"or.b32 %r1, %r0, 1; bar.warp.sync %r1;", "as a mask"},
      {"bar.sync %r0;", "as a mask or to name a barrier"},
      {"red.add.u32 [%out], %r0;", "by an atomic"},
      {"red.add.u32 [%other+4], 1; red.add.u32 [%other+4], 1;", "by an atomic"},
      {"red.or.b32 [%other+4], 1;", "by an atomic"},
      {"add.u32 %r1, %r0, 1; st.u32 [%out], %r1;", "in a result that is stored to global memory"},
      {"shl.b32 %r1, %r0, 1; st.u32 [%out], %r1;", "in a result"},
      {"add.u32 %r1, %r0, 1; st.shared.u32 [s], %r1; ld.shared.u32 %r2, [s]; st.u32 [%out], %r2;", "in a result"}};
  for (const auto& each : uses) {
    const std::string text = unwritten(each[0]);
    check_has(text, "uninitialised: a value is used " + each[1], "offset 4 of the second buffer", "1 times");
    CHECK(text.find("uninitialised") == text.rfind("uninitialised"));
  }
}

TEST_CASE("copies and computations that lead nowhere are silent") {
  CHECK(unwritten("st.u32 [%out], %r0; add.u32 %r1, %r0, 1; st.shared.u32 [s], %r1;") == "");
  CHECK(unwritten("cvt.u64.u32 %rd0, %r0; shl.b64 %rd0, %rd0, 32; or.b64 %rd0, %rd0, 5; st.u64 [%out], %rd0;") == "");
  CHECK(unwritten("setp.eq.u32 %p0, %r0, 1; selp.u32 %r1, 1, 2, %p0; @%p0 add.u32 %r2, %t, 1;") == "");
  CHECK(unwritten("atom.exch.b32 %r1, [%other], 1; red.add.u32 [%other], 1;") == "");
}

TEST_CASE("marks follow their bits through registers") {
  // %r2 has its low half written, and %rd2 its high word.
  const std::string start =
      "st.u16 [%other+8], 7; st.u32 [%other+20], 7; ld.u32 %r2, [%other+8]; ld.u64 %rd2, [%other+16];"
      "setp.eq.u32 %p0, %r0, 1;";
  const std::vector<std::vector<std::string>> clean_and_marked{
      {"and.b32 %r1, %r2, 0xFFFF;", "and.b32 %r1, %r2, 0x1FFFF;"},
      {"or.b32 %r1, %r2, 0xFFFF0000;", "or.b32 %r1, %r2, 0x7FFF0000;"},
      {"mad.lo.u32 %r3, %r2, 3, %r2; and.b32 %r1, %r3, 0xFFFF;",
       "ld.u8 %r3, [%other]; add.u32 %r3, %r3, 1; shr.u32 %r1, %r3, 8;"},
      {"xor.b32 %r3, %r2, 5; and.b32 %r1, %r3, 0xFFFF;", "div.u32 %r3, %r2, 5; and.b32 %r1, %r3, 1;"},
      {"shl.b32 %r1, %r2, 16;", "shl.b32 %r1, %r2, 15;"},
      {"shl.b32 %r1, 1, %t;", "shl.b32 %r1, 1, %r0;"},
      {"shr.u64 %rd3, %rd2, 32; cvt.u32.u64 %r1, %rd3;", "cvt.u32.u64 %r1, %rd2;"},
      {"mov.b64 {%r3, %r1}, %rd2;", "mov.b64 {%r1, %r3}, %rd2;"},
      {"mov.b32 {%h0, %h1}, %r2; add.u16 %h0, %h0, 1; cvt.u32.u16 %r1, %h0;",
       "mov.b32 {%h0, %h1}, %r2; cvt.u32.u16 %r1, %h1;"},
      {"bfe.u32 %r1, %r2, 8, 8;", "bfe.u32 %r1, %r2, 9, 8;"},
      {"bfi.b32 %r1, %t, %r2, 16, 16;", "bfi.b32 %r1, %t, %r2, 16, 15;"},
      {"prmt.b32 %r1, %r2, %t, 0x5410;", "prmt.b32 %r1, %r2, %t, 0x5420;"},
      {"shf.l.wrap.b32 %r1, %t, %r2, 16;", "shf.r.wrap.b32 %r1, %r2, %t, 16;"},
      {"ld.u8 %r3, [%other]; shr.u32 %r1, %r3, 8;", "ld.s8 %r3, [%other]; shr.u32 %r1, %r3, 8;"},
      {"selp.u32 %r1, %t, %r0, %t0;", "selp.u32 %r1, %r0, %t, %t0;"},
      {"and.pred %p1, %p0, %t1; selp.u32 %r1, 1, 2, %p1;", "and.pred %p1, %p0, %t0; selp.u32 %r1, 1, 2, %p1;"},
      {"or.pred %p1, %p0, %t0; selp.u32 %r1, 1, 2, %p1;", "or.pred %p1, %p0, %t1; selp.u32 %r1, 1, 2, %p1;"},
      {"mov.u32 %r1, 0; @%t1 mov.u32 %r1, %r0;", "mov.u32 %r1, 0; @%p0 mov.u32 %r1, 1;"},
      {"mov.u32 %r1, %r0; ld.u32 %r1, [%out];", "add.cc.u32 %r3, %r0, 1; addc.u32 %r1, 0, 0;"},
      {"atom.shared.and.b32 %r3, [s], -2; ld.shared.u32 %r3, [s]; and.b32 %r1, %r3, 1;",
       "atom.shared.or.b32 %r1, [s], -1;"}};
  for (const auto& each : clean_and_marked) {
    CAPTURE(each[0]);
    CHECK(!taints_r1(start + each[0]));
    CHECK(taints_r1(start + each[1]));
  }
}

TEST_CASE("marks follow their bytes through every kind of memory, and keep their origin") {
  for (const std::string place : {"%out+8", "s+8", "l+8"}) {
    const std::string space = place[0] == 's' ? "shared" : place[0] == 'l' ? "local" : "global";
    const std::string store = with(".local .align 8 .b8 l[16]; st.#.v2.u32 [", space).append(place + "], {%t, %r0};");
    const std::string load = with("ld.#.u32 %r1, [", space).append(place);
    CHECK(!taints_r1(std::string(store).append(load + "];"), 3));
    check_has(unwritten(std::string(store).append(load + "+4];").append(branch_on_r1), 3),
              "offset 4 of the second buffer");
  }
  const std::string copy =
      "cp.async.ca.shared.global [s], [%other], 8, 4; cp.async.wait_all; ld.shared.u32 %r1, [s+#];";
  CHECK(taints_r1(with(copy, "0")));
  CHECK(!taints_r1(with(copy, "4")));
}

TEST_CASE("marks pass into and out of calls, and do not outlast a call's variables") {
  const std::string functions = R"(
    .func (.reg .b32 result) second(.reg .b32 a, .reg .b32 b) { mov.b32 result, b; ret; }
    .func (.reg .b32 result) keep(.reg .b32 a, .reg .b32 wanted) {
      .local .b32 v; .reg .pred p; setp.ne.u32 p, wanted, 0; @p st.local.b32 [v], a; ld.local.b32 result, [v]; ret; })";
  CHECK(taints_r1("call (%r1), second, (%t, %r0);", 2, functions));
  CHECK(!taints_r1("call (%r1), second, (%t, %r0); call (%r1), second, (%r0, %t);", 2, functions));
  const std::string text =
      unwritten("call (%r1), keep, (%r0, 1); call (%r1), keep, (%t, 0);" + branch_on_r1, 2, functions);
  check_has(text, "it comes from local memory");
  CHECK(!taints_r1("call (%r1), keep, (%r0, 1); call (%r1), keep, (%t, 1);", 2, functions));
}

TEST_CASE("each group's shared memory is unwritten, whatever the one before it left") {
  bench gpu(1, 2);
  check_has(findings_of(gpu, "@%g0 st.shared.u32 [s], 1; ld.shared.u32 %r1, [s];" + branch_on_r1), "by group (1,0,0)",
            "1 times");
}

TEST_CASE("a shuffle from a lane that is not there gives a marked value") {
  const std::string down = "shfl.sync.down.b32 %r1, %t, 16, 31, #;" + branch_on_r1;
  CHECK(unwritten(with(down, "-1"), 32) == "");
  check_has(unwritten(with(down, "-1"), 48), "thread (32,0,0)", "shuffled from lane 16, which the group does not have",
            "16 times");
  check_has(unwritten("setp.eq.u32 %p0, %t, 17; @%p0 exit;" + with(down, "-1"), 32), "lane 17, which has exited",
            "1 times");
  check_has(unwritten("and.b32 %r2, %t, 16; shl.b32 %r2, 0xFFFF, %r2;" + with(down, "%r2"), 32),
            "lane 16, which is not in the mask");
  CHECK(unwritten("shfl.sync.down.b32 %r1, %t, 16, 31, -1;", 48) == "");
}

TEST_CASE("marks pass between lanes with their values") {
  const std::string in_lane_1 = "selp.u32 %r1, %r0, 0, %t1; setp.eq.u32 %p0, %r1, 0;";
  const std::vector<std::vector<std::string>> clean_and_marked{
      {"shfl.sync.idx.b32 %r1, %r1, 2, 31, -1;", "shfl.sync.idx.b32 %r1, %r1, 1, 31, -1; @%t1 exit;"},
      {"vote.sync.ballot.b32 %r1, %p0, -1; and.b32 %r1, %r1, 5;",
       "vote.sync.ballot.b32 %r1, %p0, -1; and.b32 %r1, %r1, 2;"},
      {"redux.sync.add.u32 %r1, %t, -1;", "redux.sync.add.u32 %r1, %r1, -1; @%t1 exit;"},
      {"match.any.sync.b32 %r1, %t, -1;", "match.any.sync.b32 %r1, %r1, -1; @%t1 exit;"},
      {"bar.red.popc.u32 %r1, 0, %p0; bar.red.popc.u32 %r1, 0, %t0;", "bar.red.popc.u32 %r1, 0, %p0; @%t1 exit;"}};
  for (const auto& each : clean_and_marked) {
    CAPTURE(each[0]);
    CHECK(!taints_r1(in_lane_1 + each[0], 32));
    CHECK(taints_r1(in_lane_1 + each[1], 32));
  }
}

TEST_CASE("an unwritten row of a matrix marks its own row of a product, and no other") {
  // Row 7 of the matrix stays unwritten. Lanes 28 to 31 hold that row of a result.
  const std::string product = R"(
    setp.lt.u32 %p0, %t, 28; @%p0 st.shared.u32 [%s], 0; bar.warp.sync -1; mov.u32 %r2, s; mad.lo.u32 %r2, %t, 16, %r2;
    ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r3}, [%r2]; mov.u32 %r4, 0; #
    mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%r1, %r5}, {%r3}, {%r4}, {%r4, %r4};)";
  check_has(unwritten(with(product, "") + branch_on_r1, 32), "thread (28,0,0)", "of the shared variable s", "4 times");
  check_has(unwritten(with(product, "movmatrix.sync.aligned.m8n8.trans.b16 %r3, %r3;") + branch_on_r1, 32), "32 times");
}

TEST_CASE("the host's copies carry marks, and its fills and its own data clear them") {
  bench gpu;

  const auto at = [](sim::allocation* home, int offset) { return sim::host_place{home, home->whole.bytes + offset}; };
  const auto branch_on_byte = [&](int offset) {
    return findings_of(gpu, "ld.u8 %r1, [%out+" + std::to_string(offset) + "];" + branch_on_r1);
  };
  sim::note_undefined(gpu.device, *gpu.other);
  sim::note_fill(gpu.device, at(gpu.other, 0), 5);
  sim::note_copy(gpu.device, at(gpu.other, 6), {nullptr, nullptr}, 2);
  sim::note_copy(gpu.device, at(gpu.out, 101), at(gpu.other, 0), 8);
  for (const int offset : {100, 101, 105, 107, 108, 109}) CHECK(branch_on_byte(offset) == "");
  check_has(branch_on_byte(106), "it comes from offset 5 of the second buffer, which nothing had written\n");
}

TEST_CASE("a word of managed memory is unwritten until the host or a kernel changes it") {
  bench gpu;
  sim::allocation& managed = *gpu.device.memory.allocate(sim::memory_kind::managed, 16, "managed memory");
  gpu.other_address = managed.whole.address;
  sim::note_fresh(gpu.device, managed);
  std::memset(managed.whole.bytes, 0, 4);
  CHECK(findings_of(gpu, "st.u32 [%other+4], 0;") == "");
  CHECK(findings_of(gpu, "red.add.u32 [%other], 1; red.add.u32 [%other+4], 1;") == "");
  check_has(findings_of(gpu, "red.add.u32 [%other+8], 1;"), "offset 8 of managed memory");
}

TEST_CASE("a kernel's own allocation is unwritten, and a variable is not") {
  const std::string declarations = ".extern .func (.param .b64 p) malloc(.param .b64 n); .global .u32 v;";
  CHECK(taints_r1("call (%rd0), malloc, (8); ld.u32 %r1, [%rd0];", 1, declarations));
  CHECK(!taints_r1("ld.global.u32 %r1, [v];", 1, declarations));
}

TEST_CASE("a map of marks agrees with a flag for each byte") {
  std::mt19937 draw(3);
  for (const bool is_unwritten : {false, true}) {
    constexpr std::uint64_t size = 2 * sim::memory::shadow_page_bytes + 13;
    sim::tools::uninit::shadow_memory shadow;
    shadow.reset(size, is_unwritten);
    std::vector<char> plain(size, is_unwritten ? 1 : 0);
    for (int round = 0; round < 1500; ++round) {
      const std::uint64_t first = draw() % size;
      const std::uint64_t count = std::min<std::uint64_t>(size - first, draw() % (round % 100 == 99 ? 2 * size : 70));
      char* const range = plain.data() + first;
      REQUIRE(shadow.has_any(first, count) == (std::count(range, range + count, 1) != 0));
      REQUIRE(shadow.lane_has_any(first, 1) == (*range != 0));
      if (round % 3 == 0) {
        shadow.clear(first, count);
        std::fill_n(range, count, 0);
      } else {
        *range = round % 3 == 1 ? 1 : 0;
        *range != 0 ? shadow.set(first, 1, {1, {}}) : shadow.clear_lane(first, 1);
      }
    }
    shadow.clear(0, size - 1);
    shadow.clear_lane(size - 1, 1);
    CHECK(shadow.is_clean());
  }
}
