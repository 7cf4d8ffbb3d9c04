// The report for people: plain text, with colour and a line of progress on a terminal.
#pragma once

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <string_view>
#include <utility>

#include <ktest/runner/format/escape.hpp>
#include <ktest/runner/report/reporter.hpp>
#include <ktest/runner/report/result_text.hpp>

namespace ktest::detail::runner::report {

class console_reporter final : public reporter {
 public:
  console_reporter(destination to, const cli::settings& run) : to_(std::move(to)), shows_duration_(run.duration) {
    const char* const terminal = std::getenv("TERM");
    const char* const no_color = std::getenv("NO_COLOR");
    const bool interactive = ::isatty(to_.number()) != 0 && (terminal == nullptr || terminal != std::string("dumb"));
    colour_ = interactive && (no_color == nullptr || *no_color == '\0');
    // A progress line would be mixed up with what tests print to the same terminal.
    progress_ = interactive && !run.no_isolation && !run.no_capture;
  }

  void begin_run(const run_outline& outline) override {
    tests_ = outline.tests;
    if (!outline.lines().empty()) to_.write(run_lines(outline.lines()) + "\n");
    if (!outline.survey.empty()) to_.write(outline.survey + "\n");
  }

  void begin_test(const std::string& name) override {
    if (!progress_) return;
    std::string line = "[" + std::to_string(++begun_) + "/" + std::to_string(tests_) + "] " + format::printable(name);
    // A line that wraps cannot be erased. No character is wider than its bytes.
    winsize window{};
    const bool known = ::ioctl(to_.number(), TIOCGWINSZ, &window) == 0 && window.ws_col > 3;
    std::size_t width = std::min<std::size_t>(line.size(), known ? window.ws_col - 3U : 77U);
    while (width < line.size() && (static_cast<unsigned char>(line[width]) & 0xC0) == 0x80) --width;
    line.resize(width);
    to_.write(line);
    erase_ = "\r" + std::string(width + 2, ' ') + "\r";  // with room for the terminal's own "^C"
  }

  void end_test(const test_result& result) override {
    const bool failed = result.status == test_status::failed;
    const std::string heading = paint(status_word(result.status), result.status) + " " + format::printable(result.name);
    to_.write(erase_ + heading + "\n" + result_text(result, colour_) + (shows_duration_ ? duration_line(result) : "") +
              (failed ? "\n" : ""));
    ends_in_blank_line_ = failed;
  }

  void end_run(const run_summary& totals) override {
    const test_status overall = totals.failed > 0   ? test_status::failed
                                : totals.passed > 0 ? test_status::passed
                                                    : test_status::skipped;
    to_.write((ends_in_blank_line_ ? "" : "\n") + run_lines(totals.suppressions) + paint(totals_line(totals), overall) +
              "\n");
  }

 private:
  [[nodiscard]] std::string paint(std::string_view text, test_status status) const {
    if (!colour_) return std::string(text);
    const char* const code = status == test_status::passed   ? "\033[32m"
                             : status == test_status::failed ? "\033[1;31m"
                                                             : "\033[33m";
    return code + std::string(text) + "\033[0m";
  }

  destination to_;
  bool shows_duration_;
  bool colour_ = false;
  bool progress_ = false;
  std::size_t tests_ = 0;
  std::size_t begun_ = 0;
  std::string erase_;
  bool ends_in_blank_line_ = false;
};

}  // namespace ktest::detail::runner::report
