// Kernels that are wrong: each gets its finding, and the process lives on.
#pragma once

#include "bench.hpp"

TEST_CASE("an access beyond a global allocation names it, the thread and the instruction") {
  bench gpu(4, 3);
  CHECK(gpu.run("mad.lo.u32 %r0, %g, 4, %t; mad.wide.u32 %rd0, %r0, 4, %other; st.global.u32 [%rd0], 1;") ==
        "out-of-bounds: write of 4 bytes, in k\n"
        "at offset 40 of the second buffer, which has 40 bytes\n"
        "by group (2,0,0), thread (2,0,0)\n"
        "PTX: st.global.u32 [%rd0], 1;\n"
        "(build with -lineinfo to see the source line)\n");
  CHECK(gpu.running->failure().kind == sim::fault_kind::illegal_address);
}

TEST_CASE("bounds are exact to the byte in every space, whether or not the value is used") {
  const std::string declarations =
      ".global .b8 g[5]; .const .b8 c[5]; .shared .b8 s[5]; .shared .b8 next[64];"
      ".extern .shared .b8 dynamic[];";
  const std::vector<std::vector<std::string>> spaces{{"global", "g", "the variable g"},
                                                     {"const", "c", "the variable c"},
                                                     {"shared", "s", "the shared variable s"},
                                                     {"shared", "dynamic", "the dynamic shared memory"},
                                                     {"local", "l", "the local memory of k"}};
  for (const auto& each : spaces) {
    for (const std::string& load : {"ld." + each[0] + ".u8 %h0, [" + each[1],
                                    "cvta." + each[0] + ".u64 %rd0, " + each[1] + "; ld.u8 %h0, [%rd0"}) {
      bench gpu(32);
      gpu.request.shape.shared_bytes = 5;
      const auto at = [&](const std::string& offset) {
        return gpu.run((".local .b8 l[5]; st.shared.u8 [next], 0;" + load).append("+" + offset + "];"), declarations);
      };
      CHECK(at("0") == "finished");
      CHECK(at("4") == "finished");
      check_has(at("5"), "out-of-bounds: read of 1 byte", "at offset 5 of " + each[2] + ", which has 5 bytes");
      check_has(at("-1"), "out-of-bounds: read of 1 byte", "at offset -1 of " + each[2]);
    }
  }
}

TEST_CASE("a vector that only starts within an allocation is out of bounds, unless the compiler widened it") {
  const std::string load = "ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [%other+32];";
  check_has(bench().run(load), "read of 16 bytes", "at offset 32");
  CHECK(bench().run(".pragma \"used_bytes_mask 255\";" + load) == "finished");
  check_has(bench().run(".pragma \"used_bytes_mask 0xfff\";" + load), "read of 12 bytes");
}

TEST_CASE("lanes that do not execute an access cannot be out of bounds") {
  CHECK(bench(32).run("mad.wide.u32 %rd0, %t, 4, %other; setp.lt.u32 %p0, %t, 10; @%p0 st.u32 [%rd0], 1;") ==
        "finished");
}

TEST_CASE("a stray address is told apart") {
  check_has(bench().run("mov.u64 %rd0, 0; st.u32 [%rd0+8], 1;"), "at 0x8, through a null pointer");
  check_has(bench().run("ld.u32 %r0, [%other+0x10000000];"), "far from any allocation");
  check_has(bench().run("mov.u32 %r0, 0; ld.shared.u32 %r0, [%r0];"), "where the group has no shared memory");
  check_has(bench().run("cvta.shared.u64 %rd0, s; ld.global.u32 %r0, [%rd0];", ".shared .u32 s;"),
            "as if that were global");
  check_has(bench().run("cvta.const.u64 %rd0, c; st.u32 [%rd0], 1;", ".const .u32 c;"),
            "the variable c, which is read-only");
  check_has(bench().run("ld.param.u32 %r0, [other+8];"), "at offset 16 of the kernel's parameters, which has 16 bytes");

  bench gpu;
  int on_the_host = 7;
  gpu.other_address = reinterpret_cast<std::uint64_t>(&on_the_host);
  check_has(gpu.run("st.u32 [%other], 1;"), "which is not memory of the device");
  CHECK(on_the_host == 7);
}

TEST_CASE("a misaligned access is found in any lane") {
  bench gpu(8);
  check_has(gpu.run("setp.eq.u32 %p0, %t, 5; @%p0 add.u64 %mine, %mine, 2; ld.global.u32 %r0, [%mine];"),
            "misaligned: read of 4 bytes", "at offset 22 of the first buffer; its address must be a multiple of 4",
            "thread (5,0,0)");
  CHECK(gpu.running->failure().kind == sim::fault_kind::misaligned_address);
  check_has(gpu.run("st.global.v2.u32 [%out+4], {1, 2};"), "misaligned: write of 8 bytes");
  check_has(gpu.run("atom.global.add.u64 %rd0, [%out+4], 1;"), "misaligned: atomic update of 8 bytes");
}

TEST_CASE("freed memory stays recognisable, also when more is allocated") {
  bench gpu;
  gpu.device.memory.release(*gpu.other);
  REQUIRE(gpu.device.memory.allocate(sim::memory_kind::device, 40, "a later one") != nullptr);
  check_has(gpu.run("ld.u32 %r0, [%other+4];"), "use-after-free: read of 4 bytes",
            "at offset 4 of the second buffer, which had 40 bytes and was freed");
}

inline const std::string heap_functions =
    ".extern .func (.param .b64 r) malloc(.param .b64 n); .extern .func free(.param .b64 p);";

inline std::string call_malloc(const std::string& bytes) {
  return "{ .param .b64 a, r; st.param.b64 [a], " + bytes + "; call (r), malloc, (a); ld.param.b64 %rd0, [r]; }";
}

inline const std::string call_free = "{ .param .b64 a; st.param.b64 [a], %rd0; call free, (a); }";

TEST_CASE("a kernel's own allocations are checked too") {
  const auto after_malloc = [](const std::string& rest) {
    return bench().run(call_malloc("6") + rest, heap_functions);
  };
  CHECK(after_malloc("st.u16 [%rd0+4], 1;" + call_free) == "finished");
  check_has(after_malloc("st.u32 [%rd0+4], 1;"), "at offset 4 of a kernel's own allocation, which has 6 bytes");
  check_has(after_malloc("st.u8 [%rd0], 1;" + call_free + "st.u8 [%rd0], 1;"), "use-after-free: write");
  check_has(after_malloc(call_free + call_free), "use-after-free: free of");
  check_has(after_malloc("mov.u64 %rd0, %out;" + call_free), "which no malloc in a kernel gave");
  CHECK(bench().results(1, call_malloc("-1") + "setp.eq.u64 %p0, %rd0, 0; @%p0 st.u32 [%out], 1;", heap_functions) ==
        words{1});
}

TEST_CASE("runaway recursion and a huge alloca overflow the stack") {
  bench gpu(64);
  check_has(gpu.run("call f;", ".func f() { call f; }"), "out-of-bounds: the stack overflows",
            "cudaLimitStackSize is 1024", "more callers");
  CHECK(gpu.running->failure().kind == sim::fault_kind::illegal_address);
  check_has(gpu.run("alloca.u64 %rd0, 0xFFFFFFFFFFFFFFF0;"), "the stack overflows");
  check_has(gpu.run(".local .b8 huge[100000000000];"), "the stack overflows");
}

TEST_CASE("a wild call or branch is stopped") {
  check_has(bench().run("proto: .callprototype _ (); call %out, proto;"), "which is no device function");
  check_has(bench().run("list: .branchtargets a, a; brx.idx 2, list; a:"), "branch to target 2 of a list of 2");
  check_has(bench().run(".local .u32 l; cvta.local.u64 %rd0, l; atom.add.u32 %r0, [%rd0], 1;"),
            "atomic update of local memory");
  CHECK(bench().run("trap;") == "trapped");
}

TEST_CASE("what the simulator lacks is named, and only when a thread reaches it") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"tcgen05.wait::ld.sync.aligned;", "tcgen05.wait::ld.sync.aligned: the simulator lacks this instruction"},
      {"cp.async.bulk.tensor.1d.global.shared::cta.im2col_no_offs.bulk_group [%rd0, {%r0}], [%r1];",
       ".im2col_no_offs is not modelled"},
      {"ld.global.novel.u32 %r0, [%out];", ".novel is not modelled"},
      {"mov.u32 %r0, %pm0;", "%pm0 is unknown"},
      {"mov.u32 %r0, %r1, %r2;", "too many operands"},
      {"mov.u64 %rd0, %r1;", "%r1 has the wrong size"},
      {"mov.u32 %r0, [;", "expected a number or a name"},
      {"call elsewhere;", "no module with PTX defines elsewhere"},
      {"call __cudaCDP2DeviceSynchronize;", "device-side launch is not simulated"},
      {"ld.global.u32 %r0, [missing];", "missing cannot be used: no module with PTX defines it"},
  };
  const std::string declarations =
      ".extern .func elsewhere(); .extern .func __cudaCDP2DeviceSynchronize(); .extern .global .u32 missing;";
  for (const auto& [statement, reason] : cases) {
    const std::string body = "setp.eq.u32 %p0, %t, 2; @%p0 " + statement;
    CHECK(bench(2).run(body, declarations) == "finished");
    check_has(bench(3).run(body, declarations), "unsupported: ", reason, "thread (2,0,0)");
  }
}

TEST_CASE("a finding gives the source line, what was inlined, and the callers") {
  const std::string callee =
      ".func _Z6middlev() {\n.loc 1 20 3\n.loc 2 7 1, function_name $s0, inlined_at 1 20 3\n"
      ".loc 2 3 9, function_name $s1, inlined_at 2 7 1\n st.u32 [0], 1; }\n";
  const std::string tables =
      ".file 1 \"main.cu\"\n.file 2 \"a \\\"b\\\".cuh\", 0, 0\n"
      ".section .debug_str { $s0:\n.b8 95,90,49,102,105,0\n$s1:\n.b8 103,0\n}";
  bench gpu;
  gpu.start({module_with(".loc 1 30 1\n call _Z6middlev;", callee) + tables});
  check_has(gpu.outcome(),
            "PTX: st.u32 [0], 1;\nat a \"b\".cuh:3, in g\ninlined at a \"b\".cuh:7, in f(int)\n"
            "inlined at main.cu:20, in middle()\ncalled at main.cu:30, in k\n");
}

TEST_CASE("a deadlock says who waits where") {
  check_has(bench(64).run("setp.lt.u32 %p0, %t, 32; @%p0 bar.sync 1; @!%p0 bar.sync 2;"),
            "deadlock: no thread of k can make progress\n32 threads at barrier 1, the first in group (0,0,0), thread "
            "(0,0,0)\n  PTX: @%p0 bar.sync 1;",
            "32 threads at barrier 2, the first in group (0,0,0), thread (32,0,0)");
  check_has(bench(32).run("setp.lt.u32 %p0, %t, 8; @%p0 bar.warp.sync -1; bar.sync 0;"),
            "8 threads at a warp-level sync with the mask 0xffffffff", "24 threads at barrier 0");
  const std::string two_masks = "setp.lt.u32 %p0, %t, 16; selp.b32 %r0, 0xffff, #, %p0; bar.warp.sync %r0; bar.sync 0;";
  check_has(bench(32).run(with(two_masks, "-1")), "16 threads at a warp-level sync with the mask 0xffffffff");
  CHECK(bench(32).run(with(two_masks, "0xffff0000")) == "finished");
  check_has(bench(33).run("again: bra again;"), "33 threads in a loop that changes nothing");
  check_has(bench(32).run("again: atom.exch.b32 %r0, [%other], 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra again;"),
            "31 threads in a loop");
  check_has(bench(2).run("again: red.add.u32 [%other], 1; red.add.u32 [%other], -1; membar.gl; bra again;"),
            "deadlock");
}

TEST_CASE("a counted barrier is completed by warps that have exited, and not by warps that never were") {
  const std::string body = "setp.ge.u32 %p0, %t, 32; @%p0 exit; bar.sync 1, 64;";
  CHECK(bench(64).run(body) == "finished");
  check_has(bench(32).run(body), "deadlock", "32 threads at barrier 1");
}

TEST_CASE("a barrier that does not exist is reported") {
  check_has(bench(64).run("mov.u32 %r0, 16; bar.sync %r0;"), "barrier misuse: barrier 16, in k");
  check_has(bench(64).run("mov.u32 %r0, 33; bar.sync 1, %r0;"), "barrier misuse: barrier 1 of 33 threads");
}

inline std::string wait_for_groups(int count) {
  return "red.add.u32 [%other], 1; again: ld.volatile.u32 %r0, [%other]; setp.lt.u32 %p0, %r0, " +
         std::to_string(count) + "; @%p0 bra again;";
}

TEST_CASE("groups can wait for each other only as far as the device holds them") {
  CHECK(bench(1, 16).run(wait_for_groups(16)) == "finished");
  check_has(bench(1, 20).run(wait_for_groups(20)), "16 threads in a loop",
            "4 groups cannot start, since the device holds only 16 at a time");
}

TEST_CASE("a loop that will end is no deadlock, however little it changes") {
  const std::string poll = "ld.volatile.u32 %r1, [%other];";
  CHECK(bench().run("mov.u32 %r0, 0; again:" + poll +
                    "add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 20000; @%p0 bra again;") == "finished");
  // In these the registers are the same at the end of every iteration.
  CHECK(bench().run("again:" + poll +
                    "atom.add.u32 %r0, [%out], 1; setp.lt.u32 %p0, %r0, 20000; mov.u32 %r0, 0; @%p0 bra again; st.u32 "
                    "[%out], %r0;") == "finished");
  CHECK(bench().run(
            "again:" + poll +
            "mov.u32 %r0, %clock; setp.lt.u32 %p0, %r0, 100000; mov.u32 %r0, 0; @%p0 bra again; st.u32 [%out], %r0;") ==
        "finished");
}

TEST_CASE("a grid that is stuck goes on once memory changes") {
  bench gpu;
  gpu.start({module_with(wait_for_groups(2))});
  CHECK(gpu.running->advance() == sim::progress::waiting);  // that call changed memory
  CHECK(gpu.finish() == sim::progress::stuck);
  gpu.other->whole.bytes[0] = std::byte{2};
  CHECK(gpu.running->advance() == sim::progress::finished);
}
