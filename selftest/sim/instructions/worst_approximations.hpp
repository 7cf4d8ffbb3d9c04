// --sim-approximations=worst. compare.cu shows that it stays within PTX's errors; these show that it reaches them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <set>
#include <string>

#include "../engine/bench.hpp"

namespace worst_approximations {

/// Thread n of 256 computes the instruction on `first + n * step`.
inline words results(const std::string& opcode, float first, float step, bool is_worst = true, std::uint64_t seed = 0) {
  bench gpu(256);
  gpu.device.asked.worst_approximations = is_worst;
  gpu.device.asked.seed = seed;
  const auto literal = [](float value) { return std::to_string(__builtin_bit_cast(std::uint32_t, value)); };
  return gpu.results(256, "cvt.rn.f32.u32 %r0, %t; mov.b32 %r1, " + literal(step) + "; mov.b32 %r2, " + literal(first) +
                              "; fma.rn.f32 %r0, %r0, %r1, %r2;" + opcode + " %r0, %r0; st.u32 [%mine], %r0;");
}

inline double value_of(std::uint32_t bits) { return __builtin_bit_cast(float, bits); }

TEST_CASE("the worst approximations are off by nearly all that PTX allows, to both sides") {
  const struct {
    const char* opcode;
    double (*exact)(double);
    float first;
    double error;  // for results in [0.5, 1), or absolute
  } cases[] = {
      {"tanh.approx.f32", std::tanh, 0.6F, 0x1p-12},
      {"sin.approx.f32", std::sin, 0.6F, std::exp2(-20.5)},
      {"cos.approx.ftz.f32", std::cos, 100.1F, std::exp2(-14.7)},
      {"sin.approx.f32", std::sin, 1e6F, 0.1},
      {"lg2.approx.f32", std::log2, 1.1F, 0x1p-22},
      {"ex2.approx.f32", std::exp2, -0.9F, 0x1p-23},
  };
  for (const auto& each : cases) {
    INFO(std::string(each.opcode), " from ", each.first);
    const words worst = results(each.opcode, each.first, 0x1p-10F);
    const words nearest = results(each.opcode, each.first, 0x1p-10F, false);
    std::set<bool> sides;
    for (std::size_t index = 0; index < worst.size(); ++index) {
      const double exact = each.exact(std::fma(static_cast<float>(index), 0x1p-10F, each.first));
      REQUIRE(std::fabs(value_of(nearest[index]) - exact) <= 0x1p-24);
      REQUIRE(std::fabs(value_of(worst[index]) - exact) >= 0.74 * each.error);
      REQUIRE(std::fabs(value_of(worst[index])) <= 1);
      sides.insert(value_of(worst[index]) > exact);
    }
    if (each.first < 10) CHECK(sides.size() == 2);
  }
}

TEST_CASE("the side of an error depends on the operand and the seed alone") {
  const words same = results("rcp.approx.f32", 3, 0);
  CHECK(same == words(256, same[0]));
  CHECK(same != results("rcp.approx.f32", 3, 0, false));
  words backwards = results("rsqrt.approx.f32", 257, -1);
  std::reverse(backwards.begin(), backwards.end());
  CHECK(backwards == results("rsqrt.approx.f32", 2, 1));
  CHECK(backwards != results("rsqrt.approx.f32", 2, 1, true, 1));
}

TEST_CASE("results that need no rounding, and rounded instructions, stay as they are") {
  CHECK(results("ex2.approx.f32", -127, 1) == results("ex2.approx.f32", -127, 1, false));
  CHECK(results("sqrt.rn.f32", 1, 1) == results("sqrt.rn.f32", 1, 1, false));
  for (const char* const opcode : {"sin", "cos", "tanh", "lg2", "rcp", "sqrt", "rsqrt"}) {
    for (const float operand : {0.0F, INFINITY, NAN}) {
      const std::string text = opcode + std::string(".approx.f32");
      CHECK(results(text, operand, 0) == results(text, operand, 0, false));
    }
  }
}

}  // namespace worst_approximations
