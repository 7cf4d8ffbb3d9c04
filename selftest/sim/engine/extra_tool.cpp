// A tool that the engine has never heard of. It shows that adding one takes a class and an entry in the list of tools.
#include <cstdint>
#include <memory>
#include <set>
#include <string>

#include <ktest/sim/model/events.hpp>
#include <ktest/sim/tools/report/finding_counts.hpp>

#include "bench.hpp"

namespace events = sim::model::events;

/// What the tool has seen since the last `trace_of`.
struct observations {
  bool is_wanted = false;
  std::uint64_t thread_instructions = 0;
  std::uint64_t sectors = 0;  // of 32 bytes, counted for each access of a warp to global memory
  std::string trace;
};
observations seen;

struct tracer {
  void on(const events::function_entry& event) { ++event.frame.watchers; }

  void on(const events::instruction& event) {
    const auto lanes = static_cast<unsigned>(sim::model::count_lanes(event.lanes));
    seen.thread_instructions += std::uint64_t{event.now.instruction->starts_statement} * lanes;
  }

  void on(const events::access& event) {
    seen.trace += event.agent != sim::model::agents::thread ? "async-" : "";
    seen.trace += event.how.writes ? "write " : "read ";
    if (event.batch.target.home == nullptr) return;
    std::set<std::uint64_t> sectors;
    for (const int lane : sim::model::lanes_of{event.batch.offsets.lanes})
      sectors.insert((event.batch.target.address + event.batch.offsets.of[lane]) / 32);
    seen.sectors += sectors.size();
  }

  void on(const events::block_start& event) { seen.trace += "block" + std::to_string(event.block.rank) + " "; }
  void on(const events::warp_sync& /*event*/) { seen.trace += "warp-sync "; }
  void on(const events::barrier_arrival& event) { seen.trace += "arrive" + std::to_string(event.warp.index) + " "; }
  void on(const events::barrier_release& event) { seen.trace += "release" + std::to_string(event.id) + " "; }
  void on(const events::fence& /*event*/) { seen.trace += "fence "; }
  void on(const events::copy_group& event) { seen.trace += event.waits ? "wait " : "commit "; }
  void on(const events::launch_pause& event) { seen.trace += event.has_ended ? "end" : "pause "; }
};

struct tracing_tool {
  static std::unique_ptr<tracer> start(sim::model::grid_state& /*grid*/,
                                       sim::tools::report::pending_findings& /*found*/) {
    return seen.is_wanted ? std::make_unique<tracer>() : nullptr;
  }

  void on(const events::host_copy& event, sim::device_state& /*device*/,
          sim::tools::report::pending_findings& /*found*/) {
    seen.trace += "host-copy" + std::to_string(event.bytes) + " ";
  }
};

#define KTEST_DETAIL_EXTRA_TOOL ::tracing_tool
#include <ktest/sim/tools/dispatch.hpp>

std::string trace_of(bench&& gpu, const std::string& body) {
  seen = {true, 0, 0, ""};
  REQUIRE(gpu.run(body, ".shared .align 16 .b8 s[16];") == "finished");
  return seen.trace;
}

TEST_CASE("a tool sees blocks, barriers, fences and accesses in order, a warp at a time") {
  CHECK(trace_of(bench(64), "st.u32 [%mine], 1; bar.sync 3; membar.gl;") ==
        "block0 write arrive0 write arrive1 release3 fence fence end");
  CHECK(trace_of(bench(32, 2), "bar.warp.sync -1;") == "block0 warp-sync block1 warp-sync end");
}

TEST_CASE("a tool sees asynchronous copies, and the host's") {
  CHECK(trace_of(bench(), "cp.async.ca.shared.global [s], [%out], 4; cp.async.commit_group; cp.async.wait_group 0;") ==
        "block0 async-read async-write commit wait end");
  bench gpu;
  seen = {};
  sim::note_fill(gpu.device, {gpu.out, gpu.out->whole.bytes}, 12);
  CHECK(seen.trace == "host-copy12 ");
}

TEST_CASE("a tool can count the sectors that a warp touches") {
  trace_of(bench(32), "ld.u32 %r0, [%mine];");
  CHECK(seen.sectors == 4);
  trace_of(bench(32), "mad.wide.u32 %rd0, %t, 64, %out; ld.u32 %r0, [%rd0];");
  CHECK(seen.sectors == 32);
}

TEST_CASE("a tool that watches every frame counts the statements of each thread") {
  bench gpu(40);
  seen = {true, 0, 0, ""};
  gpu.start({ptx_header + ".func f() { ret; } .entry k() { .reg .b32 t; .reg .pred p; mov.u32 t, %tid.x;"
                          "setp.lt.u32 p, t, 10; @p bra end; call f; end: ret; }"});
  REQUIRE(gpu.outcome() == "finished");
  CHECK(seen.thread_instructions == 40 * 4 + 30 * 2);
}

TEST_CASE("a tool needs no check, and sees every block even if several host threads are allowed") {
  bench gpu(1, 3);
  gpu.device.asked = {{false, false, false}, 0, 3};
  CHECK(trace_of(std::move(gpu), "") == "block0 block1 block2 end");
}

TEST_CASE("a tool that declines a launch sees none of it") {
  seen = {};
  CHECK(findings_of(*std::make_unique<bench>(64), "st.u32 [%out], %t; ld.u32 %r0, [%out];") != "");
  CHECK(seen.trace == "");
}

TEST_CASE("watching every instruction changes no finding") {
  const std::string body = "ld.shared.u32 %r0, [%s]; add.u32 %r0, %r0, 1; st.u32 [%out], %r0; ld.u32 %r1, [%out];";
  const auto findings = [&](bool is_watched) {
    bench gpu(64);
    seen = {is_watched, 0, 0, ""};
    return findings_of(gpu, body);
  };
  check_has(findings(false), "uninitialised", "data race");
  CHECK(findings(true) == findings(false));
}
