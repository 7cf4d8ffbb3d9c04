// The reporters that a run's settings ask for.
#pragma once

#include <memory>
#include <utility>

#include <ktest/runner/cli/settings.hpp>
#include <ktest/runner/report/console.hpp>
#include <ktest/runner/report/junit.hpp>
#include <ktest/runner/report/tap.hpp>

namespace ktest::detail::runner::report {

/// With --out there are two: one for the file, and the console's.
class reporters {
 public:
  /// Opens --out's file at once, and leaves an unfinished report in it.
  explicit reporters(const cli::settings& run) {
    destination to = run.out.empty() ? destination::standard_output() : destination::file(run.out);
    switch (run.format) {
      case cli::report_format::console: all_[0].reset(new console_reporter(std::move(to), run)); break;
      case cli::report_format::tap: all_[0].reset(new tap_reporter(std::move(to), run)); break;
      case cli::report_format::junit: all_[0].reset(new junit_reporter(std::move(to), run)); break;
    }
    if (!run.out.empty()) all_[count_++].reset(new console_reporter(destination::standard_output(), run));
  }

  [[nodiscard]] const std::unique_ptr<reporter>* begin() const { return all_; }
  [[nodiscard]] const std::unique_ptr<reporter>* end() const { return all_ + count_; }

 private:
  std::unique_ptr<reporter> all_[2];
  int count_ = 1;
};

}  // namespace ktest::detail::runner::report
