// Barrier misuse, on the engine alone.
#pragma once

#include <string>

#include "../engine/bench.hpp"

inline const std::string first_warp_is_p0 = "setp.lt.u32 %p0, %t, 32;";
inline const std::string even_lanes_are_p0 = "and.b32 %r0, %t, 1; setp.eq.u32 %p0, %r0, 0;";

/// The text of all that the check of barriers says of a kernel that finishes.
inline std::string misuses(long long threads, const std::string& body, bool is_on = true) {
  bench gpu(threads, 3);
  gpu.device.asked.wanted = {false, false, is_on};
  gpu.start({module_with(body)});
  REQUIRE(gpu.finish() == sim::progress::finished);
  return gpu.take_findings();
}

inline std::string either(const std::string& one, const std::string& other) {
  return "@%p0 " + one + "; @!%p0 " + other + ";";
}

TEST_CASE("threads that meet at different aligned barriers are reported, and go on") {
  const std::string apart = either("bar.sync 0", "bar.sync 0");
  check_has(misuses(96, first_warp_is_p0 + apart), "barrier misuse: threads wait at different barrier instructions",
            "thread (0,0,0)\n  PTX: @%p0 bar.sync 0;", "thread (32,0,0)\n  PTX: @!%p0 bar.sync 0;", "6 times");
  check_has(misuses(32, even_lanes_are_p0 + apart), "different barrier instructions", "thread (1,0,0)", "3 times");
  check_has(misuses(32, even_lanes_are_p0 + either("barrier.sync.aligned 0", "barrier.sync 0")), "different");
  check_has(misuses(32, even_lanes_are_p0 + either("bar.sync 1, 32", "bar.sync 1, 32")), "different");
  CHECK(misuses(96, first_warp_is_p0 + apart, false).empty());
}

TEST_CASE("what PTX allows of barriers is no misuse") {
  CHECK(misuses(64, even_lanes_are_p0 + either("barrier.sync 0", "barrier.sync 0")).empty());
  CHECK(misuses(64, first_warp_is_p0 + either("bar.sync 1, 64", "bar.sync 1, 64")).empty());
  CHECK(misuses(64, first_warp_is_p0 + either("bar.arrive 1, 64", "bar.sync 1")).empty());
  CHECK(misuses(64, even_lanes_are_p0 + either("exit", "bar.sync 0") + "bar.warp.sync -1;").empty());
  CHECK(misuses(20, "shfl.sync.idx.b32 %r0, %t, 0, 31, -1;").empty());
  CHECK(misuses(32, even_lanes_are_p0 + "selp.b32 %r1, 0x55555555, 0xAAAAAAAA, %p0; bar.warp.sync %r1;").empty());
}

TEST_CASE("a barrier that reduces must not meet one that does not") {
  const std::string reduction = "barrier.red.popc.u32 %r1, 0, 64, %p0";
  for (const std::string& parties : {first_warp_is_p0, even_lanes_are_p0}) {
    for (const std::string plain : {"barrier.sync 0, 64", "barrier.arrive 0, 64"}) {
      check_has(misuses(64, parties + either(reduction, plain)),
                "bar.red (__syncthreads_count) and bar.sync or bar.arrive");
      check_has(misuses(64, parties + either(plain, reduction)),
                "bar.red (__syncthreads_count) and bar.sync or bar.arrive");
    }
  }
}

TEST_CASE("warps must agree on a barrier's count") {
  check_has(misuses(96, first_warp_is_p0 + either("bar.arrive 1, 64", "bar.arrive 1, 96")), "different thread counts",
            "this warp gives 96, and the one before it 64");
}

TEST_CASE("every instruction with a mask reports a lane that is missing from it") {
  for (const std::string form : {"bar.warp.sync", "shfl.sync.idx.b32 %r0, %t, 0, 31,", "vote.sync.ballot.b32 %r0, %p0,",
                                 "match.any.sync.b32 %r0, %t,", "redux.sync.add.u32 %r0, %t,", "elect.sync %r0|%p1,"}) {
    check_has(misuses(8, "setp.eq.u32 %p0, %t, 0;" + form + " 0xDF;"), "a lane is missing from its own mask",
              "it is lane 5, and the mask is 0xdf");
    CHECK(misuses(5, "setp.eq.u32 %p0, %t, 0;" + form + " 0xDF;").empty());
  }
}

TEST_CASE("a finding's line is the user's, wherever the toolkit lies") {
  const auto line_through = [](const std::string& header) {
    bench gpu(2);
    gpu.start({module_with(".loc 1 30 1\n.loc 2 7 1, function_name $s, inlined_at 1 30 1\n bar.warp.sync 1;") +
               ".file 1 \"main.cu\"\n.file 2 \"" + header + "\"\n.section .debug_str { $s:\n.b8 103,0\n}"});
    REQUIRE(gpu.finish() == sim::progress::finished);
    return sim::tools::report::word_with_line(sim::take_findings(gpu.device).at(0), {"vendor", "tiles/*.cuh"}).heading;
  };
  for (const char* const header : {"/usr/local/cuda-13.0/include/cccl/cub/a.cuh", "/opt/cuda-12.4/include/cub/a.cuh",
                                   "/env/bin/../targets/x86_64-linux/include/a.h", "/usr/include/cub/a.cuh",
                                   "../cutlass/include/cute/algorithm/copy.hpp", "/src/vendor/deep/a.h", "tiles/a.cuh"})
    check_has(line_through(header), "(main.cu:30)");
  for (const char* const header : {"/home/me/cuda-kernels/include/a.cuh", "/src/my_vendor/a.cuh", "cutlass/mine/a.cuh"})
    check_has(line_through(header), "(a.cuh:7)");
}

TEST_CASE("a warp must not arrive twice before a barrier is complete") {
  const std::string body = first_warp_is_p0 + "@%p0 bar.arrive 1, 64; # @%p0 bar.arrive 1, 64;";
  check_has(misuses(64, with(body, "")), "a warp arrives twice at one barrier", "on barrier 1");
  CHECK(misuses(64, with(body, "@!%p0 bar.sync 1, 64; bar.sync 0;") + "@!%p0 bar.sync 1, 64;").empty());
}

TEST_CASE("an mbarrier may be used only between its init and its inval, in each block") {
  const std::string init = "mbarrier.init.shared.b64 [m], 2;";
  const std::string inval = "mbarrier.inval.shared.b64 [m];";
  const auto misuses_of = [](const std::string& body) { return misuses(1, ".shared .align 16 .b64 m, s[2];" + body); };
  for (const std::string& use :
       {std::string("mbarrier.arrive.shared.b64 %rd0, [m];"), std::string("mbarrier.expect_tx.shared.b64 [m], 0;"),
        std::string("mbarrier.test_wait.parity.shared.b64 %p0, [m], 0;"), inval,
        std::string("cp.async.mbarrier.arrive.noinc.shared.b64 [m];")}) {
    CAPTURE(use);
    CHECK(misuses_of(init + use).empty());
    CHECK(misuses_of(std::string(init).append(inval).append(init).append(use)).empty());
    check_has(misuses_of(use), "an mbarrier is used before it is initialised", "3 times");
    check_has(misuses_of(std::string("setp.eq.u32 %p1, %g, 0; @%p1 ").append(init).append(use)), "group (1,0,0)");
    check_has(misuses_of(std::string(init).append(inval).append(use)), "an mbarrier is used after it was invalidated");
  }
  check_has(misuses_of("mbarrier.init.shared.b64 [m], 0;"), "a count that is out of range");
  check_has(misuses_of("mbarrier.init.shared.b64 [m], 0x100000;"), "the count is 1048576");
  check_has(misuses_of(init + "mbarrier.arrive.shared.b64 %rd0, [m], 3;"), "3 more arrive, and 2 were pending");
}
