// What a reporter is told, and where it writes.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ktest/runner/cli/settings.hpp>
#include <ktest/runner/report/result.hpp>
#include <ktest/support/descriptor.hpp>

namespace ktest::detail::runner::report {

/// Unbuffered, so that a report is complete up to the moment when anything goes wrong.
class destination {
 public:
  /// A descriptor of its own, which no test can close or redirect.
  static destination standard_output() { return {::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3), "standard output"}; }

  static destination file(const std::string& path) {
    destination result(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), "--out=" + path);
    result.can_start_over_ = ::ftruncate(result.number(), 0) == 0;  // no pipe or terminal can
    return result;
  }

  /// A file holds this until the first write, in case the run is killed: some readers treat an empty report as a pass.
  void write_placeholder(std::string_view text) {
    if (!can_start_over_) return;
    write(text);
    holds_placeholder_ = true;
  }

  void write(std::string_view text) {
    const bool starts_over = std::exchange(holds_placeholder_, false);
    if (starts_over && (::ftruncate(number(), 0) != 0 || ::lseek(number(), 0, SEEK_SET) != 0)) fail();
    if (!support::write_all(file_.number(), text)) fail();
  }

  [[nodiscard]] int number() const { return file_.number(); }

 private:
  destination(int number, std::string name) : file_(number), name_(std::move(name)) {
    if (!file_.is_open()) fail();
  }

  [[noreturn]] void fail() const {
    throw cli::usage_error("cannot write the report to " + name_ + ": " + std::strerror(errno));
  }

  support::descriptor file_;
  std::string name_;
  bool can_start_over_ = false;
  bool holds_placeholder_ = false;
};

inline constexpr const char* unfinished_run = "the run did not finish";

struct run_outline {
  std::size_t tests = 0;
  std::string device;           // where the tests run, or why they do not; empty if none needs a device
  std::string disabled_checks;  // the simulator's, such as "race, uninit"
  std::string survey;           // the table of --show=resources, indented and safe to print

  [[nodiscard]] std::vector<std::string> lines() const {
    std::vector<std::string> all;
    if (!device.empty()) all.push_back(device);
    if (!disabled_checks.empty()) all.push_back("these checks are off: " + disabled_checks);
    return all;
  }
};

class reporter {
 public:
  reporter() = default;
  reporter(const reporter&) = delete;
  reporter& operator=(const reporter&) = delete;
  virtual ~reporter() = default;

  virtual void begin_run(const run_outline& outline) = 0;
  virtual void begin_test(const std::string& /*name*/) {}
  virtual void end_test(const test_result& result) = 0;
  virtual void end_run(const run_summary& totals) = 0;
};

}  // namespace ktest::detail::runner::report
