// The advice for a race has to cure all the occurrences that its finding stands for.
#pragma once

#include <string>

#include "signals.hpp"

/// The lines of advice in the only finding.
inline std::string advice(long long threads, long long groups, const std::string& body) {
  bench gpu(threads, groups);
  gpu.device.asked.wanted = {true, false, false};
  const std::string text = findings_of(gpu, body);
  REQUIRE_MESSAGE(gpu.found.size() == 1, text);
  const std::string own = text_of(gpu.found.front());
  return own.substr(own.find("missing: "));
}

TEST_CASE("the advice is the widest barrier that any occurrence needs") {
  const std::string gather =
      "st.u32 [%mine], 1; and.pred %p0, %t0, %g0; @!%p0 exit; mov.u64 %rd0, %out; add.u64 %rd1, %out, #;"
      "again: ld.u32 %r0, [%rd0]; add.u64 %rd0, %rd0, 4; setp.lt.u64 %p1, %rd0, %rd1; @%p1 bra again;";
  check_has(advice(128, 2, with(gather, "128")), "missing: a __syncwarp");
  CHECK(advice(128, 2, with(gather, "512")) == "missing: a __syncthreads between them\n");
  const std::string widest = advice(128, 2, with(gather, "1024"));
  check_has(widest, "missing: synchronisation between the two thread blocks");
  CHECK(widest.find("__sync") == std::string::npos);
}

TEST_CASE("no barrier is advised for threads that were given one index") {
  const std::string update =
      "rem.u32 %r1, %t, #; mad.wide.u32 %rd0, %r1, 4, %out; ld.u32 %r0, [%rd0]; st.u32 [%rd0], %r0;";
  for (const char* const items : {"5", "90"}) {
    const std::string text = advice(256, 1, with(update, items));
    check_has(text, "missing: a separate address for each thread, or an atomic");
    CHECK(text.find("__sync") == std::string::npos);
  }
  CHECK(advice(64, 1, "xor.b32 %r1, %s, 128; ld.shared.u32 %r0, [%r1]; st.shared.u32 [%s], %r0;") ==
        "missing: a __syncthreads between them\n");
}

TEST_CASE("a pipeline of mbarriers is advised an arrival and a wait") {
  const std::string start =
      "@%t0 mbarrier.init.shared.b64 [m], 32; bar.sync 0; setp.lt.u32 %p0, %t, 32; @!%p0 bra consume;"
      "mbarrier.arrive.shared.b64 %rd0, [m]; st.shared.u32 [%s], 1; exit; consume:";
  check_has(advice(64, 1, start + await_phase("m") + "ld.shared.u32 %r0, [s];"), "missing: an arrival on an mbarrier");
}
