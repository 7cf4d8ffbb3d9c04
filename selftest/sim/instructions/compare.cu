// Every form against its reference, on edge values and on seeded random operands.
#include <cmath>
#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include <ktest/ktest.hpp>

#include "judge.hpp"
#include "operands.hpp"
#include "run.cuh"

namespace {

using namespace instructions;

bool has_halves(const form& of) {
  const auto is_half = [](const type& each) { return each.is_floating() && each.width == 16; };
  return of.lanes == 1 && of.results.size() == 1 && of.results[0].is_floating() &&
         (is_half(of.results[0]) || is_half(of.operands[0]));
}

/// The simulator has faster handlers for a warp in which no result is a NaN, and hardly any warp above is one.
void compare_without_nans(const form& of, const std::vector<word>& operands, const std::vector<word>& results) {
  const type& result = of.results[0];
  const std::size_t count = of.operands.size();
  std::vector<word> kept;
  std::vector<word> expected;
  for (std::size_t index = 0; index < results.size(); ++index) {
    const auto is_nan = [&](int element) {
      return std::isnan(number_of(result, result.element(results[index], element)));
    };
    if (is_nan(0) || is_nan(result.count - 1)) continue;
    kept.insert(kept.end(), &operands[index * count], &operands[index * count] + count);
    expected.push_back(results[index]);
  }
  check(judge_by_results(of, kept, run(of, kept), expected));
}

/// The forms that came with this architecture: those of one family, or of all.
void compare(int sm, const std::string& family = "") {
  std::vector<const form*> chosen;
  std::map<std::string, std::vector<word>> by_signature;
  operand_source source;
  for (const form& each : all_forms()) {
    if (each.sm != sm || (!family.empty() && each.family != family)) continue;
    chosen.push_back(&each);
    std::vector<word>& operands = by_signature[each.signature()];
    if (!operands.empty()) continue;
    operands = source.edge_cases(each);
    source.append_random_cases(each, each.lanes == 1 ? 512 : 4, operands);
  }
  test_each(chosen, [&](const form& each) {
    const std::vector<word>& operands = by_signature[each.signature()];
    const std::vector<word> results = run(each, operands);
    const verdict found = judge_by_reference(each, operands, results);
    check(found);
    KTEST_CHECK(found.checked > 0U);
    if (has_halves(each)) compare_without_nans(each, operands, results);
  });
}

}  // namespace

KTEST_HOST("integer arithmetic matches plain C++") { compare(75, "integers"); }
KTEST_HOST("carries match plain C++") { compare(75, "carries"); }
KTEST_HOST("logic, shifts and bit fields match plain C++") { compare(75, "bits"); }
KTEST_HOST("comparisons and selections match plain C++") { compare(75, "comparisons"); }
KTEST_HOST("video instructions match plain C++") { compare(75, "video"); }
KTEST_HOST("matrix instructions match plain C++") { compare(75, "matrices"); }
KTEST_HOST("floating-point arithmetic matches MPFR") { compare(75, "floating"); }
KTEST_HOST("conversions match MPFR") { compare(75, "conversions"); }
KTEST_HOST("approximations stay within their errors") { compare(75, "approximations"); }
KTEST_HOST("the forms of sm_80 match their references", ktest::needs(ktest::sm(80))) { compare(80); }
KTEST_HOST("the forms of sm_86 match their references", ktest::needs(ktest::sm(86))) { compare(86); }
KTEST_HOST("the forms of sm_89 match their references", ktest::needs(ktest::sm(89))) { compare(89); }
KTEST_HOST("the forms of sm_90 match their references", ktest::needs(ktest::sm(90))) { compare(90); }
