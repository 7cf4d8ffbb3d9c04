// doctest's implementation, and the definitions for doctest_bridge.hpp, which need its internals.
#pragma once

// The supervisor reports a crash. doctest's own signal handler would run inside the damaged process.
#ifndef DOCTEST_CONFIG_NO_POSIX_SIGNALS
#define DOCTEST_CONFIG_NO_POSIX_SIGNALS
#endif
#include <doctest/doctest.h>

// doctest silently drops a TEST_CASE that has the name, file name and line of another, even if it is from another
// folder or another build of the file. So its registration is renamed, and wrapped below.
#ifndef DOCTEST_LIBRARY_IMPLEMENTATION
#define KTEST_DETAIL_WRAPS_REGISTRATION
#define regTest register_unless_repeated  // NOLINT(readability-identifier-naming)
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>  // NOLINT(readability-duplicate-include)
#undef regTest
#endif

#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <ktest/runner/execution/doctest_bridge.hpp>

namespace ktest::detail::runner::execution {

/// The TEST_CASEs that doctest would have dropped.
[[nodiscard]] inline std::vector<doctest::detail::TestCase>& repeated_cases() {
  static std::vector<doctest::detail::TestCase> all;
  return all;
}

void configure(doctest::Context& context, const char* reporter_name, doctest_options options) {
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

std::vector<const doctest::TestCaseData*> list_cases(const doctest_options& options) {
  doctest::registerReporter<listing_reporter>("ktest-list", 0, true);
  doctest::Context context;
  configure(context, "ktest-list", options);
  const char* const list = "--" DOCTEST_CONFIG_OPTIONS_PREFIX "list-test-cases";
  context.applyCommandLine(1, &list);
  context.run();
  return std::exchange(listing_reporter::listed, {});
}

void run_case(doctest::Context& context, const doctest::detail::TestCase& which) {
  // A context walks every registered case on each run, so only this one is registered meanwhile.
  std::set<doctest::detail::TestCase> others{which};
  doctest::detail::getRegisteredTests().swap(others);
  context.run();
  doctest::detail::getRegisteredTests().swap(others);
}

std::string assertion_text(const doctest::AssertData& assertion) {
  std::ostringstream text;
  doctest::fulltext_log_assert_to_stream(text, assertion);
  return text.str();
}

std::string context_text() {
  std::string text;
  for (int i = 0; i < doctest::IReporter::get_num_active_contexts(); ++i) {
    std::ostringstream one;
    try {
      doctest::IReporter::get_active_contexts()[i]->stringify(&one);
      text += "\nwith " + one.str();
    } catch (...) {  // NOLINT(bugprone-empty-catch): one that reads a faulted device cannot be shown
    }
  }
  return text;
}

void end_case_at_this_check() { doctest::detail::g_cs->abort_after = 1; }

void end_case_after_next_run() { doctest::detail::g_cs->abort_after = doctest::detail::g_cs->numAssertsFailed = 1; }

}  // namespace ktest::detail::runner::execution

#ifdef KTEST_DETAIL_WRAPS_REGISTRATION
int doctest::detail::regTest(const TestCase& tc) noexcept(noexcept(register_unless_repeated(tc))) {
  if (getRegisteredTests().count(tc) != 0) ktest::detail::runner::execution::repeated_cases().push_back(tc);
  return register_unless_repeated(tc);
}
#endif
