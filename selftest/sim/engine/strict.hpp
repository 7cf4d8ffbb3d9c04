// The check `strict`: for each rule, a kernel that only it reports, and the cure that silences it.
#pragma once

#include <cstdint>
#include <string>

#include "signals.hpp"

/// As with `races`, two schedules have to agree.
inline std::string strictly(long long threads, long long groups, const std::string& body) {
  std::string texts[2];
  for (const std::uint64_t seed : {0, 1}) {
    bench gpu(threads, groups);
    gpu.device.asked = {{true, false, true, false, true}, seed};
    texts[seed] = findings_of(gpu, body);
  }
  CHECK_MESSAGE(texts[0].empty() == texts[1].empty(), body, "\n", texts[0], texts[1]);
  return texts[0];
}

inline void check_only_strict(long long threads, long long groups, const std::string& body, const std::string& lax,
                              const std::string& cure, const std::string& expected) {
  CAPTURE(body);
  CHECK(races(threads, groups, with(body, lax)) == "");
  check_has(strictly(threads, groups, with(body, lax)), expected);
  CHECK(strictly(threads, groups, with(body, cure)) == "");
}

inline const std::string await_relaxed = await_flag(1, "ld.relaxed.gpu.u32");

TEST_CASE("under strict, a reader needs an acquire whose scope covers the writer") {
  const std::string send = "@%g1 bra read; st.u32 [%out], 7; st.release.gpu.u32 [%other], 1; exit; read:";
  const std::string body = send + "# ld.u32 %r0, [%out];";
  check_only_strict(1, 2, body, await_relaxed, await_flag(1, "ld.acquire.gpu.u32"), "missing: an acquire");
  check_only_strict(1, 2, body, await_relaxed + "membar.cta;", await_relaxed + "membar.gl;", "missing: an acquire");
  check_only_strict(1, 2, body, await_relaxed + "fence.release.gpu;", await_relaxed + "fence.acquire.gpu;", "acquire");
  check_only_strict(1, 2, body, "membar.gl;" + await_relaxed, await_relaxed + "membar.gl;", "acquire");
}

TEST_CASE("under strict, a lock needs its acquire even in the thread that happens to come first") {
  const std::string body =
      "lock: atom.cas.b32 %r0, [%other], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra lock; #"
      "ld.u32 %r1, [%out]; add.u32 %r1, %r1, 1; st.u32 [%out], %r1; membar.gl; atom.exch.b32 %r0, [%other], 0;";
  check_only_strict(3, 2, body, "", "membar.gl;", "missing: an acquire");
  check_has(strictly(1, 2, with(body, "@%g0 membar.gl;")) + strictly(1, 2, with(body, "@%g1 membar.gl;")), "acquire");
}

TEST_CASE("under strict, volatile orders nothing and protects no data") {
  check_only_strict(1, 2, "@%g0 st.#.u32 [%other], 1; @%g1 ld.#.u32 %r0, [%other];", "volatile", "relaxed.gpu",
                    "an atomic in the place of the volatile access");
  const std::string data =
      "@%g1 bra read; st.volatile.u32 [%out], 7; # red.add.u32 [%other], 1; exit; read:" + await_relaxed +
      "membar.gl; ld.volatile.u32 %r0, [%out];";
  check_only_strict(1, 2, data, "membar.cta;", "membar.gl;", "a wider scope");
}

TEST_CASE("under strict, racing writes are reported at once, equal or not") {
  check_only_strict(2, 1, "@%t0 st.shared.u32 [s], 1; # @%t1 st.shared.u32 [s], 1;", "", syncwarp, "write after write");
}

TEST_CASE("under strict, a fence counts only for its own thread, and a shuffle orders nothing") {
  const std::string body =
      "mad.wide.u32 %rd0, %t, 4, %out; @%g1 bra read; st.u32 [%rd0], 7; #"
      "@%t0 st.relaxed.gpu.u32 [%other], 1; exit; read:" +
      await_flag(1, "ld.acquire.gpu.u32") + "ld.u32 %r0, [%rd0];";
  check_only_strict(64, 2, body, "membar.gl; bar.sync 0; @%t0 membar.cta;", "bar.sync 0; @%t0 membar.gl;", "data race");
  check_only_strict(32, 1, "ld.shared.u32 %r0, [s]; # @%t3 st.shared.u32 [s], 1;", shuffle, syncwarp, "__syncwarp");
}

TEST_CASE("under strict, a relaxed wait on an mbarrier needs a fence after it") {
  const std::string body =
      "@%t0 mbarrier.init.shared.b64 [m], 64; bar.sync 0; st.shared.u32 [%s], 1; mbarrier.arrive.shared.b64 %rd0, [m];"
      "again: mbarrier.try_wait.parity.relaxed.cta.shared.b64 %p7, [m], 0; @!%p7 bra again; # ld.shared.u32 %r0, [s];";
  check_only_strict(64, 1, body, "", "fence.acq_rel.cta;", "missing: an acquire");
}

TEST_CASE("under strict, unused loads and atomics of two sizes race") {
  check_only_strict(64, 1, with(clamped_load, "8") + "# @%p0 st.u32 [%mine], %r0;", "", "bar.sync 0;", "data race");
  check_only_strict(2, 1, "@%t0 red.add.u64 [%other], 1; # @%t1 red.add.u32 [%other+4], 1;", "", syncwarp, "one size");
}

TEST_CASE("under strict, all threads of a block reach a __syncthreads, or none") {
  for (const char* const threads : {"32", "40"}) {
    check_only_strict(64, 1, with("setp.ge.u32 %p0, %t, #;", threads) + "# bar.sync 0;", "@%p0 exit;", "",
                      with("# of the block's 64 threads reached it", threads));
  }
  CHECK(strictly(40, 2, "@%g0 exit; bar.sync 0;") == "");
  CHECK(strictly(64, 1, "setp.ge.u32 %p0, %t, 32; @%p0 exit; bar.sync 1, 32;") == "");
}

TEST_CASE("under strict, an mbarrier is invalidated before it is initialised again") {
  check_only_strict(1, 2, "mbarrier.init.shared.b64 [m], 1; # mbarrier.init.shared.b64 [m], 1;", "",
                    "mbarrier.inval.shared.b64 [m];", "initialised twice");
}
