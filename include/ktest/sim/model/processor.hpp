// A hot handler is compiled twice, for AVX2 and for any processor. The decoder picks the one that the host can run.
#pragma once

#include <cstdlib>

#include <ktest/sim/model/step.hpp>

namespace ktest::detail::sim::model {

template <auto Body, class Argument = step>
__attribute__((flatten)) void portably(Argument& given) {
  Body(given);
}

#if defined(__x86_64__)

#define KTEST_DETAIL_WITH_AVX2 __attribute__((target("avx2,fma,f16c,bmi,bmi2,popcnt")))

template <auto Body, class Argument = step>
KTEST_DETAIL_WITH_AVX2 __attribute__((flatten)) void with_avx2(Argument& given) {
  Body(given);
}

/// KTEST_SIM_PORTABLE=1 turns AVX2 off, so that the portable handlers can be tested and measured on any host.
[[nodiscard]] __attribute__((noinline)) inline bool may_use_avx2() {
  const char* const portable = std::getenv("KTEST_SIM_PORTABLE");
  if (portable != nullptr && portable[0] == '1') return false;
  __builtin_cpu_init();  // a kernel may be launched from a static initialiser
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi") &&
         __builtin_cpu_supports("bmi2");
}

[[nodiscard]] KTEST_DETAIL_INLINE bool has_avx2() {
  static const bool answer = may_use_avx2();
  return answer;
}

#endif

/// `Body` should be KTEST_DETAIL_INLINE.
template <auto Body, class Argument = step>
[[nodiscard]] auto fastest() -> void (*)(Argument&) {
#if defined(__x86_64__)
  if (has_avx2()) return with_avx2<Body, Argument>;
#endif
  return portably<Body, Argument>;
}

}  // namespace ktest::detail::sim::model
