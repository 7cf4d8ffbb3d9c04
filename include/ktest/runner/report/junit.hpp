// The report as JUnit XML.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include <ktest/runner/format/escape.hpp>
#include <ktest/runner/report/reporter.hpp>
#include <ktest/runner/report/result_text.hpp>
#include <ktest/support/number.hpp>

namespace ktest::detail::runner::report {

class junit_reporter final : public reporter {
 public:
  junit_reporter(destination to, const cli::settings& run)
      : to_(std::move(to)), suite_(run.program.substr(run.program.rfind('/') + 1)) {
    const std::string only_case = "    <testcase" + attribute("name", "the run") + attribute("classname", suite_) +
                                  ending("failure", attribute("message", unfinished_run), unfinished_run);
    to_.write_placeholder(document({0, 1, 0}, only_case));
  }

  void begin_run(const run_outline& outline) override {
    add_property("device", outline.device);
    add_property("disabled checks", outline.disabled_checks);
    survey_ = outline.survey;
  }

  void end_test(const test_result& result) override {
    seconds_ += result.seconds;
    cases_ += "    <testcase" + attribute("name", result.name) +
              attribute("classname", result.suite.empty() ? suite_ : result.suite) + attribute("file", result.file) +
              attribute("line", std::to_string(result.line)) +
              attribute("time", support::fixed_text(result.seconds, 3));

    const std::string below = result_text(result);
    const std::string text =
        std::string(status_word(result.status)) + " " + format::printable(result.name) + "\n" + below;
    if (result.status == test_status::failed) {
      cases_ += ending("failure", attribute("message", heading_line(result.failures.front().first)), text);
    } else if (result.status == test_status::skipped) {
      cases_ += ending("skipped", attribute("message", result.skip_reason), text);
    } else if (!below.empty()) {
      cases_ += ending("system-out", "", text);
    } else {
      cases_ += "/>\n";
    }
  }

  void end_run(const run_summary& totals) override {
    if (!survey_.empty()) cases_ += "    <system-out>" + format::xml_text(survey_) + "</system-out>\n";
    for (const std::string& line : totals.suppressions) add_property("suppression", line);
    to_.write(document(totals, cases_));
  }

 private:
  static std::string attribute(const std::string& name, std::string_view value) {
    return " " + name + "=\"" + format::xml_attribute(value) + "\"";
  }

  void add_property(const char* name, const std::string& value) {
    if (!value.empty()) properties_ += "<property" + attribute("name", name) + attribute("value", value) + "/>";
  }

  /// The rest of a testcase element that has one child.
  static std::string ending(const std::string& element, const std::string& attributes, const std::string& text) {
    return ">\n      <" + element + attributes + ">" + format::xml_text(text) + "</" + element + ">\n    </testcase>\n";
  }

  [[nodiscard]] std::string document(const run_summary& totals, const std::string& cases) const {
    const std::string counts = attribute("tests", std::to_string(totals.passed + totals.failed + totals.skipped)) +
                               attribute("failures", std::to_string(totals.failed)) + attribute("errors", "0") +
                               attribute("skipped", std::to_string(totals.skipped)) +
                               attribute("time", support::fixed_text(seconds_, 3));
    std::string head = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites" + counts + ">\n  <testsuite" +
                       attribute("name", suite_) + counts + ">\n";
    if (!properties_.empty()) head += "    <properties>" + properties_ + "</properties>\n";
    return head + cases + "  </testsuite>\n</testsuites>\n";
  }

  destination to_;
  std::string suite_;
  std::string properties_;
  std::string survey_;
  std::string cases_;
  double seconds_ = 0;
};

}  // namespace ktest::detail::runner::report
