// PTX as other compilers and people write it, linking, and what decoding makes of it.
#pragma once

#include <random>

#include <ktest/ptx/lexer.hpp>

#include "bench.hpp"
#include "findings.hpp"

TEST_CASE("literals and constant expressions") {
  const std::vector<std::pair<std::string, std::uint32_t>> cases{{"017", 15},
                                                                 {"0b101", 5},
                                                                 {"0xFFU", 255},
                                                                 {"-1", ~0U},
                                                                 {"1 + 2 * 3", 7},
                                                                 {"(1 + 2) * 3", 9},
                                                                 {"1 << 4 | 1", 17},
                                                                 {"-8 >> 1", ~3U},
                                                                 {"-1 < 0", 1},
                                                                 {"(.u64)-1 < 0", 0},
                                                                 {"2 >= 2 && 1 != 1", 0},
                                                                 {"!0 ? 7 % 4 : 9", 3},
                                                                 {"~0 / -1", 1},
                                                                 {"WARP_SZ - 1", 31},
                                                                 {"0f3F800000", 0x3F800000},
                                                                 {"-1.5", 0xBFC00000},
                                                                 {"25e-2", 0x3E800000},
                                                                 {"0d4000000000000000", 0x40000000}};
  for (const auto& [text, expected] : cases) {
    CAPTURE(text);
    CHECK(bench().results(1, "mov.b32 %r0, " + text + "; st.u32 [%out], %r0;") == words{expected});
  }
  check_has(bench().run("mov.b32 %r0, 1 / 0;"), "a divisor other than zero");
  check_has(bench().run("mov.b32 %r0, " + std::string(100000, '(') + ";"), "less nesting");
}

TEST_CASE("a register may be wider than the instruction's type") {
  CHECK(bench().results(6, R"(
    mov.b64 %rd0, 0x11223344556677F8; st.u8 [%other], %rd0;
    ld.s8 %rd1, [%other]; ld.u8 %rd2, [%other]; ld.s8 %r0, [%other];
    st.v2.u64 [%out], {%rd1, %rd2}; st.u32 [%out+16], %r0; st.u32 [%out+20], %rd0;)") ==
        words{~7U, ~0U, 0xF8, 0, ~7U, 0x556677F8});
}

TEST_CASE("vector registers, 128-bit registers and sinks") {
  CHECK(bench().results(10, R"(
    .reg .v4 .u32 v; .reg .b128 q;
    mov.v4.u32 v, {1, 2, 3, 4}; mov.u32 v.y, v.w; mov.v2.u32 {v.x, v.z}, {v.z, v.x}; st.v4.u32 [%out], v;
    ld.b128 q, [%out]; mov.b128 {%rd0, %rd1}, q; mov.b128 q, {%rd1, %rd0}; st.b128 [%out+16], q;
    mov.b64 {_, %r0}, 0x500060007; mov.b32 {%h0, %h1}, 0x80009; mov.b32 %r1, {%h1, %h0}; st.v2.u32 [%out+32], {%r0, %r1};)") ==
        words{3, 4, 1, 4, 1, 4, 3, 4, 5, 0x90008});
}

TEST_CASE("names and labels belong to their block") {
  CHECK(bench().results(3, R"(
    mov.u32 %r1, 1;
    { .reg.b32 %r<2>; mov.u32 %r1, 2; mov.u32 %r2, 3; bra done; mov.u32 %r1, 9; done: st.u32 [%out+4], %r1; }
    { bra done; mov.u32 %r1, 9; done: }
    st.u32 [%out], %r1; st.u32 [%out+8], %r2;)") == words{1, 2, 3});
}

TEST_CASE("registers and literals as arguments and results, and a register plus a number") {
  CHECK(bench().results(3, R"(
    .reg .v2 .u32 pair; mov.v2.u32 pair, {10, 3}; call (%r0, %r1), split, (pair, -1);
    st.v2.u32 [%out], {%r0, %r1}; st.u32 [%out+8], %r0 + 100;)",
                        R"(
    .func (.reg .u32 sum, .reg .u32 product) split(.reg .v2 .u32 given, .reg .u32 more) {
      add.u32 sum, given.x, more; mul.lo.u32 product, given.x, given.y; })") == words{9, 30, 109});
}

TEST_CASE("a statement may write to its own guard") {
  CHECK(bench().results(
            1, "setp.eq.u32 %p0, 0, 0; mov.pred %p1, 0; @%p0 setp.ne.u32 %p0|%p1, %t, %t; @%p1 st.u32 [%out], 1;") ==
        words{1});
}

TEST_CASE("variables get their first values, addresses among them") {
  CHECK(bench().results(6, R"(
    ld.global.u64 %rd0, [pointer]; ld.u32 %r0, [%rd0]; ld.const.u32 %r1, [rows+4]; ld.const.u32 %r2, [rows+8];
    ld.global.u32 %r3, [half]; st.v4.u32 [%out], {%r0, %r1, %r2, %r3};
    ld.global.u64 %rd1, [packed]; setp.eq.u64 %p0, %rd0, %rd1; @%p0 st.u32 [%out+16], 1;
    ld.global.u32 %r0, [zero]; st.u32 [%out+20], %r0;)",
                        R"(
    .global .u32 list[] = {10, 20, 30}; .global .u64 pointer = generic(list) + 8; .const .s32 rows[2][2] = {{1}, {-3, 4}};
    .global .f32 half = 0.5; .global .u32 zero;
    .global .align 8 .u8 packed[8] = {0xFF(list+8), 0xFF00(list+8), 0xFF0000(list+8), 0xFF000000(list+8),
                                      0xFF00000000(list+8), 0xFF0000000000(list+8)};)") ==
        words{30, 0, ~2U, 0x3F000000, 1, 0});
  check_has(bench().run("ld.global.u32 %r0, [a];", ".global .u32 a[1] = {1, 2};"),
            "no more values than the variable holds");
}

TEST_CASE("modules link: strong before weak, and private names apart") {
  const auto function = [](const std::string& start, const std::string& value) {
    return start + "() { .reg .b32 v; ld.global.u32 v, [sum]; mad.lo.u32 v, v, 10, " + value +
           "; st.global.u32 [sum], v; }\n";
  };
  bench gpu;
  gpu.start({module_with("call chosen; call own; call far; call twin; ld.global.u32 %r0, [sum]; st.u32 [%out], %r0;",
                         ".extern .global .u32 sum; .extern .func far();" + function(".weak .func chosen", "1") +
                             function(".func own", "2") + ".func twin(); .alias twin, own;"),
             ptx_header + ".visible .global .u32 sum = 9;" + function(".visible .func chosen", "3") +
                 function(".func own", "4") + ".visible .func far() { call own; }"});
  REQUIRE(gpu.outcome() == "finished");
  CHECK(gpu.first_words(1) == words{93242});
}

TEST_CASE("a kernel counts the shared memory that it can reach, and no other") {
  const std::string declarations =
      R"(.shared .align 8 .b8 used[12]; .shared .align 16 .b8 behind_pointer[16]; .shared .b8 unused[99];
    .func direct() { st.shared.u8 [used], 0; } .func indirect() { st.shared.u8 [behind_pointer], 0; } .global .u64 table = indirect;
    .entry elsewhere() { st.shared.u8 [unused], 0; })";
  bench gpu;
  CHECK(gpu.run("call direct;", declarations) == "finished");
  CHECK(gpu.code->find_kernel("k")->static_shared_bytes == 12);
  gpu.start({module_with("call direct; p: .callprototype _ (); call %out, p;", declarations)});
  CHECK(gpu.code->find_kernel("k")->static_shared_bytes == 32);
}

TEST_CASE("functions are decoded when they are first called, into few registers") {
  std::string body = ".reg .b32 %v<5001>; mov.u32 %v0, 0;";
  for (int index = 0; index < 5000; ++index)
    body += "add.u32 %v" + std::to_string(index + 1) + ", %v" + std::to_string(index) + ", 3;";
  bench gpu;
  CHECK(gpu.results(1, body + "st.u32 [%out], %v5000;", ".entry unused() { ret; }") == words{15000});
  CHECK(gpu.code->find_kernel("k")->entry->decoded->register_lines * sizeof(sim::model::cache_line) < 2048);
  CHECK(gpu.code->find_kernel("unused")->entry->decoded == nullptr);
}

/// Blocks that branch anywhere, into each other's loops too, and a budget that ends every thread.
struct random_program {
  static constexpr unsigned registers = 6;
  static constexpr unsigned budget = 40;

  struct block {
    unsigned to, from, factor, guard, taken, otherwise;
  };
  std::vector<block> blocks;

  explicit random_program(unsigned seed) {
    std::mt19937 random(seed);
    const auto below = [&](std::size_t limit) { return static_cast<unsigned>(random() % limit); };
    blocks.resize(2 + below(14));
    for (block& each : blocks)
      each = {below(registers), below(registers),         below(1000),
              1U << below(6),   below(blocks.size() + 1), below(blocks.size() + 1)};
  }

  [[nodiscard]] std::string ptx() const {
    const auto r = [](unsigned number) { return "%r" + std::to_string(number); };
    std::string text = "mov.u32 %r9, 0;";
    for (unsigned index = 0; index < registers; ++index)
      text += "add.u32 " + r(index) + ", %t, " + std::to_string(index) + ";";
    for (std::size_t index = 0; index < blocks.size(); ++index) {
      const block& each = blocks[index];
      text += "b" + std::to_string(index) + ": and.b32 %r8, " + r(each.from) + ", " + std::to_string(each.guard) +
              "; setp.ne.u32 %p0, %r8, 0;";
      text += (each.factor % 2 == 0 ? "@%p0 mad.lo.u32 " : "mad.lo.u32 ") + r(each.to) + ", " + r(each.from) + ", " +
              std::to_string(each.factor) + ", %t;";
      text += "add.u32 %r9, %r9, 1; setp.eq.u32 %p1, %r9, " + std::to_string(budget) + "; @%p1 bra b" +
              std::to_string(blocks.size()) + ";";
      text += "@%p0 bra b" + std::to_string(each.taken) + "; bra b" + std::to_string(each.otherwise) + ";\n";
    }
    return text + "b" + std::to_string(blocks.size()) +
           ": activemask.b32 %r8; xor.b32 %r0, %r0, %r1; add.u32 %r0, %r0, %r8; st.u32 [%mine], %r0;";
  }

  /// With all lanes together again at the end.
  [[nodiscard]] std::uint32_t result(std::uint32_t thread) const {
    std::uint32_t r[registers];
    for (unsigned index = 0; index < registers; ++index) r[index] = thread + index;
    for (unsigned at = 0, steps = 0; at != blocks.size() && steps != budget; ++steps) {
      const block& each = blocks[at];
      const bool is_set = (r[each.from] & each.guard) != 0;
      if (is_set || each.factor % 2 != 0) r[each.to] = r[each.from] * each.factor + thread;
      at = is_set ? each.taken : each.otherwise;
    }
    return (r[0] ^ r[1]) + ~0U;
  }
};

TEST_CASE("any control flow gives each lane what it would get alone, and the lanes meet again") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    const random_program generated(seed);
    words expected;
    for (std::uint32_t thread = 0; thread < 64; ++thread) expected.push_back(generated.result(thread));
    CAPTURE(seed);
    REQUIRE(bench(64).results(64, generated.ptx()) == expected);
  }
}

TEST_CASE("lanes that skip the rest of a loop's body wait for the others") {
  CHECK(bench(32).results(2, R"(
    mov.u32 %r0, 0; mov.u32 %r1, -1;
    head: activemask.b32 %r2; and.b32 %r1, %r1, %r2; add.u32 %r0, %r0, 1;
      setp.eq.u32 %p0, %r0, 5; @%p0 bra done;
      setp.lt.u32 %p1, %t, %r0; @%p1 bra head;
      st.u32 [%other], %t; bra head;
    done: st.u32 [%mine], %r1;)") == words{~0U, ~0U});
}

TEST_CASE("an indexed branch sends each lane its own way") {
  CHECK(bench(4).results(4, R"(
    list: .branchtargets b, a, c, a; brx.idx %t, list;
    a: st.u32 [%mine], 1; exit; b: st.u32 [%mine], 2; exit; c: st.u32 [%mine], 3;)") == words{2, 1, 3, 1});
}

TEST_CASE("damaged PTX is refused or runs, and never harms the process") {
  const std::string whole =
      module_with(call_malloc("16") + R"(
    .local .align 4 .b8 l[8]; .reg .v2 .u32 v; .reg .b128 q;
    mov.v2.u32 v, {%t, 4}; st.local.v2.u32 [l], v; mov.b64 {%r0, %r1}, %rd0; atom.shared.cas.b32 %r2, [s+4], %r0, %r1;
    shfl.sync.up.b32 %r3|%p0, %r2, 1, 0, -1; bar.red.popc.u32 %r4, 1, 64, !%p0; mbarrier.init.shared.b64 [s], 1;
    cp.async.ca.shared.global [s+8], [%other], 8, %p0; ld.b128 q, [%out]; vote.sync.any.pred %p1, %p0, 3;
    { .param .b32 a, r; st.param.b32 [a], %r4; call (r), f, (a); ld.param.s8 %rd1, [r+1]; }
    list: .branchtargets end, end; brx.idx 1, list; end: alloca.u64 %rd2, 8, 16; ld.const.u16 %h0, [c+2];)",
                  heap_functions +
                      ".shared .align 8 .b8 s[16]; .const .u16 c[2] = {1, 2}; .func (.param .b32 r) f(.param .b32 a) { "
                      ".reg .b32 x; ld.param.b32 x, [a]; st.param.b32 [r], x; }");
  std::vector<std::string_view> tokens;
  for (ktest::detail::ptx::lexer words_of(whole); !words_of.peek().is_end();) tokens.push_back(words_of.take().text);
  bench intact(40);
  intact.start({whole});
  REQUIRE(intact.outcome() == "finished");

  int findings = 0;
  std::mt19937 random(1);
  for (int round = 0; round < 600; ++round) {
    std::string damaged = whole;
    const std::string_view victim = tokens[random() % tokens.size()];
    damaged.replace(static_cast<std::size_t>(victim.data() - whole.data()), victim.size(),
                    tokens[random() % tokens.size()]);
    bench gpu(40);
    try {
      if (sim::program({damaged}, gpu.device.memory).find_kernel("k") == nullptr) continue;
      gpu.start({damaged});
      findings += gpu.outcome().find(':') != std::string::npos ? 1 : 0;
    } catch (const ktest::detail::ptx::syntax_error& error) {
      CHECK(std::strlen(error.what()) > 0);
    }
  }
  CHECK(findings > 300);
}
