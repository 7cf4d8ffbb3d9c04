// Each product of the tensor cores against the plain model, on every architecture. It needs no nvcc.
#include <cstddef>
#include <cstring>
#include <string>
#include <vector>

#include "../engine/bench.hpp"
#include "forms/mma.hpp"
#include "judge.hpp"
#include "product_operands.hpp"
#include "register_list.hpp"

namespace {

using namespace instructions;

/// Runs a block for each case.
std::vector<word> run_on(int architecture, const form& which, const std::vector<word>& operands) {
  const std::size_t threads = operands.size() / which.operands.size();
  std::vector<word> results(threads * which.results.size());
  bench gpu(32, static_cast<long long>(threads / 32));
  gpu.device.architecture = static_cast<unsigned>(architecture);
  gpu.out = gpu.device.memory.allocate(sim::memory_kind::device, 8 * results.size(), "the results");
  gpu.other = gpu.device.memory.allocate(sim::memory_kind::device, 8 * operands.size(), "the operands");
  gpu.other_address = gpu.other->whole.address;
  std::memcpy(gpu.other->whole.bytes, operands.data(), 8 * operands.size());

  const register_list in(which.operands, false);
  const register_list out(which.results, true);
  const std::string body =
      ".reg .b64 %0, %1; .reg .b32 at, tile, lane; mov.b32 tile, memory; mov.b32 lane, %t; mad.lo.u32 at, %g, 32, %t;"
      "mad.wide.u32 %0, at, " +
      std::to_string(8 * which.operands.size()) +
      ", %other;"
      "mad.wide.u32 %1, at, " +
      std::to_string(8 * which.results.size()) + ", %out;" + in.declarations + out.declarations + in.moves +
      which.text + (which.text.back() == ' ' ? "" : ";") + out.moves;
  REQUIRE(gpu.run(body, ".shared .align 32 .b8 memory[4096];") == "finished");
  CHECK(gpu.take_findings() == "");
  std::memcpy(results.data(), gpu.out->whole.bytes, 8 * results.size());
  return results;
}

/// With the forms of fp8 that older toolkits cannot assemble.
std::vector<form> rounded_products() {
  form_list list;
  for (const form& each : all_forms()) {
    if (each.model) list.forms.push_back(each);
  }
  add_mma(list, 89, {16, 8, 16}, {f32, e4m3, e4m3, f32});
  add_mma(list, 89, {16, 8, 16}, {f16, e4m3, e5m2, f16});
  add_mma(list, 89, {16, 8, 32}, {f16, e5m2, e4m3, f16});
  return list.forms;
}

/// The first result of m16n8k16 where every element of A is `a`, and of B is `b`, except at k = 0.
std::uint32_t first_sum(unsigned architecture, const char* type, const char* first, const char* rest, const char* c) {
  bench gpu(32);
  gpu.device.architecture = architecture;
  return gpu.results(1, std::string("and.b32 %r0, %t, 3; setp.eq.u32 %p0, %r0, 0; mov.b16 %h0, ") + rest +
                            "; selp.b16 %h1, " + first +
                            ", %h0, %p0; mov.b32 %r1, {%h1, %h0}; mov.b32 %r2, {%h0, %h0};" +
                            with("mma.sync.aligned.m16n8k16.row.col.f32.#.#.f32", type) +
                            with("{%r4, %r5, %r6, %r7}, {%r1, %r1, %r2, %r2}, {%r1, %r2}, {#, #, #, #};", c) +
                            "st.u32 [%mine], %r4;")[0];
}

}  // namespace

TEST_CASE("every product matches the model") {
  product_source source;
  const std::vector<form> forms = rounded_products();
  REQUIRE(forms.size() > 40U);
  for (const int architecture : {75, 80, 90, 120}) {
    for (const form& each : forms) {
      if (each.sm > architecture || (architecture == 120 && each.sm < 89)) continue;
      std::vector<word> operands;
      for (const value_range range : value_ranges) source.append_product(each, range, operands);
      const verdict found = judge_all(each, operands, run_on(architecture, each, operands),
                                      [&](const word* own, std::size_t) { return each.model(own, architecture); });
      CHECK_MESSAGE(found.faults() == "", "sm_", architecture, ": ", each.name());
      CHECK(found.checked > 0U);
    }
  }
}

TEST_CASE("Hopper keeps one more bit of each term than Ampere, and both truncate") {
  // 1 and fifteen terms of 2^-24, then of 2^-26, whose exact sums round to 0x3F800008 and 0x3F800002.
  CHECK(first_sum(90, "f16", "0x3C00", "0x0C00", "0f00000000") == 0x3F800007);
  CHECK(first_sum(80, "f16", "0x3C00", "0x0C00", "0f00000000") == 0x3F800007);
  CHECK(first_sum(90, "f16", "0x3C00", "0x0800", "0f00000000") == 0x3F800000);
  // Terms of 2.25 · 2^-26, which is one unit on Hopper and none on Ampere.
  CHECK(first_sum(90, "f16", "0x3C00", "0x0A00", "0f00000000") == 0x3F800003);
  CHECK(first_sum(80, "f16", "0x3C00", "0x0A00", "0f00000000") == 0x3F800000);
}

TEST_CASE("an fma of halves is rounded once, where the nearest float is a tie") {
  const auto fma = [](const char* type, const char* a, const char* b, const char* c) {
    return bench(32).results(1, with("mov.b16 %h0, #; mov.b32 %r0, {%h0, %h0};", a) +
                                    with("mov.b16 %h1, #; mov.b32 %r1, {%h1, %h1};", b) +
                                    with("mov.b16 %h2, #; mov.b32 %r2, {%h2, %h2};", c) +
                                    with("fma.rn.# %h0, %h0, %h1, %h2; fma.rn.#x2 %r0, %r0, %r1, %r2;", type) +
                                    "mov.b32 {%h1, %h2}, %r0; mov.b32 %r0, {%h0, %h2}; st.u32 [%mine], %r0;")[0];
  };
  // Each product is a tie that would round up to even, less a tiny addend.
  CHECK(fma("f16", "0x4E00", "0x3C01", "0x8001") == 0x4E014E01);
  CHECK(fma("bf16", "0x3FC0", "0x3F81", "0xB000") == 0x3FC13FC1);
  // 2^-15 + 2^-24 + 2^-25 (1 - 2^-20), just below a tie between subnormal numbers.
  CHECK(fma("f16", "0x0C01", "0x07FE", "0x0201") == 0x02010201);
}

TEST_CASE("a sum of the largest significands does not overflow") {
  // 16 · (2 - 2^-10)^2 + (2 - 2^-23), truncated.
  CHECK(first_sum(90, "f16", "0x3FFF", "0x3FFF", "0f3FFFFFFF") == 0x4283E001);
  CHECK(first_sum(90, "bf16", "0x5F80", "0x0000", "0f00000000") == 0x7F800000);  // 2^128
}
