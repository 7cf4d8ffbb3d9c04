// doctest's own assertions, messages, subcases and caught exceptions, passed on to the running test.
#pragma once

#include <algorithm>
#include <exception>
#include <string>
#include <utility>

#include <ktest/runner/execution/assertions.hpp>
#include <ktest/runner/execution/doctest_bridge.hpp>
#include <ktest/runner/execution/running_test.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::runner::execution {

struct forwarding_reporter : quiet_reporter {
  explicit forwarding_reporter(const doctest::ContextOptions&) {}

  void log_assert(const doctest::AssertData& assertion) override {
    const bool can_fail = (assertion.m_at & doctest::assertType::is_warn) == 0;
    running_test* const test = current_test::find();
    if (can_fail && may_depend_on_left_out(test, assertion.m_expr))
      return test->skip_check(failure_at({assertion.m_file, assertion.m_line}, assertion.m_expr));
    if (can_fail) pass_check(test, assertion.m_expr);
    if (!assertion.m_failed) return;
    const std::string text = assertion_text(assertion);
    const std::size_t heading_end = std::min({text.find('\n'), text.find(" THREW "), text.size()});
    forward(failure_at({assertion.m_file, assertion.m_line}, text.substr(0, heading_end),
                       std::string(support::trim(text.substr(heading_end)))),
            can_fail);
  }

  void log_message(const doctest::MessageData& message) override {
    const bool fails = (message.m_severity & doctest::assertType::is_warn) == 0;
    forward(failure_at({message.m_file, message.m_line}, fails ? "FAIL" : "MESSAGE", message.m_string.c_str()), fails);
  }

  void test_case_exception(const doctest::TestCaseException& exception) override {
    running_test& test = *current_test::find();
    // A subcase announces an exception that passes through it; it is reported once it has been caught.
    if (std::uncaught_exceptions() > 0) return;
    // Libraries such as Thrust throw the error that comes with a finding.
    if (test.has_fresh_finding) return;
    std::string detail = exception.error_string.c_str();
    if (support::contains(detail, "bad_alloc")) test.lacked_memory = true;
    for (int i = get_num_stringified_contexts() - 1; i >= 0; --i) {
      detail.append("\nwith ").append(get_stringified_contexts()[i].c_str());
    }
    const core::failure failure = failed_check(failure_at(test.where(), "the test threw an exception", detail));
    if (test.has_read_left_out()) return test.skip_check(failure_at(test.where(), "an exception"));
    if (test.accept(failure)) test.record.fail_by_exception(failure);
  }

  void test_case_reenter(const doctest::TestCaseData&) override {
    current_test::find()->random.restart();
    current_test::find()->launches.restart();
    // doctest 2.4 would otherwise retry forever a body that now stops before it reaches the next subcase.
    if (!std::exchange(has_entered_subcase_, false)) end_case_after_next_run();
  }

  void subcase_start(const doctest::SubcaseSignature& subcase) override {
    running_test& test = *current_test::find();
    has_entered_subcase_ = true;
    test.iterations.note_subcase();
    test.selected.enter_subcase(subcase.m_name.c_str());
    test.record.enter({report::iteration::kind::subcase, "", subcase.m_name.c_str()});
  }

  void subcase_end() override {
    running_test& test = *current_test::find();
    test.selected.leave_subcase(test.record.leave());
  }

 private:
  static void forward(const core::failure& bare, bool fails) {
    const core::failure failure = with_context(bare);
    running_test* const test = current_test::find();
    if (fails && test != nullptr && test->has_read_left_out()) return test->skip_check(failure);
    if (fails && report_failed_check(test, failed_check(failure))) end_case_at_this_check();
    if (fails || test == nullptr) return;
    test->record.note(placed_heading(failure) + "\n" + support::indent(failure.detail, "  "));
  }

  bool has_entered_subcase_ = false;  // in the current run of the body
};

}  // namespace ktest::detail::runner::execution
