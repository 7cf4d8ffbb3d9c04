// doctest's implementation, and the two things that the runner has it do: filter the cases, and run one of them.
#pragma once

// A crash is the supervisor's to report. doctest's own handler would run inside the damaged process.
#ifndef DOCTEST_CONFIG_NO_POSIX_SIGNALS
#define DOCTEST_CONFIG_NO_POSIX_SIGNALS
#endif
#ifndef DOCTEST_CONFIG_IMPLEMENT
#define DOCTEST_CONFIG_IMPLEMENT
#endif
#include <doctest/doctest.h>

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace ktest::detail::runner {

/// By their long names.
using doctest_options = std::map<std::string, std::string>;

/// A reporter that ignores what its heir does not override.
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

/// Gives a context these options and this reporter. A test marked doctest::skip is left for the supervisor to judge.
template <class Reporter>
void configure(doctest::Context& context, const char* reporter_name, doctest_options options) {
  doctest::registerReporter<Reporter>(reporter_name, 0, true);
  options["reporters"] = reporter_name;
  options["no-skip"] = options["no-colors"] = "1";
  std::vector<std::string> arguments;
  std::vector<const char*> pointers;
  arguments.reserve(options.size());
  for (const auto& [name, value] : options) {
    pointers.push_back(
        arguments.emplace_back("--" DOCTEST_CONFIG_OPTIONS_PREFIX).append(name).append("=").append(value).c_str());
  }
  context.applyCommandLine(static_cast<int>(pointers.size()), pointers.data());
}

struct listing_reporter : quiet_reporter {
  static inline std::vector<const doctest::TestCaseData*> listed;

  explicit listing_reporter(const doctest::ContextOptions&) {}
  void report_query(const doctest::QueryData& query) override {
    listed.assign(query.data, query.data + query.num_data);
  }
};

/// The cases that pass doctest's filters, in its order.
[[nodiscard]] inline std::vector<const doctest::TestCaseData*> list_cases(const doctest_options& options) {
  doctest::Context context;
  configure<listing_reporter>(context, "ktest-list", options);
  const char* const list = "--" DOCTEST_CONFIG_OPTIONS_PREFIX "list-test-cases";
  context.applyCommandLine(1, &list);
  context.run();
  return std::exchange(listing_reporter::listed, {});
}

/// A context walks every registered case on each run, so for this one run there is only one.
inline void run_case(doctest::Context& context, const doctest::detail::TestCase& which) {
  std::set<doctest::detail::TestCase> others{which};
  doctest::detail::getRegisteredTests().swap(others);
  context.run();
  doctest::detail::getRegisteredTests().swap(others);
}

/// Ends the running case without a word: doctest catches this and reports nothing.
[[noreturn]] inline void end_case() { throw doctest::detail::TestFailureException(); }

}  // namespace ktest::detail::runner
