// The bugs of kernels with clusters, each beside its cure.
#pragma once

#include <cstdint>
#include <string>

#include "clusters.hpp"

/// The findings of two clusters of two blocks. Each kind of schedule has to find something, or none.
inline std::string in_clusters(const std::string& body, bool is_strict = false) {
  std::string first;
  for (const std::uint64_t seed : {0, 1, 3}) {
    cluster_bench gpu(40, 4, 2, seed);
    gpu.device.asked.wanted = {true, false, true, false, is_strict};
    const std::string text = findings_of(gpu, find_peer + body);
    if (seed == 0) first = text;
    CHECK_MESSAGE(text.empty() == first.empty(), body, "\n", first, text);
  }
  return first;
}

template <class... Parts>
void check_cured_by(const std::string& body, const std::string& cure, const Parts&... expected) {
  CAPTURE(body);
  CHECK(in_clusters(with(body, cure)) == "");
  check_has(in_clusters(with(body, "")), expected...);
}

/// The finding that ends the kernel, or a deadlock.
inline std::string fault_in_clusters(const std::string& body, long long cluster_size = 2) {
  return cluster_bench(40, 4, cluster_size)
      .run(".reg .b32 %s; .reg .pred %t0; mov.u32 %s, s; setp.eq.u32 %t0, %t, 0;" + find_peer + body,
           ".shared .align 128 .b8 s[1024]; .shared .align 8 .b64 m[2];");
}

inline const std::string relaxed_sync = "barrier.cluster.arrive.relaxed; barrier.cluster.wait;";
inline const std::string store_to_peer = "st.shared::cluster.u32 [%peer_word], 1;";
inline const std::string load_from_peer = "ld.shared::cluster.u32 %r0, [%peer_word];";

TEST_CASE("a block's own barrier orders nothing in a neighbour's shared memory") {
  const std::string missing = "missing: a barrier of the cluster";
  check_cured_by(cluster_sync + "st.shared.u32 [%s], 1; bar.sync 0; #" + load_from_peer + cluster_sync, cluster_sync,
                 "data race: ", "of the shared variable s in rank ", missing);
  check_cured_by(cluster_sync + "ld.shared.u32 %r0, [%s]; bar.sync 0; #" + store_to_peer + cluster_sync, cluster_sync,
                 missing);
  check_cured_by(cluster_sync + "st.u32 [%mine], 1; # @%first ld.u32 %r0, [%mine+160];", cluster_sync, missing);
  check_has(in_clusters("st.u32 [%mine], 1;" + cluster_sync + "ld.u32 %r0, [%out];"), "between the two thread blocks");
}

TEST_CASE("only what precedes an arrival is ordered, and by a relaxed one only what is fenced for the cluster") {
  const std::string store = "st.shared.u32 [%s], 1;";
  const std::string rest = load_from_peer + relaxed_sync;
  CHECK(in_clusters("barrier.cluster.arrive;" + store + "barrier.cluster.wait;" + rest) != "");
  check_cured_by(store + "#" + relaxed_sync + rest, "fence.acq_rel.cluster;", "data race: ");
  CHECK(in_clusters(store + "fence.acq_rel.cta;" + relaxed_sync + rest) != "");
  CHECK(in_clusters(store + "fence.acq_rel.gpu;" + relaxed_sync + rest, true) == "");
}

TEST_CASE("the scope .cluster covers the blocks of one cluster") {
  const std::string add =
      cluster_sync + "red.#.shared::cluster.add.u32 [%peer], 1; red.#.shared.add.u32 [s], 1;" + cluster_sync;
  CHECK(in_clusters(with(add, "cluster")) == "");
  check_has(in_clusters(with(add, "cta")), "missing: a wider scope");
  check_has(in_clusters("red.cluster.add.u32 [%other], 1;"), "missing: a wider scope");

  const std::string signal = "@%t0 st.shared.u32 [m], 0;" + cluster_sync +
                             "@!%t0 exit; st.shared::cluster.u32 [%peer], 7; fence.acq_rel.#;"
                             "st.relaxed.cluster.shared::cluster.u32 [%peer_m], 1;"
                             "again: ld.acquire.cluster.shared.u32 %r0, [m]; setp.eq.u32 %p0, %r0, 0; @%p0 bra again;"
                             "ld.shared.u32 %r0, [s];";
  for (const bool is_strict : {false, true}) {
    CHECK(in_clusters(with(signal, "cluster"), is_strict) == "");
    check_has(in_clusters(with(signal, "cta"), is_strict), "missing: a wider scope");
  }
}

TEST_CASE("a neighbour's shared memory may be accessed only once that is known to have started") {
  const std::string heading = "data race: write in the shared memory of a group that may not have started, in k";
  check_cured_by("#" + store_to_peer + cluster_sync, relaxed_sync, heading, "in rank 1 of the cluster",
                 "write by group (0,0,0), thread (0,0,0)", "before this access");
  check_has(in_clusters("barrier.cluster.arrive;" + store_to_peer + "barrier.cluster.wait;" + cluster_sync), heading);
  CHECK(in_clusters("mapa.shared::cluster.u32 %r0, %s, %rank; st.shared::cluster.u32 [%r0], 1;") == "");
}

TEST_CASE("a block must outlive the accesses to its shared memory, whichever ran first") {
  const std::string heading = "data race: read in the shared memory of a group that may have exited";
  for (const char* const reader : {"@%first ", "@!%first "}) {
    const std::string body = ("st.shared.u32 [%s], 1;" + cluster_sync).append(reader).append(load_from_peer) + "#";
    check_cured_by(body, cluster_sync, heading, "after this access and before that group exits");
    CHECK(in_clusters(with(body, relaxed_sync)) == "");
    check_has(in_clusters(with(body, "barrier.cluster.arrive;")), heading);
  }
  check_has(in_clusters(cluster_sync + "barrier.cluster.arrive;" + load_from_peer + "barrier.cluster.wait;"), heading);
  for (const char* const order : {"", ".relaxed.cluster"}) {
    check_cured_by(publish_mbarrier("40") + load_from_peer + with("mbarrier.arrive#", order) +
                       ".shared::cluster.b64 _, [%peer_m]; #",
                   await_phase("m"), "atomic update in the shared memory of a group that may have exited");
  }
}

TEST_CASE("an asynchronous store is complete only for those that wait for its mbarrier") {
  const std::string send = publish_mbarrier("1") + expect_bytes("160") + "st.async.shared::cluster" + completing +
                           ".u32 [%peer_word], 1, [%peer_m];" + cluster_sync + "#";
  check_cured_by(send + "ld.shared.u32 %r0, [%s];", await_phase("m"), "read after asynchronous write",
                 "missing: a wait");
  check_cured_by(send, await_phase("m"), "may have exited");
}

TEST_CASE("another block may use an mbarrier only after its init is published") {
  check_cured_by(cluster_sync +
                     "@%t0 mbarrier.init.shared.b64 [m], 40; bar.sync 0; #"
                     "mbarrier.arrive.shared::cluster.b64 _, [%peer_m];" +
                     cluster_sync,
                 cluster_sync, "data race: ", "missing: a barrier of the cluster");
}

TEST_CASE("a neighbour's unwritten shared memory is uninitialised") {
  cluster_bench gpu(40, 2, 2);
  check_has(findings_of(gpu, find_peer + "@%first st.shared.u32 [%s], 1;" + cluster_sync + load_from_peer +
                                 "setp.eq.u32 %p0, %r0, 5; @%p0 trap;" + cluster_sync),
            "uninitialised: ", "by group (0,0,0)", "of the shared variable s in rank 1 of the cluster", "40 times");
}

TEST_CASE("a bad address in another block ends the kernel") {
  check_has(fault_in_clusters("ld.shared::cluster.u32 %r0, [%peer+1024];"),
            "at offset 1024 of the shared variable s in rank 1 of the cluster, which has 1024 bytes");
  check_has(fault_in_clusters("mapa.shared::cluster.u32 %r0, s, 2; ld.shared::cluster.u32 %r0, [%r0];"),
            "out-of-bounds: ", "in rank 2 of a cluster of 2 groups");
  for (const char* const access :
       {"ld.shared.u32 %r0, [%peer];", "red.shared::cta.add.u32 [%peer], 1;",
        "cvt.u64.u32 %rd0, %peer_m; cvta.shared.u64 %rd0, %rd0; mbarrier.init.b64 [%rd0], 1;",
        "mbarrier.test_wait.parity.shared.b64 %p0, [%peer_m], 0;"})
    check_has(fault_in_clusters(access), "in rank 1 of the cluster; .shared::cta reaches only the group's own memory");
  const std::string store = "st.async.shared::cluster" + completing + ".u32 [%peer], 1, [#];";
  check_has(fault_in_clusters(with(store, "m")), "a write to rank 1 of the cluster completes on an mbarrier in rank 0");
  check_has(fault_in_clusters(with(store, "%peer_m"), 1), "with no other block in the cluster");
}

TEST_CASE("a cluster's barrier is misused by arriving twice, or by lanes that diverge at an aligned one") {
  check_cured_by("barrier.cluster.arrive; #" + cluster_sync, "barrier.cluster.wait;",
                 "arrives twice at the barrier of its cluster");
  const std::string apart = "@%t0 barrier.cluster.arrive#; @!%t0 barrier.cluster.arrive#; barrier.cluster.wait;";
  CHECK(in_clusters(with(apart, "")) == "");
  check_has(in_clusters(with(apart, ".aligned")), "different barrier.cluster instructions");
}

TEST_CASE("a deadlock at a cluster's barrier says whose arrival is missing") {
  check_has(fault_in_clusters("@%first bra meet; again: bra again; meet:" + cluster_sync),
            "80 threads at the barrier of their cluster",
            "threads 0-39 of that group, waiting for the arrival of rank 1 of the cluster; likewise in 1 more group");
  check_has(fault_in_clusters("barrier.cluster.wait;"), "waiting for the arrival of threads 0-39 and rank 1 of");
  check_has(fault_in_clusters("@%t0 barrier.cluster.arrive; bar.sync 0;"), "waiting for the arrival of threads 1-31");
  check_has(fault_in_clusters("again:" + cluster_sync + "bra again;"), "deadlock: ");
}

TEST_CASE("a wrong count of bytes in expect_tx is explained as such") {
  const auto copy = [](const char* offset) {
    return "@%t0 cp.async.bulk.shared::cluster.global" + completing + " [s+" + offset + "], [%out], 128, [m];";
  };
  const std::string body = "@%t0 mbarrier.init.shared.b64 [m], 1; bar.sync 0;" + expect_bytes("#") + copy("0") +
                           copy("128") + await_phase("m") + "ld.shared.u32 %r0, [s+128];";
  CHECK(races(64, 1, with(body, "256")) == "");
  check_has(races(1, 1, with(body, "128")), "read after asynchronous write",
            "missing: the right count of bytes in expect_tx");
  check_has(fault_in_clusters(with(body, "512")),
            "deadlock: ", "expect_tx has announced 256 bytes more than the copies");
  check_has(fault_in_clusters(with(body, "64")),
            "deadlock: ", "expect_tx has announced 192 bytes fewer than the copies");
}
