// The steps of one test, whatever its subject: which views it needs, and what is checked in each.
#pragma once

#include <stdexcept>
#include <string>

#include <ktest/codegen/evaluate/expectations.hpp>
#include <ktest/codegen/evaluate/verdict_builder.hpp>
#include <ktest/codegen/model/code_query.hpp>
#include <ktest/codegen/model/test_paths.hpp>
#include <ktest/core/code_test.hpp>

namespace ktest::detail::codegen::evaluate {

/// Answers queries about one subject.
class code_provider {
 public:
  virtual ~code_provider() = default;

  /// Throws `failed`, `skipped` and std::system_error.
  [[nodiscard]] virtual query_result query(const code_query& asked, const expectations& wanted) = 0;
};

[[nodiscard]] inline bool is_source(const core::subject& subject) {
  return subject.what == core::subject::kind::source || subject.what == core::subject::kind::file;
}

/// A query for the architectures that a test's expectations select.
struct test_query final : code_query {
  enum class scope { none, with_text_checks, admitted, admitted_with_own_view };

  test_query(view wanted_view, purpose reason, scope which, expectations& of_test, view of_test_view)
      : code_query(wanted_view, reason), selects(which), wanted(of_test), own_view(of_test_view) {}

  [[nodiscard]] bool applies(architecture target) const override {
    if (selects == scope::with_text_checks) return !wanted.checks_for(target).empty();
    return selects != scope::none && wanted.admits(target) &&
           (selects == scope::admitted || exists_for(own_view, target));
  }

  scope selects;
  expectations& wanted;
  view own_view;
};

/// A test's expectations, and the queries that they and --show need. There are no queries if any is malformed.
struct test_plan {
  /// `test` must outlive this.
  test_plan(const core::code_test& test, const settings& chosen) : wanted(test.expectations, test.looked_at) {
    if (!is_source(test.code))
      wanted.reject(role::flags, "the subject is compiled already\nflags are for ktest::source and ktest::file");
    if (!has_machine_code(test.looked_at)) {
      wanted.reject(role::budget,
                    "a budget is about machine code, which this test does not make\nuse KTEST_EXPECT_RESOURCES");
    }
    if (!wanted.malformed().empty()) return;
    add_checks(test.looked_at);
    for (const view_facts& each : views) {
      if (support::has(chosen.shown, each.which)) add_shown(each.which, test);
    }
  }

  expectations wanted;
  support::stable_list<test_query> checks;
  support::stable_list<test_query> shown;

 private:
  using scope = test_query::scope;

  /// The test's own view if anything is expected of it, and the resources for its budgets.
  void add_checks(view own) {
    constexpr code_query::purpose check = code_query::purpose::check;
    const bool checks_everywhere =
        wanted.has(role::snapshot) || shows_messages(own) || (own == view::resources && wanted.has(role::budget));
    if (checks_everywhere || wanted.has_text_checks())
      checks.emplace(own, check, checks_everywhere ? scope::admitted : scope::with_text_checks, wanted, own);
    if (own != view::resources && wanted.has(role::budget))
      checks.emplace(view::resources, check, scope::admitted_with_own_view, wanted, own);
  }

  void add_shown(view asked, const core::code_test& test) {
    const view own = test.looked_at;
    const bool has_it = shows_messages(asked) ? shows_messages(own)
                        : asked == view::ir   ? is_source(test.code) && own != view::errors
                                              : has_machine_code(own);
    if (has_it)
      shown.emplace(shows_messages(asked) ? own : asked, code_query::purpose::show, scope::admitted, wanted, own);
  }
};

inline void show(const code_query& asked, const expectations& wanted, code_provider& code, verdict_builder& result) {
  try {
    result.show(code.query(asked, wanted), asked.looked_at);
  } catch (const std::runtime_error& reason) {
    result.note(std::string("not shown: ") + reason.what());
  }
}

/// Throws `failed`, `skipped` and std::system_error.
inline void run_code_test(const core::code_test& test, code_provider& code, core::location where,
                          const settings& chosen, verdict_builder& result) {
  test_plan plan(test, chosen);
  expectations& wanted = plan.wanted;
  for (const unmet& mistake : wanted.malformed()) result.reject(mistake, wanted);
  if (!wanted.malformed().empty()) return;

  for (const test_query& asked : plan.shown) show(asked, wanted, code, result);
  if (plan.checks.empty()) {
    // A subject that does not exist is a failure even so.
    static_cast<void>(code.query(
        test_query(test.looked_at, code_query::purpose::show, test_query::scope::none, wanted, test.looked_at),
        wanted));
    return result.skip("checked nothing: add directives, a pattern, a snapshot or a budget");
  }
  for (const test_query& asked : plan.checks) {
    const query_result found = code.query(asked, wanted);
    const bool is_own_view = asked.looked_at == test.looked_at;
    for (const code_listing& listing : found.listings) {
      if (is_own_view) result.check_text(listing, asked.looked_at, wanted);
      result.check_budgets(listing, wanted);
      result.require_code(listing, wanted);
    }
    result.record(found, test.looked_at, wanted);
    if (!is_own_view) continue;
    result.note_unused_directives(found, wanted);
    for (const core::expectation& each : test.expectations) {
      if (role_of(each) != role::snapshot) continue;
      const std::string path = path_from(where, support::join_paths(each.folder, each.text), chosen.source_root);
      result.check_snapshot(found, asked.looked_at, wanted, each, path, chosen.blesses);
    }
  }
}

}  // namespace ktest::detail::codegen::evaluate
