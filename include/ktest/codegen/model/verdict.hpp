// The outcome of a test of generated code, and the two exceptions that end one early.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <ktest/core/failure.hpp>

namespace ktest::detail::codegen {
inline namespace model {

/// The test failed if there are failures. Otherwise it is skipped if there is a reason, or passed if it was `checked`.
struct verdict {
  std::vector<core::failure> failures{};
  std::string skip_reason{};
  bool checked = false;
  bool assembled = false;
  std::vector<core::listing> listings{};   // for --show
  std::vector<core::listing> blessings{};  // for --bless: each snapshot's path and its new text
  std::vector<std::string> notes{};
};

/// The outcome of KTEST_CHECK_TEXT.
struct text_verdict {
  std::string problem{};   // empty if the text meets the expectations
  bool is_misuse = false;  // the expectations are at fault, not the text
};

/// Fails the test. what() is the heading of the failure.
struct failed : std::runtime_error {
  failed(const std::string& heading, std::string cause_and_remedy, int own_line = 0)
      : std::runtime_error(heading), detail(std::move(cause_and_remedy)), line(own_line) {}

  std::string detail;
  int line;  // 0 means the line of the test
};

/// Skips the test. what() is the reason.
struct skipped : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace model
}  // namespace ktest::detail::codegen
