// The steps of one test, whatever its subject: which views it needs, and what is held against each.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include <ktest/codegen/evidence.hpp>
#include <ktest/codegen/expectations.hpp>
#include <ktest/codegen/judgement.hpp>
#include <ktest/codegen/test_site.hpp>
#include <ktest/core/code_test.hpp>

namespace ktest::detail::codegen {

/// Gathers one subject's evidence.
using examiner = std::function<evidence(const inquiry&, const expectations&)>;

[[nodiscard]] inline bool is_source(const core::subject& subject) {
  return subject.what == core::subject::kind::source || subject.what == core::subject::kind::file;
}

/// Those that are malformed, or make no sense for the subject and the view.
[[nodiscard]] inline std::vector<unmet> mistakes_in(const core::code_test& test, const expectations& wanted) {
  std::vector<unmet> result = wanted.malformed();
  const auto reject = [&](const std::vector<const core::expectation*>& all, const char* problem) {
    for (const core::expectation* const each : all) result.push_back({each, {0, "", problem}});
  };
  if (!is_source(test.code)) {
    reject(wanted.flags(), "the subject is compiled already\nflags are for ktest::source and ktest::file");
  }
  if (!has_machine_code(test.looked_at)) {
    reject(wanted.budgets(),
           "a budget is about machine code, which this test does not make\nuse KTEST_EXPECT_RESOURCES");
  }
  return result;
}

/// The test's own view, if anything is expected of it, and the resources for its budgets. Both refer to `wanted`.
[[nodiscard]] inline std::vector<inquiry> checks_of(view looked_at, expectations& wanted) {
  const bool counts_everywhere = !wanted.snapshots().empty() || shows_messages(looked_at) ||
                                 (looked_at == view::resources && !wanted.budgets().empty());
  std::vector<inquiry> result;
  if (counts_everywhere || !wanted.empty()) {
    result.push_back({looked_at, inquiry::purpose::check, [&wanted, counts_everywhere](binary::architecture target) {
                        return counts_everywhere ? wanted.admits(target) : !wanted.checks_for(target).empty();
                      }});
  }
  if (looked_at != view::resources && !wanted.budgets().empty()) {
    result.push_back({view::resources, inquiry::purpose::check, [&wanted, looked_at](binary::architecture target) {
                        return wanted.admits(target) && exists_for(looked_at, target);
                      }});
  }
  return result;
}

/// What --show asks for, as far as such a test has it.
[[nodiscard]] inline std::vector<inquiry> listings_of(const core::code_test& test, const expectations& wanted,
                                                      const settings& chosen) {
  std::vector<inquiry> result;
  for (const view shown : std::set<view>(chosen.shown.begin(), chosen.shown.end())) {
    const bool has_it = shows_messages(shown) ? shows_messages(test.looked_at)
                        : shown == view::ir   ? is_source(test.code) && test.looked_at != view::errors
                                              : has_machine_code(test.looked_at);
    if (!has_it) continue;
    result.push_back({shows_messages(shown) ? test.looked_at : shown, inquiry::purpose::show,
                      [&wanted](auto target) { return wanted.admits(target); }});
  }
  return result;
}

inline void show(const std::vector<inquiry>& listings, const expectations& wanted, const examiner& examine,
                 judgement& result) {
  for (const inquiry& asked : listings) {
    try {
      result.list(examine(asked, wanted), asked.looked_at);
    } catch (const std::runtime_error& reason) {
      result.note(std::string("not shown: ") + reason.what());
    }
  }
}

/// Throws `failed`, `skipped` and std::system_error.
inline void try_test(const core::code_test& test, const examiner& examine, core::location where, const settings& chosen,
                     judgement& result) {
  expectations wanted(test.expectations);
  const std::vector<unmet> mistakes = mistakes_in(test, wanted);
  for (const unmet& mistake : mistakes) result.reject(mistake);
  if (!mistakes.empty()) return;

  show(listings_of(test, wanted, chosen), wanted, examine, result);
  const std::vector<inquiry> checks = checks_of(test.looked_at, wanted);
  if (checks.empty()) {
    // A subject that is not there is worth a failure even so.
    static_cast<void>(examine({test.looked_at, inquiry::purpose::show, [](auto) { return false; }}, wanted));
    return result.skip("checked nothing: add directives, a pattern, a snapshot or a budget");
  }
  for (const inquiry& asked : checks) {
    const evidence found = examine(asked, wanted);
    const bool is_own_view = asked.looked_at == test.looked_at;
    for (const specimen& seen : found.specimens) {
      if (is_own_view) result.check_text(seen, asked.looked_at, wanted);
      result.check_budgets(seen, wanted);
      result.demand_substance(seen, wanted);
    }
    result.take(found, test.looked_at, wanted);
    if (!is_own_view) continue;
    result.note_idle_directives(found, wanted);
    for (const core::expectation* const snapshot : wanted.snapshots()) {
      const fs::path named = path_from(where, fs::path(snapshot->folder) / snapshot->text, chosen.source_root);
      result.check_snapshots(found, asked.looked_at, *snapshot, named, chosen.blesses);
    }
  }
}

}  // namespace ktest::detail::codegen
