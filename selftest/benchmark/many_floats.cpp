// Generates and compares 10^8 floats, through ktest or in plain loops. Each test is run in a process of its own.
#include "../fakes/gpu/backend.hpp"

#include <cmath>
#include <cstdint>
#include <ktest/ktest.hpp>

constexpr std::size_t count = 100'000'000;

TEST_CASE("ktest") {
  const std::vector<float> actual = ktest::uniform<float>(count, -1, 1);
  const std::vector<float> expected(actual.begin(), actual.end());
  KTEST_CHECK_RANGE(actual, expected, ktest::absolute(1e-6));
}

TEST_CASE("plain") {
  std::vector<float> actual(count);
  std::uint64_t state = 1;
  for (float& each : actual) {
    std::uint64_t bits = state += 0x9E3779B97F4A7C15;  // SplitMix64, as ktest's
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    each = static_cast<float>(static_cast<double>((bits ^ bits >> 31) >> 11) * 0x1p-52 - 1);
  }
  const std::vector<float> expected(actual.begin(), actual.end());
  std::size_t mismatches = 0;
  for (std::size_t index = 0; index < count; ++index)
    mismatches += std::fabs(actual[index] - expected[index]) <= 1e-6 ? 0 : 1;
  CHECK(mismatches == 0);
}
