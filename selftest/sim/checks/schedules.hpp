// Schedules, the words of a deadlock, and the host's threads, on the engine alone.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include "barriers.hpp"

inline constexpr sim::checks no_checks{false, false, false};

inline std::string under_schedule(std::uint64_t seed, bench& gpu, const std::string& body) {
  gpu.device.asked = {no_checks, seed};
  return gpu.run(body);
}

TEST_CASE("a deadlock says for whom threads wait, under every schedule") {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    const auto deadlock = [&](long long threads, long long groups, const std::string& body) {
      bench gpu(threads, groups);
      return under_schedule(seed, gpu, body);
    };
    check_has(deadlock(80, 3, first_warp_is_p0 + either("bar.sync 1", "bar.sync 2")), "96 threads at barrier 1",
              "threads 0-31 of that group, waiting for threads 32-79; likewise in 2 more groups",
              "threads 32-79 of that group, waiting for threads 0-31;");
    check_has(deadlock(4, 1, "and.b32 %r0, %t, 1; barrier.sync %r0;"), "2 threads at barrier 1",
              "threads 1, 3 of that group, waiting for threads 0, 2\n");
    check_has(deadlock(64, 1, "bar.sync 1, 96;"), "waiting for 96 threads, of which 64 have arrived");
    check_has(deadlock(34, 1, "setp.eq.u32 %p0, %t, 33;" + either("bar.warp.sync 3", "bar.sync 0")),
              "1 thread at a warp-level sync with the mask 0x3", "thread 33 of that group, waiting for thread 32\n");
    check_has(deadlock(64, 2, "again: ld.volatile.u32 %r0, [%other]; vote.sync.any.pred %p0, 1, -1; @%p0 bra again;"),
              "deadlock: ", "threads 0-");
    check_has(deadlock(40, 1, "again: atom.exch.b32 %r0, [%other], 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra again;"),
              "39 threads in a loop that changes nothing");
  }
}

/// The order in which threads came, as each one's place in it.
inline words tickets(std::uint64_t seed, long long threads, long long groups, const std::string& before = "") {
  bench gpu(threads, groups);
  REQUIRE(under_schedule(seed, gpu, before + "atom.add.u32 %r0, [%other], 1; st.u32 [%mine], %r0;") == "finished");
  return gpu.first_words(static_cast<std::size_t>(threads * groups));
}

TEST_CASE("each schedule runs every thread once, in an order of its own that comes back") {
  std::set<words> orders;
  for (std::uint64_t seed = 2; seed < 22; ++seed) {
    words order = tickets(seed, 37, 21);
    CHECK(order == tickets(seed, 37, 21));
    CHECK(orders.insert(order).second);
    std::sort(order.begin(), order.end());
    CHECK(order == tickets(0, 37, 21));
  }
}

TEST_CASE("the first schedule goes backwards, after barriers and meetings too") {
  words backwards(80);
  std::iota(backwards.rbegin(), backwards.rend(), 0U);
  for (const char* const before : {"", "bar.sync 0;", "bar.warp.sync -1;"})
    CHECK(tickets(1, 40, 2, before) == backwards);
}

TEST_CASE("lanes do not run in lockstep after they have met") {
  bench gpu(32);
  const std::string increment = "bar.warp.sync -1; ld.u32 %r0, [%out]; add.u32 %r0, %r0, 1; st.u32 [%out], %r0;";
  CHECK(under_schedule(0, gpu, increment) == "finished");
  CHECK(gpu.first_words(1) == words{1});
  CHECK(under_schedule(2, gpu, increment) == "finished");
  CHECK(gpu.first_words(1) == words{1 + 32});
}

TEST_CASE("some schedules interrupt a warp, or a group, between its load and its store") {
  const std::string increment =
      "and.b32 %r0, %t, 31; setp.ne.u32 %p0, %r0, 0; @%p0 exit;"
      "ld.u32 %r0, [%out]; add.u32 %r0, %r0, 1; st.u32 [%out], %r0;";
  for (const auto& [threads, groups] : {std::pair{8 * 32, 1}, std::pair{1, 8}}) {
    std::set<words> sums;
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
      bench gpu(threads, groups);
      CHECK(under_schedule(seed, gpu, increment) == "finished");
      sums.insert(gpu.first_words(1));
    }
    CHECK(*sums.begin() < words{8});
    CHECK(*sums.rbegin() == words{8});
  }
}

TEST_CASE("a lane that counts its tries starves no other, under any schedule") {
  for (std::uint64_t seed = 1; seed < 9; ++seed) {
    bench gpu(32);
    CHECK(under_schedule(seed, gpu,
                         "again: add.u32 %r1, %r1, 1; ld.volatile.u32 %r0, [%other]; setp.ne.u32 %p0, %r0, %t;"
                         "@%p0 bra again; mov.u32 %r2, 0; work: add.u32 %r2, %r2, 1; setp.lt.u32 %p0, %r2, 3000;"
                         "@%p0 bra work; red.add.u32 [%other], 1;") == "finished");
  }
}

/// Each group waits for the one before it, in a loop in which its lanes meet.
inline const std::string chain_of_groups =
    "again: ld.volatile.u32 %r0, [%other]; setp.lt.u32 %p0, %r0, %g; vote.sync.any.pred %p0, %p0, -1; @%p0 bra again;"
    "st.u32 [%mine], %r0; bar.sync 0; setp.eq.u32 %p0, %t, 0; @%p0 red.add.u32 [%other], 1;";

TEST_CASE("groups may wait for lower ones under every schedule and on several threads") {
  for (const sim::settings& asked : {sim::settings{no_checks, 1},
                                     {no_checks, 3},
                                     {no_checks, 4},
                                     {no_checks, 5},
                                     {no_checks, 0, 2},
                                     {no_checks, 0, 5}}) {
    bench gpu(2, 50);
    gpu.device.asked = asked;
    const words seen = gpu.results(100, chain_of_groups);
    for (std::uint32_t thread = 0; thread < 100; ++thread) CHECK(seen[thread] == thread / 2);
  }
}

inline std::string on_threads(bench& gpu, const std::string& body, const std::string& declarations = "") {
  gpu.device.asked = {no_checks, 0, 3};
  return gpu.run(body, declarations);
}

TEST_CASE("threads of the host share the groups, and lose no atomic update or count") {
  const std::string body =
      "mov.u32 %r1, 0; again: call f; red.add.u32 [%out], 1; add.u32 %r1, %r1, 1;"
      "setp.lt.u32 %p0, %r1, 40; @%p0 bra again;";
  bench alone(32, 400);
  bench gpu(32, 400);
  CHECK(alone.run(body, ".func f() { ret; }") == "finished");
  CHECK(on_threads(gpu, body, ".func f() { ret; }") == "finished");
  CHECK(gpu.first_words(1) == words{32 * 400 * 40});

  CHECK(gpu.device.clock == alone.device.clock);
}

TEST_CASE("threads of the host never see half of a strong vector") {
  bench gpu(1, 60);
  CHECK(on_threads(gpu,
                   "mov.u32 %r1, 0; again: mad.wide.u32 %rd0, %g, 1000, 0; st.volatile.v2.u64 [%other], {%rd0, %rd0};"
                   "ld.volatile.v2.u64 {%rd1, %rd2}, [%other]; setp.ne.u64 %p0, %rd1, %rd2; @%p0 trap;"
                   "add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 5000; @%p0 bra again;") == "finished");
}

TEST_CASE("threads of the host hand back groups that wait, and findings") {
  const auto wait_for = [](const std::string& count) {
    return "red.add.u32 [%other], 1; again: ld.volatile.u32 %r0, [%other]; setp.lt.u32 %p0, %r0, " + count +
           "; @%p0 bra again;";
  };
  bench all_at_once(1, 16);
  CHECK(on_threads(all_at_once, wait_for("16")) == "finished");
  // By then each thread has taken a batch of them.
  bench late(1, 1000);
  late.request.resident_groups = 100;
  CHECK(on_threads(late, "setp.lt.u32 %p0, %g, 900; @%p0 exit;" + wait_for("100")) == "finished");
  bench too_many(1, 20);
  check_has(on_threads(too_many, wait_for("20")), "16 threads in a loop", "4 groups cannot start");
  bench overrun(1, 1025);
  check_has(on_threads(overrun, "st.u32 [%mine], 1;"), "out-of-bounds: write", "by group (1024,0,0)");
}

TEST_CASE("from seed 3 on each launch of a kernel has its own schedule, and a seed replays them all") {
  const auto three_launches = [](std::uint64_t seed) {
    bench gpu(40, 4);
    gpu.device.asked = {no_checks, seed};
    gpu.start({module_with("atom.inc.u32 %r0, [%other], 159; st.u32 [%mine], %r0;")});
    std::vector<words> orders;
    while (orders.size() < 3) {
      REQUIRE(gpu.finish() == sim::progress::finished);
      orders.push_back(gpu.first_words(160));
      gpu.running = std::make_unique<sim::grid>(gpu.device, *gpu.code->find_kernel("k"), gpu.request);
    }
    return orders;
  };
  for (std::uint64_t seed = 0; seed < 9; ++seed) {
    const std::vector<words> orders = three_launches(seed);
    CHECK(orders == three_launches(seed));
    CHECK(std::set<words>(orders.begin(), orders.end()).size() == (seed < 3 ? 1 : 3));
  }
}

TEST_CASE("blocks that take a lock while they wait for later blocks let those in soon") {
  bench gpu(256, 16);
  gpu.device.asked.wanted = no_checks;
  const words tries = gpu.results(1, R"(
    setp.eq.u32 %p0, %t, 0; @%p0 red.add.u32 [%other+4], 1; and.b32 %r3, %t, 31; setp.eq.u32 %p1, %r3, 0;
    again: @!%p1 bra held; lock: atom.cas.b32 %r0, [%other], 0, 1; setp.ne.u32 %p2, %r0, 0; @%p2 bra lock;
    held: bar.warp.sync -1; membar.gl; @%p0 red.add.u32 [%out], 1; @%p1 atom.exch.b32 %r0, [%other], 0;
    ld.volatile.u32 %r1, [%other+4]; setp.lt.u32 %p2, %r1, 16; bar.red.or.pred %p2, 0, %p2; @%p2 bra again;)");
  CHECK(tries < words{1000});
}
