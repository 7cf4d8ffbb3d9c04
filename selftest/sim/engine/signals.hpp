// The race checker's rules for order that passes through memory: flags, locks, mbarriers and asynchronous copies.
#pragma once

#include <algorithm>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <ktest/sim/tools/races/vector_clock.hpp>

#include "races.hpp"

inline const std::string message =
    "@%g1 bra read; st.u32 [%out], 7; # exit; read:" + await_flag() + "ld.u32 %r0, [%out];";

TEST_CASE("a flag orders after a release or a fence, and its reader needs no acquire") {
  for (const char* const signal :
       {"st.release.gpu.u32 [%other], 1;", "membar.gl; st.volatile.u32 [%other], 1;",
        "fence.acq_rel.sys; red.add.u32 [%other], 1;", "atom.acq_rel.gpu.exch.b32 %r0, [%other], 1;",
        "st.release.gpu.u32 [%other], 0; st.relaxed.gpu.u32 [%other], 1;"})
    CHECK(races(1, 2, with(message, signal)) == "");
  for (const char* const signal : {"st.volatile.u32 [%other], 1;", "st.volatile.u32 [%other], 1; membar.gl;",
                                   "membar.gl; st.u32 [%out], 8; red.add.u32 [%other], 1;",
                                   "st.release.gpu.u32 [%other+4], 1; st.volatile.u32 [%other], 1;"})
    check_has(races(1, 2, with(message, signal)), "of the first buffer", "missing: a fence");
  check_has(races(1, 2, with(message, "membar.cta; st.volatile.u32 [%other], 1;")), "missing: a wider scope");
}

TEST_CASE("a chain passes through atomics, and ends at another thread's store") {
  const std::string body =
      "@%g1 bra relay; @%g2 bra read; st.u32 [%out], 7; st.release.gpu.u32 [%other], 1; exit; relay:" + await_flag() +
      "# exit; read:" + await_flag(2) + "ld.u32 %r0, [%out];";
  CHECK(races(1, 3, with(body, "red.add.u32 [%other], 1;")) == "");
  CHECK(races(1, 3, with(body, "st.release.gpu.u32 [%other], 2;")) == "");
  bench gpu(1, 3);
  CHECK(findings_of(gpu, with(body, "st.volatile.u32 [%other], 2;")) != "");
}

TEST_CASE("one thread may signal for those that a barrier has put before it, and wait for those after it") {
  const std::string wait = "@!%t0 bra waited;" + await_flag() + "waited:";
  const auto body = [&](const std::string& before, const std::string& after) {
    return "mad.wide.u32 %rd0, %t, 4, %out; @%g1 bra read; st.u32 [%rd0], 7;" + before +
           "@%t0 st.volatile.u32 [%other], 1; exit; read:" + wait + after + "ld.u32 %r0, [%rd0];";
  };
  CHECK(races(64, 2, body("bar.sync 0; @%t0 membar.gl;", "bar.sync 0;")) == "");
  CHECK(races(64, 2, body("membar.gl; bar.sync 0;", "bar.sync 0;")) == "");
  CHECK(races(32, 2, body("membar.gl;" + syncwarp, syncwarp)) == "");
  CHECK(races(32, 2, body(syncwarp + "membar.gl;", shuffle)) == "");
  CHECK(races(32, 2, body("membar.gl;", syncwarp)) != "");
  CHECK(races(32, 2, body(shuffle + "membar.gl;", syncwarp)) != "");
  CHECK(races(64, 2, body("bar.sync 0; membar.gl;", syncwarp)) != "");
}

TEST_CASE("a lock needs a fence before it is given up, in a scope as wide as its users") {
  const std::string lock =
      "lock: atom.cas.b32 %r0, [%other], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra lock; membar.gl;"
      "ld.u32 %r1, [%out]; add.u32 %r1, %r1, 1; st.u32 [%out], %r1; # atom.exch.b32 %r0, [%other], 0;";
  check_needs(40, 1, lock, "membar.cta;", "a fence");
  check_needs(3, 30, lock, "membar.gl;", "a fence");
  check_has(races(1, 2, with(lock, "membar.cta;")), "missing: a wider scope");
}

TEST_CASE("an asynchronous copy races with its own thread until that has waited for it") {
  const std::string copy = "cp.async.ca.shared.global [%s], [%mine], 4;";
  for (const std::string access : {"ld.shared.u32 %r0, [%s];", "st.u32 [%mine], 1;"}) {
    const std::string body = copy + "#" += access;
    check_needs(32, 1, body, "cp.async.wait_all;", "a wait for the asynchronous copy");
    CHECK(races(32, 1, with(body, "cp.async.commit_group; cp.async.wait_group 0;")) == "");
    for (const char* const order :
         {"bar.sync 0;", "cp.async.wait_group 0;", "cp.async.commit_group; cp.async.wait_group 1;"})
      CHECK(races(32, 1, with(body, order)) != "");
  }
  check_needs(64, 2, copy + "cp.async.wait_all; # ld.shared.u32 %r0, [s];", "bar.sync 0;", "a wait");
  CHECK(races(64, 1,
              copy + "cp.async.wait_all; bar.sync 0; ld.shared.u32 %r0, [s]; bar.sync 0;" + copy +
                  "bar.sync 0; ld.shared.u32 %r0, [s];") != "");
  check_needs(64, 1, "ld.shared.u32 %r0, [s]; #" + copy, "bar.sync 0;", "a __sync");

  const std::string two = copy +
                          "cp.async.commit_group; cp.async.ca.shared.global [%s+512], [%mine], 4;"
                          "cp.async.commit_group; cp.async.wait_group 1; ld.shared.u32 %r0, [%s+#];";
  CHECK(races(32, 1, with(two, "0")) == "");
  CHECK(races(32, 1, with(two, "512")) != "");
}

inline std::string await_phase(const std::string& barrier) {
  return "{ again: mbarrier.try_wait.parity.shared.b64 %p7, [" + barrier + "], 0; @!%p7 bra again; }";
}

TEST_CASE("an mbarrier orders what came before each arrival, for those that have waited") {
  const std::string start = "@%t0 mbarrier.init.shared.b64 [m], 64; bar.sync 0;";
  const std::string arrive = "mbarrier.arrive.shared.b64 %rd0, [m];";
  const std::string load = "ld.shared.u32 %r0, [s+252];";
  check_needs(64, 1, start + "st.shared.u32 [%s], 1;" + arrive + "#" + load, await_phase("m"), "");
  CHECK(races(64, 1, start + arrive + "st.shared.u32 [%s], 1;" + await_phase("m") + load) != "");
  check_needs(
      64, 1,
      start + "cp.async.ca.shared.global [%s], [%mine], 4; cp.async.mbarrier.arrive.noinc.shared.b64 [m]; #" + load,
      await_phase("m"), "a wait");
  check_needs(2, 1, "@%t0 mbarrier.init.shared.b64 [m], 2; # @%t1 " + arrive, syncwarp, "");
}

TEST_CASE("a bulk copy is finished by its own mbarrier, or by its group") {
  std::string start;
  for (const char* const offset : {"0", "8"}) {
    start += with(
        "@%t0 mbarrier.init.shared.b64 [m+#], 1; @%t0 mbarrier.arrive.expect_tx.shared.b64 %rd0, [m+#], 16;"
        "@%t0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [s+#0], [%out], 16, [m+#];",
        offset);
  }
  check_needs(64, 1, start + "bar.sync 0;" + await_phase("m+8") + "# ld.shared.u32 %r0, [s+12];", await_phase("m"),
              "a wait");

  const std::string out = "cp.async.bulk.global.shared::cta.bulk_group [%out], [s], 16; cp.async.bulk.commit_group; #";
  check_needs(1, 1, out + "red.shared.add.u32 [s], 1;", "cp.async.bulk.wait_group.read 0;", "a wait");
  check_needs(1, 1, out + "cp.async.bulk.wait_group.read 0; ld.u32 %r0, [%out];", "cp.async.bulk.wait_group 0;",
              "a wait");
}

TEST_CASE("vector clocks hold the latest time of each key, whatever was joined to what") {
  std::mt19937_64 draw(7);
  constexpr std::size_t keys = 24;
  std::vector<std::uint64_t> names(keys);
  for (std::size_t index = 0; index < keys; ++index) {
    const std::uint64_t shift = 9 + draw() % 55;
    names[index] = (draw() >> shift) * 32 + index;
  }
  std::vector<sim::tools::races::vector_clock> clocks(6);
  std::vector<words> plain(clocks.size(), words(keys));
  for (sim::tools::races::moment round = 1; round < 600; ++round) {
    const std::size_t one = draw() % clocks.size();
    const std::size_t other = draw() % clocks.size();
    const std::size_t key = draw() % keys;
    const auto time = static_cast<sim::tools::races::moment>(draw() % round);
    clocks[one].raise(names[key], time);
    plain[one][key] = std::max(plain[one][key], time);
    if (round % 3 == 0) clocks[other].join(clocks[one]);
    words found;
    for (std::size_t index = 0; index < keys; ++index) {
      if (round % 3 == 0) plain[other][index] = std::max(plain[other][index], plain[one][index]);
      found.push_back(clocks[other].at(names[index]));
    }
    REQUIRE(found == plain[other]);
  }
}

TEST_CASE("a relaxed arrival on an mbarrier releases only what a fence has") {
  const std::string body =
      "@%t0 mbarrier.init.shared.b64 [m], 64; bar.sync 0; st.shared.u32 [%s], 1; #"
      "mbarrier.arrive.relaxed.cta.shared.b64 %rd0, [m];" +
      await_phase("m") + "ld.shared.u32 %r0, [s+252];";
  check_needs(64, 1, body, "fence.acq_rel.cta;", "");
  check_has(races(64, 1, with(body, "")), "a relaxed arrival orders nothing");
}

TEST_CASE("a thread that has waited for a bulk copy may reuse its mbarrier") {
  CHECK(races(64, 1,
              "@%t0 mbarrier.init.shared.b64 [m], 1; bar.sync 0;"
              "@%t0 mbarrier.arrive.expect_tx.shared.b64 %rd0, [m], 16;"
              "@%t0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [s], [%out], 16, [m];"
              "setp.ne.u32 %p0, %t, 40; @%p0 exit;" +
                  await_phase("m") + "mbarrier.inval.shared.b64 [m]; mbarrier.init.shared.b64 [m], 1;") == "");
}
