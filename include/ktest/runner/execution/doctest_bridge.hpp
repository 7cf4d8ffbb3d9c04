// What the runner has doctest do: filter the cases, and run one of them. doctest_impl.hpp defines it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include <ktest/core/doctest.hpp>

namespace ktest::detail::runner::execution {

/// By their long names.
using doctest_options = std::map<std::string, std::string>;

/// A reporter that ignores every event that a derived class does not override.
struct quiet_reporter : doctest::IReporter {
  void report_query(const doctest::QueryData&) override {}
  void test_run_start() override {}
  void test_run_end(const doctest::TestRunStats&) override {}
  void test_case_start(const doctest::TestCaseData&) override {}
  void test_case_reenter(const doctest::TestCaseData&) override {}
  void test_case_end(const doctest::CurrentTestCaseStats&) override {}
  void test_case_exception(const doctest::TestCaseException&) override {}
  void subcase_start(const doctest::SubcaseSignature&) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData&) override {}
  void log_message(const doctest::MessageData&) override {}
  void test_case_skipped(const doctest::TestCaseData&) override {}
};

/// Gives a context these options and a registered reporter. The supervisor, not doctest, skips tests marked as skipped.
void configure(doctest::Context& context, const char* reporter_name, doctest_options options);

/// The cases that pass doctest's filters, in its order.
[[nodiscard]] std::vector<const doctest::TestCaseData*> list_cases(const doctest_options& options);

void run_case(doctest::Context& context, const doctest::detail::TestCase& which);

/// "CHECK( a == b ) is NOT correct!", with the values on further lines.
[[nodiscard]] std::string assertion_text(const doctest::AssertData& assertion);

/// A line for each INFO and CAPTURE that is in scope on this thread, each after a newline.
[[nodiscard]] std::string context_text();

/// Makes the failing CHECK that is being reported end its case, as a REQUIRE does.
void end_case_at_this_check();

/// Makes the next run of the case's body its last, whichever subcases are left.
void end_case_after_next_run();

/// Ends the running case: doctest catches this exception and reports nothing.
[[noreturn]] inline void end_case() { throw doctest::detail::TestFailureException(); }

}  // namespace ktest::detail::runner::execution
