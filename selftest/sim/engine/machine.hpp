// What a grid costs, and the table of instructions.
#pragma once

#include <algorithm>
#include <cfenv>
#include <cstdlib>

#include <ktest/sim/instructions/family.hpp>
#include <ktest/support/file.hpp>

#include "bench.hpp"

TEST_CASE("groups that wait for no other take the memory of one") {
  bench gpu(64, 500);
  // Each adds to what the one before it left in shared memory.
  CHECK(gpu.results(1, "bar.sync 0; atom.shared.add.u32 %r0, [s], 1; st.u32 [%out], %r0;", ".shared .u32 s;") ==
        words{sim::memory::fresh_word + 32000 - 1});
}

TEST_CASE("lanes that contend for a lock take it in the same order in every run") {
  const std::string body = R"(
    lock: atom.acquire.cas.b32 %r0, [%other], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra lock;
    ld.u32 %r1, [%other+4]; st.u32 [%mine], %r1; add.u32 %r1, %r1, 1; st.u32 [%other+4], %r1; st.release.u32 [%other], 0;)";
  words order = bench(48, 3).results(144, body);
  CHECK(bench(48, 3).results(144, body) == order);
  std::sort(order.begin(), order.end());
  for (std::uint32_t index = 0; index < order.size(); ++index) REQUIRE(order[index] == index);
}

TEST_CASE("lanes that back off, each for its own time, let the holder of a lock go on") {
  CHECK(bench(64).results(1, R"(
    and.b32 %r3, %t, 31; setp.ge.u32 %p0, %r3, 4; @%p0 exit;
    lock: atom.cas.b32 %r0, [%other], 0, 1; setp.eq.u32 %p0, %r0, 0; @%p0 bra held; mov.u32 %r1, 0;
    nap: nanosleep.u32 20; add.u32 %r1, %r1, 1; setp.le.u32 %p1, %r1, %r3; @%p1 bra nap; bra lock;
    held: mov.u32 %r1, 0;
    work: ld.volatile.u32 %r2, [%out]; add.u32 %r2, %r2, 1; st.volatile.u32 [%out], %r2;
      add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, 17; @%p1 bra work;
    atom.exch.b32 %r0, [%other], 0;)") == words{8 * 17});
}

TEST_CASE("lanes meet again after a loop that reads volatile memory and waits for nothing") {
  for (int count = 33; count < 1024; count += 32) {
    CAPTURE(count);
    CHECK(
        bench(32).results(
            32, "mov.u32 %r0, %t; again: ld.volatile.u32 %r1, [%other]; add.u32 %r0, %r0, 32; setp.lt.u32 %p0, %r0, " +
                    std::to_string(count) + "; @%p0 bra again; activemask.b32 %r1; st.u32 [%mine], %r1;") ==
        words(32, ~0U));
  }
}

TEST_CASE("atomics that change nothing let no further group in") {
  CHECK(bench(1, 8).results(8, R"(
    atom.add.u32 %r2, [%other+4], 1; st.u32 [%mine], %r2; mov.u32 %r0, 0;
    again: atom.max.u32 %r1, [%other], 0; add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 2000; @%p0 bra again;
    red.add.u32 [%other+4], -1;)") == words(8, 0));
}

TEST_CASE("groups may wait for the last by an atomic that counts") {
  CHECK(
      bench(1, 4).run("setp.eq.u32 %p0, %g, 3; @%p0 red.or.b32 [%other], 1 << 30; again: atom.add.u32 %r0, [%other], 1;"
                      "setp.lt.u32 %p1, %r0, 1 << 30; @%p1 bra again;") == "finished");
}

TEST_CASE("a lane may wait for one of its warp by plain loads") {
  CHECK(bench(2).run("setp.eq.u32 %p0, %t, 1; @%p0 bra set; again: ld.u32 %r0, [%other]; setp.eq.u32 %p1, %r0, 0; @%p1 "
                     "bra again; set: st.u32 [%other], 1;") == "finished");
}

TEST_CASE("the host's rounding mode changes nothing, and is left as it was") {
  REQUIRE(std::fesetround(FE_UPWARD) == 0);
  const words sum = bench().results(1, "add.rn.f32 %r0, 0f3F800000, 0f30000000; st.u32 [%out], %r0;");
  const int after = std::fegetround();
  std::fesetround(FE_TONEAREST);
  CHECK(sum == words{0x3F800000});
  CHECK(after == FE_UPWARD);
}

TEST_CASE("the docs list the instructions of the table, where each stands once") {
  std::string text =
      "# The simulator's instructions\n\nThe PTX instructions that [the simulator](simulator.md) runs. Any other "
      "instruction or form gives an `unsupported`\nfinding when a thread reaches it. This page is generated from the "
      "simulator's own table.\n";
  for (const sim::instructions::instruction_family& family : sim::instructions::all_families()) {
    std::string complete;
    std::string rows;
    for (const sim::decoding::instruction_entry& entry : family) {
      CHECK(sim::instructions::find_instruction(entry.name) == &entry);
      const std::string name = "`" + std::string(entry.name) + "`";
      if (entry.forms == "all") complete += (complete.empty() ? "" : ", ") + name;
      if (entry.forms != "all") rows += "| " + name + " | " + std::string(entry.forms) + " |\n";
    }
    text += "\n## " + std::string(family.title) + "\n";
    if (!complete.empty()) text += "\nIn every form: " + complete + ".\n";
    if (!rows.empty()) text += "\n| Instruction | Forms |\n|---|---|\n" + rows;
  }
  const std::string path = SELFTEST_SOURCE "/docs/simulator-instructions.md";
  if (std::getenv("SELFTEST_WRITE_DOCS") != nullptr) {
    const ktest::detail::support::descriptor page(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0644));
    REQUIRE(ktest::detail::support::write_all(page.number(), text));
  }
  CHECK_MESSAGE(ktest::detail::support::read_file(path).value_or("") == text,
                "SELFTEST_WRITE_DOCS=1 rewrites the page");
}
