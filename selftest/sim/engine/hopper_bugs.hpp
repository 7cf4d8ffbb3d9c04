// Mistakes with TMA and wgmma, each beside its cure.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>

#include <ktest/sim/memory/tensor_map.hpp>

#include "bench.hpp"

namespace hopper_bugs {

/// The second buffer holds a map of the first: 16 rows of 64 words, with a box of 4 rows of 32.
struct mapped_bench : bench {
  sim::memory::tensor_map map{out->whole.address, 0, {256}, {63, 15}, {32, 4}, {1, 1}, 1, 2, 0, 0, 0};

  explicit mapped_bench(long long threads = 128, long long groups = 1) : bench(threads, groups) {
    other = device.memory.allocate(sim::memory_kind::device, sizeof map, "the map");
    other_address = other->whole.address;
  }

  void store_map() {
    std::memcpy(other->whole.bytes, &map, sizeof map);
    other_in_case = "words other out 64 " + std::to_string(map.last_indices[1] + 1) + " 32 4";
  }

  std::string findings(const std::string& body, const std::string& declarations = "") {
    store_map();
    return findings_of(*this, body, declarations);
  }

  /// Of a kernel of one thread that has an mbarrier.
  std::string error(const std::string& body) {
    store_map();
    request.shape.group.x = 1;
    return run("mbarrier.init.shared.b64 [m], 1;" + body, ".shared .align 128 .b8 s[1024]; .shared .align 8 .b64 m;");
  }
};

inline const std::string proxy_fence = "fence.proxy.async.shared::cta;";
inline const std::string initialise =
    "@%t0 mbarrier.init.shared.b64 [m], 1; @%t0 mbarrier.init.shared.b64 [m+8], 1; bar.sync 0;";
inline const std::string store_tile =
    "@%t0 cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%other, {0, 0}], [s];"
    "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;";

inline std::string load(const std::string& tile, const std::string& corner) {
  return "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [" + tile + "], [%other, {" +
         corner + "}], [m];";
}

inline const std::string load_tile = "@%t0 mbarrier.arrive.expect_tx.shared.b64 _, [m], 512; @%t0 " + load("s", "0, 0");

inline std::string wait(const std::string& mbarrier, int parity = 0) {
  return "{ again: mbarrier.try_wait.parity.shared.b64 %p0, [" + mbarrier + "], " + std::to_string(parity) +
         "; @!%p0 bra again; }";
}

TEST_CASE("a bulk copy of what plain stores wrote needs a proxy fence between the two") {
  const std::string write = "st.shared.u32 [%s], %t;";
  const std::string plain_copy = "@%t0 cp.async.bulk.global.shared::cta.bulk_group [%out], [s], 512;";
  for (const std::string& copy : {store_tile, plain_copy}) {
    const auto found = [&](const std::string& before) { return mapped_bench().findings(before + copy); };
    check_has(found(write + "bar.sync 0;"), "data race: asynchronous read after write", "missing: a fence.proxy.async");
    CHECK(found(write + proxy_fence + "bar.sync 0;") == "");
    CHECK(found(write + "bar.sync 0; @%t0 fence.proxy.async;") == "");
    check_has(found(proxy_fence + write + "bar.sync 0;"), "fence.proxy.async");
    check_has(found((write + "@%t0 ").append(proxy_fence) + "bar.sync 0;"), "fence.proxy.async");
    check_has(found(write + "fence.proxy.async.global; bar.sync 0;"), "fence.proxy.async");
    check_has(found(write + "fence.acq_rel.gpu; bar.sync 0;"), "fence.proxy.async");
    check_has(found(write + proxy_fence), "missing: a __syncthreads");
  }
  const std::string rows =
      "shl.b32 %r0, %t, 4; mov.u32 %r1, s; add.u32 %r0, %r0, %r1;"
      "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%r0], {%t, %t, %t, %t};";
  check_has(mapped_bench(32).findings(rows + "bar.sync 0;" + store_tile), "fence.proxy.async", "stmatrix");
  CHECK(mapped_bench(32).findings(rows + proxy_fence + "bar.sync 0;" + store_tile) == "");
}

TEST_CASE("a proxy fence after the signal is too late, though it runs first") {
  const auto found = [](const std::string& before, const std::string& after) {
    return mapped_bench(64).findings(initialise + "setp.eq.u32 %p1, %t, 32; @%p1 bra reader; @!%t0 exit;" +
                                     "st.shared.v4.u32 [s], {%t, %t, %t, %t};" + before +
                                     "mbarrier.arrive.shared.b64 _, [m];" + after + "exit; reader:" + wait("m") +
                                     "cp.async.bulk.global.shared::cta.bulk_group [%out], [s], 16;");
  };
  check_has(found("", proxy_fence), "fence.proxy.async");
  CHECK(found(proxy_fence, "") == "");
}

TEST_CASE("global memory needs a proxy fence too, which the block that stored may execute") {
  const auto found = [](const std::string& fence) {
    return mapped_bench(1, 2).findings(initialise + "@%g1 bra reader; st.u32 [%out], %t;" + fence +
                                       "st.release.gpu.u32 [%out+4000], 77; exit; reader: ld.acquire.gpu.u32 %r0, "
                                       "[%out+4000]; setp.ne.u32 %p1, %r0, 77; @%p1 bra reader;" +
                                       load_tile + wait("m"));
  };
  check_has(found(proxy_fence), "fence.proxy.async", "offset 0 of the first buffer");
  CHECK(found("fence.proxy.async.global;") == "");
}

TEST_CASE("only strict asks for a proxy fence after plain reads and cp.async") {
  const std::string refill = initialise + load_tile + wait("m") + "ld.shared.u32 %r0, [%s]; # bar.sync 0;" + load_tile;
  const std::string forward =
      "cp.async.ca.shared.global [%s], [%mine+2048], 4; cp.async.wait_all; # bar.sync 0;" + store_tile;
  for (const std::string& body : {refill, forward}) {
    CHECK(mapped_bench().findings(with(body, "")) == "");
    mapped_bench gpu;
    gpu.device.asked.wanted.strict = true;
    check_has(gpu.findings(with(body, "")), "fence.proxy.async");
    CHECK(gpu.findings(with(body, proxy_fence)) == "");
  }
}

TEST_CASE("a tile may be read only after its mbarrier, and reused only after its store has read it") {
  check_has(mapped_bench().findings(initialise + load_tile + "bar.sync 0; ld.shared.u32 %r0, [%s];"),
            "read after asynchronous write");
  const std::string reuse = "st.shared.u32 [%s], %t;" + proxy_fence +
                            "bar.sync 0; @%t0 cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%other, {0, 0}], "
                            "[s]; cp.async.bulk.commit_group; # bar.sync 0; st.shared.u32 [%s], 0;";
  check_has(mapped_bench().findings(with(reuse, "")), "write after asynchronous read");
  CHECK(mapped_bench().findings(with(reuse, "cp.async.bulk.wait_group.read 0;")) == "");
}

TEST_CASE("a box is clipped to its tensor, but a tensor must fit its allocation") {
  mapped_bench gpu;
  CHECK(gpu.error(load("s", "48, 14")) == "finished");
  gpu.map.last_indices[1] = 16;
  CHECK(gpu.error(load("s", "32, 12")) == "finished");
  check_has(gpu.error(load("s", "32, 14")), "out-of-bounds: read of 128 bytes by a tensor copy",
            "its box of {32, 4} elements starts at {32, 14}", "the sizes {64, 17}, the strides {256} and 4-byte",
            "at offset 4224 of the first buffer, which has 4096 bytes");
  check_has(gpu.error(load("s+640", "0, 0")), "out-of-bounds: write", "offset 1024 of the shared variable s");
}

TEST_CASE("a misaligned tile, box or map ends the kernel") {
  check_has(mapped_bench().error(load("s+64", "0, 0")), "misaligned", "64 bytes past a multiple of 128", "alignas");
  check_has(mapped_bench().error(load("s", "2, 0")), "misaligned", "element 2 of its row");
  check_has(mapped_bench().error("sub.u64 %other, %out, -32;" + load("s", "0, 0")), "misaligned", "multiple of 64");
}

TEST_CASE("a map that does not suit its instruction is named") {
  const std::string store = "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%other, {0, -1}], [s];";
  check_has(mapped_bench().error(store), "negative coordinate");
  check_has(mapped_bench().error("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%other, {0}], [s];"),
            "a tensor map is not valid", "its rank");
  check_has(mapped_bench().error("cvta.shared.u64 %other, s;" + load("s", "0, 0")), "lies in shared memory");
  check_has(mapped_bench().error("tensormap.replace.tile.box_dim.b1024.b32 [%other], 0, 3;" + load("s", "0, 0")),
            "a row of the box must be a multiple of 16 bytes");
  mapped_bench gpu;
  gpu.map.element = 0;
  check_has(gpu.error("cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [%other, {0, 0}], [s];"),
            "the reduction is not defined");
  gpu.map = {gpu.map.address, 0, {256, 512}, {1, 1, 1}, {8, 1, 1}, {1, 1, 1}, 2, 1, 1, 0, 0};
  check_has(gpu.error("cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%other, {0, 0, 0}], [s];"), "unsupported",
            "interleaved");
}

TEST_CASE("a tensor copy moves undefined bytes with their data, and its fill is defined") {
  // Only the first 16 words of each row of the tile are written.
  const std::string half_written = "and.b32 %r0, %t, 16; setp.eq.u32 %p1, %r0, 0; @%p1 st.shared.u32 [%s], %t;" +
                                   proxy_fence + "bar.sync 0;" + store_tile + "bar.sync 0;";
  const std::string use = "ld.u32 %r0, [%out+#]; setp.eq.u32 %p1, %r0, 7; @%p1 exit;";
  CHECK(mapped_bench().findings(half_written + with(use, "316")) == "");
  check_has(mapped_bench().findings(half_written + with(use, "320")), "uninitialised", "the shared variable s");
  CHECK(mapped_bench().findings(initialise + "@%t0 mbarrier.arrive.expect_tx.shared.b64 _, [m], 512; @%t0 " +
                                load("s", "-16, 14") + wait("m") +
                                "ld.shared.u32 %r0, [%s]; setp.eq.u32 %p1, %r0, 7; @%p1 exit;") == "");
}

// ---- wgmma.m64n8k16. B is the first 256 bytes of `s`, A is in %r4 to %r7, and the accumulator in %r10 to %r13.

inline const std::string operands =
    "mov.u32 %r0, s; bfe.u32 %r0, %r0, 4, 14; or.b32 %r0, %r0, 8 << 16; mov.b64 %rd0, {%r0, 16};"
    "mov.b32 %r4, 0; mov.b32 %r5, 0; mov.b32 %r6, 0; mov.b32 %r7, 0;";
inline const std::string fill = "st.shared.u32 [%s], 0;" + proxy_fence + "bar.sync 0;";
inline const std::string begin = operands + "wgmma.fence.sync.aligned;";
inline const std::string commit = "wgmma.commit_group.sync.aligned;";
inline const std::string finish = "wgmma.wait_group.sync.aligned 0;";
inline const std::string keep_sum = "add.f32 %r0, %r10, %r11; st.u32 [%mine+2048], %r0;";

inline std::string product(const std::string& scale = "0") {
  return "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r10, %r11, %r12, %r13}, {%r4, %r5, %r6, %r7}, %rd0, " +
         scale + ", 1, 1, 0;";
}

inline std::string found_in(const std::string& body) { return mapped_bench().findings(body); }

TEST_CASE("wgmma needs a proxy fence after the stores of its operands, and a wgmma.fence") {
  const std::string rest = product() + commit + finish + keep_sum;
  CHECK(found_in(fill + begin + rest) == "");
  check_has(found_in("st.shared.u32 [%s], 0; bar.sync 0;" + begin + rest), "data race: read by wgmma after write",
            "missing: a fence.proxy.async");
  check_has(found_in(fill + operands + rest), "barrier misuse: wgmma.mma_async comes before any wgmma.fence");
}

TEST_CASE("an operand in shared memory may be overwritten only after a wait that covers its wgmma") {
  const auto overwritten = [](const std::string& wait) {
    return found_in(fill + begin + product() + wait + "bar.sync 0; st.shared.u32 [%s], 1;" + commit + finish);
  };
  CHECK(overwritten(commit + finish) == "");
  CHECK(overwritten(commit + commit + "wgmma.wait_group.sync.aligned 1;") == "");
  for (const std::string& early : {commit, finish, commit + "wgmma.wait_group.sync.aligned 1;"})
    check_has(overwritten(early), "data race: write after read by wgmma", "missing: a wgmma.commit_group");
}

TEST_CASE("one thread may release a stage for its warpgroup, but only after the wait") {
  // Thread 128 is the producer.
  const auto pipeline = [](const std::string& before, const std::string& after, std::uint64_t seed) {
    mapped_bench gpu(160);
    gpu.device.asked.seed = seed;
    const std::string produce = "mbarrier.arrive.expect_tx.shared.b64 _, [m], 512;" + load("s", "0, 0");
    return gpu.findings(initialise +
                        "setp.lt.u32 %p1, %t, 128; @%p1 bra consumer; setp.ne.u32 %p1, %t, 128; @%p1 exit;" + produce +
                        wait("m+8") + produce + wait("m", 1) + "exit; consumer:" + wait("m") + begin + product() +
                        commit + before + "@%t0 mbarrier.arrive.shared.b64 _, [m+8];" + after);
  };
  for (std::uint64_t seed = 0; seed < 6; ++seed) CHECK(pipeline(finish, "", seed) == "");
  check_has(pipeline("", finish, 0), "asynchronous write after read by wgmma", "releases the buffer");
}

TEST_CASE("the wait also covers the loads of A by the other warps, but no later load and no store") {
  const auto found = [](const std::string& before, const std::string& after, bool is_strict = false) {
    mapped_bench gpu;
    gpu.device.asked.wanted.strict = is_strict;
    return gpu.findings(fill + operands + before + "wgmma.fence.sync.aligned;" + product() + commit + after + finish +
                        "@%t0 st.shared.u32 [s+500], 0; @%t0 ld.shared.u32 %r1, [s+1012];");
  };
  const std::string load_a = "ld.shared.u32 %r4, [%s];";
  CHECK(found(load_a, "") == "");
  check_has(found(load_a, "", true), "data race");
  check_has(found("", "ld.shared.u32 %r20, [%s];"), "data race");
  check_has(found("st.shared.u32 [%s+512], 1;", ""), "data race");
}

TEST_CASE("the registers of a wgmma in flight may be moved, and not used") {
  const std::string issued = fill + begin + product() + commit;
  check_has(found_in(issued + keep_sum + finish), "an accumulator is read while its wgmma is in flight", "add.f32",
            "wgmma.mma_async");
  check_has(found_in(issued + "mov.b32 %r20, %r10; st.u32 [%mine], %r20;" + finish), "an accumulator is read");
  CHECK(found_in(issued + "mov.b32 %r20, %r10;" + finish + "st.u32 [%mine], %r20;") == "");
  CHECK(found_in(".local .b32 spill;" + issued + "st.local.b32 [spill], %r10;" + finish) == "");
  CHECK(found_in(issued + product("1") + commit + finish + keep_sum) == "");
  check_has(found_in(issued + product("1") + commit + "wgmma.wait_group.sync.aligned 1;" + keep_sum),
            "an accumulator is read");
  check_has(found_in(issued + "add.u32 %r4, %t, 1;" + finish), "a register of A is overwritten");
  CHECK(found_in(issued + "add.u32 %r20, %t, 1; add.u32 %r21, %r20, 1; st.u32 [%mine], %r21;" + finish +
                 "add.u32 %r4, %t, 1;") == "");
}

TEST_CASE("a sum of wgmma is undefined if its accumulator or its column is") {
  check_has(found_in(fill + begin + product("1") + commit + finish + keep_sum), "uninitialised", "a register");
  // Threads 28 to 31 hold the first half of column 7, which only every fourth thread's sums need.
  const std::string one_missing = "shr.u32 %r0, %t, 2; setp.ne.u32 %p1, %r0, 7; @%p1 st.shared.u32 [%s], 0;" +
                                  proxy_fence + "bar.sync 0;" + begin + product() + commit + finish +
                                  "and.b32 %r0, %t, 3; setp.# %p1, %r0, 3; @%p1 exit;" + keep_sum;
  CHECK(found_in(with(one_missing, "eq.u32")) == "");
  check_has(found_in(with(one_missing, "ne.u32")), "uninitialised", "offset 112 of the shared variable s");
}

TEST_CASE("wgmma needs a whole warpgroup, and operands within their variable") {
  const std::string shared = ".shared .align 128 .b8 s[256];";
  const std::string all = begin + product() + commit + finish;
  CHECK(bench(128).run(all, shared) == "finished");
  check_has(bench(96).run(all, shared), "barrier misuse", "fewer than 128 threads");
  check_has(bench(128).run("setp.ge.u32 %p0, %t, 96; @%p0 exit;" + all, shared), "warp 3 exits without the wgmma");
  check_has(bench(128).run(all, ".shared .align 128 .b8 s[240];"), "out-of-bounds", "offset 240");
  CHECK(bench(128).run(begin + commit + "setp.eq.u32 %p0, %t, 999; @%p0 " + finish, shared) == "finished");
}

}  // namespace hopper_bugs
