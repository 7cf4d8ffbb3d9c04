// The race checker's rules for barriers, widths, strong accesses and racing writes: the kernel that breaks each, beside
// the one that keeps it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "bench.hpp"

/// They must not depend on the order of the run, so another schedule has to find something too, or nothing too.
inline std::string races(long long threads, long long groups, const std::string& body,
                         const std::string& declarations = "") {
  std::string texts[2];
  for (const std::uint64_t seed : {0, 1}) {
    bench gpu(threads, groups);
    gpu.device.asked = {{true, false, false}, seed};
    texts[seed] = findings_of(gpu, body, declarations);
  }
  CHECK_MESSAGE(texts[0].empty() == texts[1].empty(), body, "\n", texts[0], texts[1]);
  return texts[0];
}

/// Silent with `order` in the place of '#'; without it, a race that lacks what is named.
inline void check_needs(long long threads, long long groups, const std::string& body, const std::string& order,
                        const std::string& missing) {
  CAPTURE(body);
  CHECK(races(threads, groups, with(body, order)) == "");
  check_has(races(threads, groups, with(body, "")), "data race: ", "missing: " + missing);
}

inline const std::string syncwarp = "bar.warp.sync -1;";
inline const std::string shuffle = "shfl.sync.idx.b32 %r9, %t, 0, 31, -1;";

/// Until the second buffer's first word is at least `count`.
inline std::string await_flag(int count = 1, const std::string& load = "ld.volatile.u32") {
  return "{ again: " + load + " %r8, [%other]; setp.lt.u32 %p7, %r8, " + std::to_string(count) + "; @%p7 bra again; }";
}

TEST_CASE("a race shows the place, both accesses, what is missing and how often") {
  CHECK(races(4, 2, "@%t1 st.shared.u32 [s+8], 1; ld.shared.u16 %h0, [s+10];") ==
        "data race: read after write, in k\n"
        "at offset 10 of the shared variable s\n"
        "read by group (0,0,0), thread (0,0,0)\n"
        "  PTX: ld.shared.u16 %h0, [s+10];\n"
        "  (build with -lineinfo to see the source line)\n"
        "earlier write by group (0,0,0), thread (1,0,0)\n"
        "  PTX: @%t1 st.shared.u32 [s+8], 1;\n"
        "  (build with -lineinfo to see the source line)\n"
        "missing: a __syncwarp between them, since the lanes of a warp are separate threads\n"
        "6 times\n");
}

TEST_CASE("the earlier access is shown with its callers, long after they have returned") {
  const std::string functions = R"(
    .func inner() { st.shared.u32 [s], 1; ret; }
    .func first() { call inner; ret; }
    .func second() { call inner; ret; })";
  const std::string text =
      races(2, 1, "@%t0 call first; bar.sync 0; @%t0 call second; ld.shared.u32 %r0, [s];", functions);
  check_has(text, "earlier write", "in inner\n  called in second\n  called in k");
}

TEST_CASE("lanes need __syncwarp, warps a barrier, and no barrier orders groups") {
  for (const std::string place : {"shared.u32 [s]", "global.u32 [%other]"}) {
    const std::string load = "ld." + place.substr(0, 11) + "%r0, " + place.substr(11) + ";";
    const std::string store = "@%t3 st." + place + ", 1;";
    for (const std::string& body : {std::string(store).append("#" + load), std::string(load).append("#" + store)}) {
      check_needs(32, 1, body, syncwarp, "a __syncwarp");
      check_needs(5, 1, body, syncwarp, "a __syncwarp");
      check_needs(64, 1, with(body, syncwarp + "#"), "bar.sync 0;", "a __syncthreads");
      CHECK(races(64, 2, with(body, "bar.sync 0;")).empty() == (place[0] == 's'));
    }
  }
  check_has(races(1, 2, "@%g0 st.u32 [%other+4], 1; @%g1 ld.u32 %r0, [%other+4];"), "at offset 4 of the second buffer",
            "read by group (1,0,0)", "missing: synchronisation between the two thread blocks");
}

TEST_CASE("a kernel boundary orders all") {
  bench gpu(64, 2);
  CHECK(findings_of(gpu, "st.u32 [%mine], %t;") == "");
  CHECK(findings_of(gpu, "ld.u32 %r0, [%out+4];") == "");
}

TEST_CASE("a __syncwarp orders its own lanes, and through them others") {
  const std::string body = "@%t0 st.shared.u32 [s], 1; # @%t2 ld.shared.u32 %r0, [s];";
  const std::string first = "@%t0 bar.warp.sync 3; @%t1 bar.warp.sync 3;";
  const std::string second = "@%t1 bar.warp.sync 6; @%t2 bar.warp.sync 6;";
  CHECK(races(4, 1, with(body, first + second)) == "");
  for (const std::string& order : {first, second, second + first}) CHECK(races(4, 1, with(body, order)) != "");

  // Two tiles meet at one instruction, each with its own mask.
  const std::string tiles =
      "and.b32 %r1, %t, 16; shl.b32 %r1, 0xFFFF, %r1; st.shared.u32 [%s], 1; bar.warp.sync %r1;"
      "xor.b32 %r2, %s, #; ld.shared.u32 %r0, [%r2];";
  CHECK(races(32, 1, with(tiles, "32")) == "");
  CHECK(races(32, 1, with(tiles, "64")) != "");
}

TEST_CASE("shuffles and votes order earlier reads before later writes, and nothing else") {
  for (const std::string& meeting : {shuffle, std::string("vote.sync.any.pred %p0, %t0, -1;")}) {
    check_needs(32, 1, "ld.shared.u32 %r0, [s]; # @%t3 st.shared.u32 [s], 1;", meeting, "a __syncwarp");
    CHECK(races(32, 1, "@%t3 st.shared.u32 [s], 1;" + meeting + "ld.shared.u32 %r0, [s];") != "");
  }
}

TEST_CASE("a thread that has exited counts as having come to a barrier or a mask") {
  for (const std::string order : {"bar.sync 0;", "bar.warp.sync -1;"})
    check_needs(32, 1, "@%t3 st.shared.u32 [s], 1; @%t3 exit; # ld.shared.u32 %r0, [s];", order, "a __syncwarp");
  check_needs(64, 1, "@%t3 st.shared.u32 [s], 1; setp.lt.u32 %p0, %t, 32; @%p0 exit; # ld.shared.u32 %r0, [s];",
              "bar.sync 0;", "a __syncthreads");
}

TEST_CASE("a barrier of some warps orders those alone, and one that merely arrives waits for nothing") {
  const std::string warps =
      "shr.u32 %r1, %t, 5; setp.eq.u32 %p0, %r1, 0; setp.eq.u32 %p1, %r1, 1; setp.eq.u32 %p2, %r1, 2;";
  const std::string pair = warps + "@%t0 st.shared.u32 [s], 1; @!%p2 bar.sync 1, 64; @# ld.shared.u32 %r0, [s];";
  CHECK(races(96, 1, with(pair, "%p1")) == "");
  CHECK(races(96, 1, with(pair, "%p2")) != "");

  const std::string handover = "@%p0 bar.arrive 1, 64; @%p1 bar.sync 1, 64;";
  const std::string store = "@%t0 st.shared.u32 [s], 1;";
  const std::string load = "@%p1 ld.shared.u32 %r0, [s];";
  CHECK(races(64, 1, warps + store + handover + load) == "");
  CHECK(races(64, 1, warps + handover + store + load) != "");
  CHECK(races(64, 1, warps + load + handover + store) != "");
}

TEST_CASE("races are exact to the byte, whatever widths came before") {
  const std::string own_byte = "cvt.u64.u32 %rd0, %t; add.u64 %rd0, %rd0, %out; st.u8 [%rd0], 1;";
  CHECK(races(64, 1, "ld.v4.u32 {%r0, %r1, %r2, %r3}, [%out]; bar.sync 0;" + own_byte + "ld.u8 %h0, [%rd0];") == "");
  check_has(races(64, 1, own_byte + "@%t2 ld.u16 %h0, [%out+2];"), "at offset 3 of",
            "write by group (0,0,0), thread (3,");
  check_has(races(64, 1, "st.u32 [%mine], 1; @%t0 ld.u8 %h0, [%out+23];"), "at offset 23 of", "thread (5,0,0)");
  check_has(races(2, 1, "@%t0 ld.v4.u32 {%r0, %r1, %r2, %r3}, [%out]; @%t1 st.u8 [%out+15], 1;"), "at offset 15 of");
  CHECK(races(2, 1, "@%t0 ld.v4.u32 {%r0, %r1, %r2, %r3}, [%out]; @%t1 st.u8 [%out+16], 1;") == "");
  CHECK(races(2, 1,
              ".pragma \"used_bytes_mask 0xfff\"; @%t0 ld.v4.u32 {%r0, %r1, %r2, %r3}, [%out];"
              "@%t1 st.u32 [%out+12], 1;") == "");
}

TEST_CASE("whole warps that touch memory lane beside lane race like any others") {
  const std::string in_place = "mad.wide.u32 %rd0, %t, 4, %out; ld.u32 %r0, [%rd0]; st.u32 [%rd0], %r0;";
  CHECK(races(64, 1, in_place) == "");
  check_has(races(64, 2, in_place), "read after write", "128 times");
}

TEST_CASE("a write races with any of many readers, and not only with the last") {
  for (const int writer : {0, 17, 31, 32, 95}) {
    const std::string store = "setp.eq.u32 %p0, %t, " + std::to_string(writer) + "; @%p0 st.shared.u32 [s], 1;";
    CHECK(races(96, 1, with("ld.shared.u32 %r0, [s]; bar.warp.sync -1; #", store)) != "");
  }
  CHECK(races(32, 3, "ld.u32 %r0, [%other]; bar.sync 0; and.pred %p0, %g2, %t0; @%p0 st.u32 [%other], 1;") != "");
}

TEST_CASE("strong accesses do not race where their scopes cover each other") {
  for (const std::string access :
       {"atom.#.add.u32 %r0, [%other], 1;", "st.relaxed.#.u32 [%other], %t; ld.acquire.#.u32 %r0, [%other];"}) {
    CHECK(races(64, 1, with(access, "cta")) == "");
    CHECK(races(64, 2, with(access, "gpu")) == "");
    check_has(races(64, 2, with(access, "cta")), "missing: a wider scope");
  }
  CHECK(races(64, 2, "st.volatile.u32 [%other], %t; ld.volatile.u32 %r0, [%other];") == "");
  check_has(races(1, 2, "@%g0 red.cta.add.u32 [%other], 1; @%g1 red.sys.add.u32 [%other], 1;"), "a wider scope");
}

TEST_CASE("a plain access races with a strong one") {
  check_needs(64, 1, "@%t0 st.shared.u32 [s], 0; # red.shared.add.u32 [s], 1;", "bar.sync 0;", "");
  check_needs(64, 1, "atom.shared.add.u32 %r0, [s], 1; # setp.eq.u32 %p0, %t, 63; @%p0 ld.shared.u32 %r1, [s];",
              "bar.sync 0;", "");
  CHECK(races(2, 1, "@%t0 st.volatile.u32 [%other], 1; @%t1 ld.u32 %r0, [%other];") != "");
  // The first group's own atomics do not hide its plain write from the second.
  CHECK(races(64, 2, "and.pred %p0, %g0, %t0; @%p0 st.u32 [%other], 0; bar.sync 0; red.add.u32 [%other], 1;") != "");
}

TEST_CASE("a strong write lies in the past of a thread that has read it") {
  CHECK(races(32, 3, "atom.add.u32 %r0, [%other], 1; setp.eq.u32 %p0, %r0, 95; @%p0 st.u32 [%other], 0;") == "");
  CHECK(races(1, 2, "@%g0 st.volatile.u32 [%other], 1; @%g0 exit;" + await_flag() + "st.u32 [%other], 0;") == "");
}

TEST_CASE("a flag that was loaded is plain memory to that thread and those after it, and to no other") {
  const std::string wait = "{ again: ld.volatile.u32 %r8, [%rd0]; setp.eq.u32 %p7, %r8, 0; @%p7 bra again; }";
  const std::string wait_alone = "@!%p2 bra past;" + wait + "past:";
  for (const std::string flag : {"mov.u64 %rd0, %other;", "cvta.shared.u64 %rd0, s;"}) {
    const std::string start = flag +
                              "@%t0 st.u32 [%rd0], 0; bar.sync 0; @%t0 st.volatile.u32 [%rd0], 1;"
                              "setp.lt.u32 %p1, %t, 32; @%p1 exit; setp.eq.u32 %p2, %t, 40;";
    const std::string one_waits = start + wait_alone;
    CAPTURE(flag);
    CHECK(races(96, 1, start + wait + "ld.u32 %r0, [%rd0];") == "");
    CHECK(races(96, 1, one_waits + "@%p2 st.u32 [%rd0], 0; bar.sync 0; ld.u32 %r0, [%rd0]; st.u32 [%mine], %r0;") ==
          "");
    check_needs(64, 1, one_waits + "# ld.u32 %r0, [%rd0];", syncwarp, "");
    check_needs(96, 1, one_waits + "# setp.eq.u32 %p3, %t, 70; @%p3 ld.u32 %r0, [%rd0];", "bar.sync 1, 64;", "");
  }
}

TEST_CASE("strong loads of other words hide no race with an atomic") {
  const std::string loads = "ld.volatile.shared.u32 %r1, [%s]; ld.volatile.u32 %r1, [%mine];";
  check_has(races(256, 2, loads + "@!%t0 exit; @%g0 red.add.u32 [%other], 1; @%g1 ld.u32 %r0, [%other];"),
            "read after atomic update");
}

TEST_CASE("a thread's store does not hide its atomic from another store of the same value") {
  for (const std::string word : {"mov.u64 %rd0, %other;", "cvta.shared.u64 %rd0, s;"})
    check_needs(64, 1, word + "@%t0 atom.add.u32 %r0, [%rd0], 1; # st.u32 [%rd0], 0;", "bar.sync 0;", "");
  check_has(races(1, 2, "@%g0 red.add.u32 [%other], 1; bar.sync 0; st.u32 [%other], 0;"), "write after atomic update");
}

TEST_CASE("racing writes of one value are silent, and of different values are reported once they matter") {
  const std::string use = "bar.sync 0; ld.shared.u32 %r0, [s]; setp.eq.u32 %p0, %r0, 99; @%p0 trap;";
  CHECK(races(64, 1, "st.shared.u32 [s], 5;" + use) == "");
  CHECK(races(64, 1, "st.shared.u32 [s], %t;") == "");
  CHECK(races(64, 1, "st.shared.u32 [s], %t; bar.sync 0; @%t0 st.shared.u32 [s], 1;" + use) == "");
  check_has(races(64, 1, "st.shared.u32 [s], %t;" + use), "data race: writes of different values, in k",
            "at offset 0 of the shared variable s", "write by group (0,0,0), thread (63,0,0)", "earlier write by",
            "then a value is used as a branch condition", "@%p0 trap;", "64 times");
  // Neither a later equal write nor an equal old value hides it.
  CHECK(races(3, 1, "selp.u32 %r1, 1, 2, %t0; st.shared.u32 [s], %r1;" + use) != "");
  CHECK(races(2, 1, "@%t0 st.shared.u32 [s], 1; bar.sync 0; st.shared.u32 [s], %t;" + use) != "");
  // Only the bytes that differ are marked.
  const std::string byte =
      "st.shared.u32 [s], %t; bar.sync 0; ld.shared.u8 %r0, [s+#]; setp.eq.u32 %p0, %r0, 99; @%p0 trap;";
  CHECK(races(64, 1, with(byte, "0")) != "");
  CHECK(races(64, 1, with(byte, "1")) == "");
}

TEST_CASE("the mark of racing writes lasts through copies and kernels, until it reaches the host") {
  bench gpu(1, 2);
  CHECK(findings_of(gpu, "st.u32 [%other+8], %g;") == "");
  CHECK(findings_of(gpu, "ld.u32 %r0, [%other+8]; @%g0 st.u32 [%out+16], %r0;") == "");
  const auto reaching_host = [&](std::uint64_t first, std::uint64_t bytes) {
    sim::note_copy(gpu.device, {}, {gpu.out, gpu.out->whole.bytes + first}, bytes);
    return gpu.take_findings();
  };

  CHECK(reaching_host(0, 16) + reaching_host(17, 100) == "");
  check_has(reaching_host(16, 1), "at offset 8 of the second buffer", "write by group (1,0,0)", "reached the host");

  gpu.other_address = gpu.device.memory.allocate(sim::memory_kind::managed, 16, "managed memory")->whole.address;
  check_has(findings_of(gpu, "st.u32 [%other+8], %g;"), "at offset 8 of managed memory", "reached the host");
  CHECK(findings_of(gpu, "ld.u32 %r0, [%other+8]; setp.eq.u32 %p0, %r0, 99; @%p0 trap;") == "");
}

TEST_CASE("an access is remembered while any number of later ones are forgotten") {
  const std::string busy =
      "mov.u32 %r1, 0; busy: st.shared.u32 [%s+512], %r1; bar.warp.sync -1; add.u32 %r1, %r1, 1;"
      "setp.lt.u32 %p1, %r1, 17000; @%p1 bra busy;";
  const std::string body = "st.shared.u32 [%s+256], 1; bar.sync 0; @%t1 st.shared.u32 [s], 1;" + busy +
                           "ld.shared.u32 %r0, [s+260]; ld.shared.u32 %r0, [s];";
  bench gpu(64);
  gpu.device.asked.wanted.uninit = false;
  const std::string text = findings_of(gpu, body);
  check_has(text, "at offset 0 of", "earlier write by group (0,0,0), thread (1,0,0)\n  PTX: @%t1 st.shared.u32 [s], 1;",
            "32 times");
  CHECK(gpu.found.size() == 1);
}

TEST_CASE("nothing races in memory that is exempt, or when races are not checked") {
  bench gpu(64, 2);
  const std::string body = "ld.u32 %r0, [%other]; st.u32 [%other], %t;";
  CHECK(findings_of(gpu, body) != "");
  gpu.other->is_exempt = true;
  CHECK(findings_of(gpu, body) == "");
  gpu.other->is_exempt = gpu.device.asked.wanted.race = false;
  CHECK(findings_of(gpu, body) == "");
}

TEST_CASE("a read-only load must not read what its own launch writes, whatever orders the two") {
  const std::string store = "st.global.u32 [%mine], 7;";
  const std::string load = "ld.global.nc.u32 %r0, [%out+#];";
  check_has(races(64, 1, store + "bar.sync 0;" + with(load, "252")), "data race: read-only load after write",
            "missing: an ordinary load", "64 times");
  check_has(races(1, 1, store + with(load, "0")), "missing: an ordinary load");
  check_has(races(1, 1, "red.global.add.u32 [%out], 1;" + with(load, "0")), "after atomic update");
  CHECK(races(64, 1, store + "bar.sync 0;" + with(load, "256")) == "");
  CHECK(races(64, 1, "ld.global.nc.u32 %r0, [%mine];" + store) == "");

  bench gpu(64);
  CHECK(findings_of(gpu, store) == "");
  CHECK(findings_of(gpu, with(load, "0")) == "");
}

TEST_CASE("atomic accesses of two sizes race, unless both are read-modify-writes") {
  const std::string wide = "@%t0 red.add.u64 [%other], 1; # @%t1 ";
  for (const char* const narrow : {"ld.relaxed.gpu.u32 %r0, [%other+4];", "st.relaxed.gpu.u32 [%other], 1;"})
    check_needs(2, 1, wide + narrow, syncwarp, "one size for all atomic accesses");
  CHECK(races(2, 1, with(wide, "") + "red.add.u32 [%other+4], 1;") == "");
  CHECK(races(2, 1, with(wide, "") + "ld.relaxed.gpu.u64 %rd0, [%other];") == "");
  CHECK(races(2, 1, with(wide, "") + "ld.relaxed.gpu.u32 %r0, [%other+8];") == "");
  check_needs(64, 1, "@%t0 red.shared.add.u64 [s], 1; # ld.relaxed.cta.shared.u32 %r0, [s];", "bar.sync 0;",
              "one size");
}

/// Threads from 8 on load the item of thread 7, which that thread updates.
inline const std::string clamped_load =
    "min.u32 %r1, %t, 7; mad.wide.u32 %rd0, %r1, 4, %out; setp.lt.u32 %p0, %t, #; ld.u32 %r0, [%rd0];";

TEST_CASE("a racing load is reported only in the threads that use its value") {
  for (const std::string use :
       {"@!%p0 bra end; add.u32 %r2, %r0, 1; st.u32 [%mine], %r2; end:", "@!%p0 exit; st.u32 [%mine], %r0;",
        "@%p0 st.u32 [%mine], %r0;", "selp.u32 %r2, %r0, 0, %p0; st.u32 [%mine], %r2;"}) {
    CAPTURE(use);
    CHECK(races(64, 1, with(clamped_load, "8") + use) == "");
    check_has(races(64, 1, with(clamped_load, "9") + use), "at offset 28 of", "thread (8,0,0)", "ld.u32 %r0, [%rd0];");
  }
  // A barrier before the use must not count as one before the load.
  CHECK(races(64, 1, with(clamped_load, "9") + "st.u32 [%mine], 1; bar.sync 0; @%p0 st.shared.u32 [%s], %r0;") != "");
}
