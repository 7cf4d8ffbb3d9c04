// Correct kernels with clusters: their indices, their barrier and their distributed shared memory.
#pragma once

#include <cstdint>
#include <string>

#include "signals.hpp"

inline const std::string cluster_sync = "barrier.cluster.arrive; barrier.cluster.wait;";

/// %rank is the block's in its cluster, and %first is true in rank 0. %peer, %peer_word and %peer_m are the addresses
/// of `s`, of the thread's word of it, and of `m` in the next rank.
inline const std::string find_peer = R"(
  .reg .b32 %rank, %next, %peer, %peer_word, %peer_m; .reg .pred %first;
  mov.u32 %rank, %cluster_ctarank; setp.eq.u32 %first, %rank, 0; add.u32 %next, %rank, 1;
  mov.u32 %peer, %cluster_nctarank; rem.u32 %next, %next, %peer; mapa.shared::cluster.u32 %peer, s, %next;
  mapa.shared::cluster.u32 %peer_word, %s, %next; mapa.shared::cluster.u32 %peer_m, m, %next;)";

struct cluster_bench : bench {
  cluster_bench(long long threads, long long groups, long long cluster_size, std::uint64_t seed = 0)
      : bench(threads, groups) {
    request.shape.cluster = {cluster_size, 1, 1};
    device.asked.seed = seed;
  }
};

/// Under each kind of schedule, with all checks, two clusters of three blocks of 40 threads leave `expected(block,
/// thread)` in their words, and have no finding.
template <class Expected>
void check_in_clusters(const std::string& body, Expected expected) {
  CAPTURE(body);
  words wanted;
  for (std::uint32_t rank = 0; rank < 6 * 40; ++rank) wanted.push_back(expected(rank / 40, rank % 40));
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    cluster_bench gpu(40, 6, 3, seed);
    gpu.request.resident_groups = 4;
    CHECK(findings_of(gpu, find_peer + body) == "");
    CHECK(gpu.first_words(wanted.size()) == wanted);
  }
}

inline std::uint32_t next_block(std::uint32_t block) { return block / 3 * 3 + (block + 1) % 3; }
inline std::uint32_t previous_block(std::uint32_t block) { return next_block(next_block(block)); }

inline const std::string own_value = "mad.lo.u32 %r1, %g, 100, %t;";
inline const std::string show_own_word = "ld.shared.u32 %r0, [%s]; st.u32 [%mine], %r0;";
inline std::uint32_t value_of_previous(std::uint32_t block, std::uint32_t thread) {
  return previous_block(block) * 100 + thread;
}

TEST_CASE("the special registers describe clusters of three dimensions") {
  std::string body =
      "mad.lo.u32 %r0, %ctaid.z, 6, %ctaid.y; mad.lo.u32 %r0, %r0, 4, %ctaid.x; mad.wide.u32 %rd0, %r0, 4, %out;"
      "mov.pred %p0, %is_explicit_cluster; selp.u32 %r1, %cluster_ctarank, 99, %p0;";
  for (const char* const axis : {"x", "y", "z"})
    body += with("mad.lo.u32 %r1, %r1, 10, %clusterid.#; mad.lo.u32 %r1, %r1, 10, %cluster_ctaid.#;", axis);
  body += "st.u32 [%rd0], %r1;";
  bench gpu;
  gpu.request.shape.grid = {4, 6, 4};
  gpu.request.shape.cluster = {2, 3, 2};
  const words found = gpu.results(96, body);
  for (std::uint32_t index = 0; index < 96; ++index) {
    const std::uint32_t x = index % 4;
    const std::uint32_t y = index / 4 % 6;
    const std::uint32_t z = index / 24;
    const std::uint32_t rank = x % 2 + y % 3 * 2 + z % 2 * 6;
    REQUIRE(found[index] ==
            rank * 1000000 + (x / 2 * 10 + x % 2) * 10000 + (y / 3 * 10 + y % 3) * 100 + z / 2 * 10 + z % 2);
  }
  const std::string sizes = "st.v4.u32 [%out], {%nclusterid.y, %cluster_nctaid.y, %cluster_nctarank, %nctaid.y};";
  CHECK(gpu.results(4, sizes) == words{2, 3, 12, 6});
  gpu.request.shape.cluster = {0, 0, 0};
  CHECK(gpu.results(4, sizes) == words{6, 1, 1, 6});
  CHECK(gpu.results(1, body) == words{99000000});
}

TEST_CASE("loads, stores and atomics reach the shared memory of another block") {
  check_in_clusters(
      own_value + cluster_sync + "st.shared::cluster.u32 [%peer_word], %r1;" + cluster_sync + show_own_word,
      value_of_previous);
  check_in_clusters(own_value + "st.shared.u32 [%s], %r1;" + cluster_sync +
                        "cvta.shared.u64 %rd0, s; mapa.u64 %rd0, %rd0, %next; mad.wide.u32 %rd0, %t, 4, %rd0;"
                        "ld.u32 %r0, [%rd0]; st.u32 [%mine], %r0;" +
                        cluster_sync,
                    [](std::uint32_t block, std::uint32_t thread) { return next_block(block) * 100 + thread; });
  // The lanes of one access go to different blocks, their own included.
  check_in_clusters(
      "st.shared.u32 [%s], 0;" + cluster_sync +
          "rem.u32 %r2, %t, 3; mapa.shared::cluster.u32 %r2, s, %r2; red.cluster.shared::cluster.add.u32 [%r2], 1;" +
          cluster_sync + "ld.shared.u32 %r0, [s]; st.u32 [%mine], %r0;",
      [](std::uint32_t block, std::uint32_t) { return block % 3 == 0 ? 42U : 39U; });
}

TEST_CASE("an address tells its block, and a block's own address is that of its rank") {
  check_in_clusters(
      "getctarank.shared::cluster.u32 %r0, %peer; cvta.shared.u64 %rd0, s; getctarank.u64 %r1, %rd0;"
      "mapa.u64 %rd1, %rd0, %rank; mapa.u64 %rd2, %rd0, %next; setp.eq.u64 %p0, %rd0, %rd1;"
      "isspacep.shared %p1, %rd1; isspacep.shared %p2, %rd2; isspacep.shared::cluster %p3, %rd2;"
      "and.pred %p0, %p0, %p1; and.pred %p0, %p0, !%p2; and.pred %p0, %p0, %p3;"
      "mad.lo.u32 %r0, %r0, 10, %r1; @%p0 st.u32 [%mine], %r0;"
      "mov.u32 %r3, %reserved_smem_offset_1; @%t0 st.shared.u32 [%r3], 1;",
      [](std::uint32_t block, std::uint32_t) { return (block + 1) % 3 * 10 + block % 3; });
}

TEST_CASE("a cluster's barrier is reused, counts exited threads, and works in a cluster of one block") {
  check_in_clusters("mov.u32 %r1, %t; mov.u32 %r3, 0;" + cluster_sync +
                        "again: add.u32 %r1, %r1, %g; st.shared::cluster.u32 [%peer_word], %r1;" + cluster_sync +
                        "ld.shared.u32 %r1, [%s]; barrier.cluster.arrive.aligned; add.u32 %r3, %r3, 1;"
                        "setp.lt.u32 %p0, %r3, 3; barrier.cluster.wait.aligned; @%p0 bra again; st.u32 [%mine], %r1;",
                    [](std::uint32_t block, std::uint32_t thread) { return thread + (block < 3 ? 3 : 12); });
  check_in_clusters("setp.ge.u32 %p0, %t, 20; or.pred %p0, %p0, %first; @%p0 st.u32 [%mine], 1; @%p0 exit;" +
                        cluster_sync + "ld.u32 %r0, [%mine+80]; st.u32 [%mine], %r0;",
                    [](std::uint32_t, std::uint32_t) { return 1U; });
  CHECK(races(64, 2, "st.shared.u32 [%s], 1;" + cluster_sync + "ld.shared.u32 %r0, [s];") == "");
}

/// As CUTLASS does it.
inline std::string publish_mbarrier(const std::string& count) {
  return "@%t0 mbarrier.init.shared.b64 [m], " + count +
         "; @%t0 fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed; barrier.cluster.wait;";
}

inline std::string expect_bytes(const std::string& count) {
  return "@%t0 mbarrier.arrive.expect_tx.shared.b64 _, [m], " + count + ";";
}

inline const std::string completing = ".mbarrier::complete_tx::bytes";

TEST_CASE("an arrival on another block's mbarrier orders what came before it") {
  check_in_clusters(own_value + publish_mbarrier("40") +
                        "st.shared::cluster.u32 [%peer_word], %r1; mbarrier.arrive.shared::cluster.b64 _, [%peer_m];" +
                        await_phase("m") + show_own_word,
                    value_of_previous);
}

TEST_CASE("st.async, red.async and bulk copies complete on another block's mbarrier") {
  check_in_clusters(own_value + publish_mbarrier("1") + expect_bytes("160") + "st.async.shared::cluster" + completing +
                        ".u32 [%peer_word], %r1, [%peer_m];" + await_phase("m") + show_own_word,
                    value_of_previous);
  check_in_clusters(publish_mbarrier("1") + expect_bytes("16") + "@%t3 st.async.weak.shared::cluster" + completing +
                        ".v4.b32 [%peer+16], {1, 2, %g, 4}, [%peer_m];" + await_phase("m") +
                        "ld.shared.u32 %r0, [s+24]; st.u32 [%mine], %r0;",
                    [](std::uint32_t block, std::uint32_t) { return previous_block(block); });
  check_in_clusters("@%t0 st.shared.u32 [s], %g;" + publish_mbarrier("1") + expect_bytes("160") +
                        "red.async.relaxed.cluster.shared::cluster" + completing + ".add.u32 [%peer], %t, [%peer_m];" +
                        await_phase("m") + "ld.shared.u32 %r0, [s]; st.u32 [%mine], %r0;",
                    [](std::uint32_t block, std::uint32_t) { return block + 39 * 40 / 2; });
  check_in_clusters(own_value + "st.shared.u32 [%s+512], %r1; fence.proxy.async; bar.sync 0;" + publish_mbarrier("1") +
                        expect_bytes("160") + "@%t0 cp.async.bulk.shared::cluster.shared::cta" + completing +
                        " [%peer], [s+512], 160, [%peer_m];" + await_phase("m") + show_own_word + cluster_sync,
                    value_of_previous);
}

TEST_CASE("a multicast copy reaches the blocks of its mask") {
  const std::string body = "@%t0 st.shared.u32 [s], 5; fence.proxy.async;" + publish_mbarrier("1") +
                           "setp.eq.u32 %p1, %rank, 1; @%p1 bra show;" + expect_bytes("16") +
                           "and.pred %p0, %first, %t0; @%p0 cp.async.bulk.shared::cluster.global" + completing +
                           ".multicast::cluster [s], [%other], 16, [m], 5;" + await_phase("m") +
                           "show: ld.shared.u32 %r0, [s]; st.u32 [%mine], %r0;";
  check_in_clusters(body, [](std::uint32_t block, std::uint32_t) { return block % 3 == 1 ? 5U : 0U; });
}

TEST_CASE("host threads run whole clusters") {
  cluster_bench gpu(8, 120, 4);
  gpu.device.asked = {{false, false, false}, 0, 3};
  CHECK(findings_of(gpu, find_peer + cluster_sync + "st.shared::cluster.u32 [%peer_word], %g;" + cluster_sync +
                             show_own_word) == "");
  const words found = gpu.first_words(960);
  for (std::uint32_t rank = 0; rank < 960; ++rank) REQUIRE(found[rank] == rank / 32 * 4 + (rank / 8 + 3) % 4);
}
