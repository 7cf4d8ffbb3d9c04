// Registers and local variables that nothing has written, and what fresh memory holds.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>

#include "unwritten.hpp"

TEST_CASE("a register that is read before it is written is uninitialised, in the lanes that did not write it") {
  const std::string sum =
      "# mov.u32 %r3, 0; again: add.f32 %r1, %r1, 0f3F800000; add.u32 %r3, %r3, 1;"
      "setp.lt.u32 %p0, %r3, 3; @%p0 bra again; st.u32 [%mine], %r1;";
  check_has(unwritten(with(sum, ""), 4), "in a result that is stored",
            "it comes from a register that nothing had written", "  PTX: add.f32 %r1, %r1, 0f3F800000;", "4 times");
  check_has(unwritten(with(sum, "@!%t2 mov.u32 %r1, 0;"), 4), "thread (2,0,0)", "1 times");
  CHECK(unwritten(with(sum, "mov.u32 %r1, 0;"), 4) == "");
  check_has(unwritten("@%p3 trap;"), "as a branch condition", "a register");
  check_has(unwritten("and.b64 %rd1, %rd0, 4; add.u64 %rd1, %rd1, %out; ld.u32 %r1, [%rd1];"), "as an address");
}

TEST_CASE("an unset register may be copied, or computed with and discarded") {
  CHECK(unwritten("mov.u32 %r1, %r2; st.u32 [%out], %r1;") == "");
  CHECK(!taints_r1("add.u32 %r3, %r2, 1; selp.u32 %r1, 5, %r3, %t0;"));
}

TEST_CASE("an unset value that is added and then subtracted leaves a defined sum") {
  CHECK(!taints_r1("add.u32 %r3, %r2, %t; sub.u32 %r1, %r3, %r2;"));
  CHECK(taints_r1("add.u32 %r3, %r2, %t; sub.u32 %r1, %r3, %r4;"));
  CHECK(taints_r1("add.u32 %r3, %r2, %t; add.u32 %r1, %r3, %r2;"));
  CHECK(taints_r1("mul.lo.u32 %r3, %r2, 3; sub.u32 %r1, %r3, %r2;"));
  CHECK(taints_r1("shl.b32 %r3, %r2, 8; sub.u32 %r1, %r3, %r2;"));
}

TEST_CASE("the two numbers of a pair are defined or undefined each by itself") {
  const std::string start = ".reg .b16 low, high, unset; mov.b16 low, 0; mov.b32 %r2, {low, unset};";
  for (const char* const pair :
       {"mul.f16x2 %r3, %r2, %r2;", "fma.rn.bf16x2 %r3, %t, %t, %r2;", "max.f16x2 %r3, %r2, %t;",
        "ex2.approx.f16x2 %r3, %r2;", "cvt.rn.f16x2.f32 %r3, %r4, %t;"}) {
    CAPTURE(pair);
    const std::string body = (start + pair).append("mov.b32 {low, high}, %r3; cvt.u32.u16 %r1, #;");
    CHECK(!taints_r1(with(body, "low")));
    CHECK(taints_r1(with(body, "high")));
  }
}

TEST_CASE("each call begins with unset registers and variables") {
  const std::string function = R"(.func (.reg .b32 result) f(.reg .b32 sets) {
      .reg .b32 kept; .reg .pred p; setp.ne.u32 p, sets, 0; @p mov.u32 kept, 1; mov.u32 result, kept; ret; })";
  CHECK(!taints_r1("call (%r1), f, (0); call (%r1), f, (1);", 2, function));
  CHECK(taints_r1("call (%r1), f, (1); call (%r1), f, (0);", 2, function));
}

TEST_CASE("local memory is unwritten to the byte, in each thread of each block") {
  const std::string start = ".local .align 4 .b8 l[16]; mov.u64 %rd0, l; mad.wide.u32 %rd1, %t, 4, %rd0;";
  const std::string own_word = start + "st.local.u32 [%rd1], 1;";
  CHECK(!taints_r1(own_word + "ld.local.u32 %r1, [%rd1];", 4));
  check_has(unwritten(own_word + "ld.local.u32 %r1, [l+4];" + branch_on_r1, 4), "it comes from local memory",
            "  PTX: ld.local.u32 %r1, [l+4];", "3 times");
  CHECK(!taints_r1(start + "st.local.u16 [l], 1; ld.local.u32 %r1, [l]; and.b32 %r1, %r1, 0xFFFF;"));
  CHECK(taints_r1(start + "st.local.u16 [l], 1; ld.local.u32 %r1, [l];"));
  CHECK(unwritten(start + "st.local.u16 [l], 1; ld.local.u32 %r1, [l]; st.u32 [%out], %r1;") == "");

  bench gpu(1, 2);
  check_has(findings_of(gpu, start + "@%g0 st.local.u32 [l], 1; ld.local.u32 %r1, [l];" + branch_on_r1),
            "by group (1,0,0)", "1 times");
}

TEST_CASE("fresh registers and memory read as a NaN in every type of 16 bits or more") {
  const std::string test =
      "ld.u32 %r0, [%rd9]; ld.u64 %rd0, [%rd9]; mov.b32 {%h0, %h1}, %r0; setp.nan.f32 %p0, %r0, %r0;"
      "setp.nan.and.f64 %p0, %rd0, %rd0, %p0; setp.nan.and.f16 %p0, %h0, %h0, %p0; setp.nan.and.f16 %p0, %h1, %h1, %p0;"
      "setp.nan.and.bf16 %p0, %h0, %h0, %p0; setp.nan.and.bf16 %p0, %h1, %h1, %p0; @%p0 st.u32 [%out], 1;";
  for (const std::string place : {"cvta.shared.u64 %rd9, s;", "cvta.local.u64 %rd9, l;", "mov.u64 %rd9, %other;",
                                  "st.u64 [%other], %rd8; mov.u64 %rd9, %other;", "call (%rd9), malloc, (8);"}) {
    CAPTURE(place);
    bench gpu;
    sim::note_fresh(gpu.device, *gpu.other);
    CHECK(gpu.results(1, (".local .b64 l;" + place).append(test),
                      ".shared .b64 s; .extern .func (.param .b64 p) malloc(.param .b64 n);") == words{1});
  }
  CHECK(bench().results(1, "cvta.global.u64 %rd9, v;" + test, ".global .b64 v;") == words{0});
}

TEST_CASE("a huge fresh allocation holds NaNs throughout, and its pages are independent") {
  bench gpu;
  constexpr std::uint64_t size = std::uint64_t{8} << 30;
  sim::allocation& huge = *gpu.device.memory.allocate(sim::memory_kind::device, size + 8, "a huge one");
  sim::note_fresh(gpu.device, huge);
  std::memset(huge.whole.bytes, 0, 8);
  for (const std::uint64_t offset : {std::uint64_t{8}, size / 2, size}) {
    double value = 0;
    std::memcpy(&value, huge.whole.bytes + offset, sizeof value);
    CHECK(std::isnan(value));
  }
}
