// Every test of the program, ktest's and doctest's own, and the choice among them. catalog_impl.hpp defines it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/runner/cli/settings.hpp>
#include <ktest/runner/execution/registry.hpp>
#include <ktest/runner/report/result.hpp>

namespace ktest::detail::runner::execution {

/// One source file of a KTEST_COMPILE_SUITE. A suite that has none becomes one test, which fails with `problem`.
struct suite_member {
  std::string path{};
  core::failure problem{};
};

struct test {
  const doctest::detail::TestCase* doctest_case = nullptr;
  const core::test_entry* entry = nullptr;  // null for a plain TEST_CASE
  const suite_member* member = nullptr;
  /// For a test in a header: its entries from the other files that include it. Their macros may make it differ.
  std::vector<const core::test_entry*> other_copies{};

  [[nodiscard]] std::string_view name() const { return doctest_case->m_name; }
  [[nodiscard]] core::location where() const {
    return {doctest_case->m_file.c_str(), static_cast<int>(doctest_case->m_line)};
  }
  [[nodiscard]] bool needs_device() const { return is(core::test_kind::device) || is(core::test_kind::host); }
  [[nodiscard]] bool is(core::test_kind kind) const { return entry != nullptr && entry->kind == kind; }
  [[nodiscard]] bool is_marked_skip(const cli::settings& run) const {
    return doctest_case->m_skip && !run.runs_marked_skips();
  }
  [[nodiscard]] bool assembles_own_code(bool launches_nothing) const {
    return is(core::test_kind::own_code) || (is(core::test_kind::device) && launches_nothing);
  }
  [[nodiscard]] bool excuses_failures() const {
    return doctest_case->m_should_fail || doctest_case->m_may_fail || doctest_case->m_expected_failures != 0;
  }

  /// After how many failures --abort-after stops it, if earlier tests have had `so_far`.
  [[nodiscard]] std::size_t most_failures(const cli::settings& run, std::size_t so_far) const {
    return run.abort_after == 0 || excuses_failures() ? PTRDIFF_MAX
                                                      : static_cast<std::size_t>(run.abort_after) - so_far;
  }
};

/// In the same order in every process of one program, so that an index identifies a test.
using catalog = std::vector<test>;

/// It is made on the first call, which also registers ktest's tests as doctest cases.
[[nodiscard]] const catalog& program_catalog(const cli::settings& run);

/// The indices of the tests that the filters and the shard select, in the order to run them.
[[nodiscard]] std::vector<std::size_t> choose_tests(const catalog& all, const cli::settings& run);

/// Equal in two processes if their catalogs are. A suite's folder could change between their starts.
[[nodiscard]] std::size_t digest_of(const catalog& all);

/// Evaluates the arguments of a test's macro, and ignores the decorators among them.
[[nodiscard]] core::description describe(const test& which);

/// The function of every ktest test's doctest case. case_runner_impl.hpp defines it.
void run_current_test();

/// With only its name and its place.
[[nodiscard]] inline report::test_result blank_result(const test& which) {
  const char* const suite = which.doctest_case->m_test_suite;
  return {std::string(which.name()), suite != nullptr ? suite : "", which.where().file, which.where().line};
}

}  // namespace ktest::detail::runner::execution
