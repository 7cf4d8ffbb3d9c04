// What a test's result says of its text streams: their text if it fails, and what they dropped.
#pragma once

#include <atomic>
#include <cstddef>
#include <mutex>
#include <string>
#include <utility>

#include <ktest/runner/execution/recorder.hpp>
#include <ktest/runner/execution/stream_set.hpp>
#include <ktest/support/text.hpp>

namespace ktest::detail::runner::execution {

class stream_report {
 public:
  explicit stream_report(recorder& record) : record_(record) {}

  /// From here on their text is shown. Any thread may call it.
  void note_failure() { has_failed_ = has_fresh_failure_ = true; }

  /// When a stream is destroyed. An exception in flight has not failed the test yet.
  void report_released(const open_stream& stream, bool is_unwinding) {
    report_stream(stream, has_failed_ || is_unwinding);
  }

  /// Shows its text with the first failure that has some, and clears it.
  void report_test_stream() {
    const std::lock_guard lock(program_streams().mutex);
    open_stream* const stream = program_streams().of_test;
    if (stream == nullptr) return;
    if (has_fresh_failure_.exchange(false) && !stream->content.text.empty() && !std::exchange(has_shown_, true)) {
      report_stream(*stream, true);
    }
    stream->content.clear();
  }

  /// When the test cannot continue.
  void report_all() {
    const std::lock_guard lock(program_streams().mutex);
    for (open_stream& each : program_streams().all) {
      each.read_without_runtime();
      if (&each != program_streams().of_test) report_stream(each, has_failed_);
    }
    report_test_stream();
  }

 private:
  void report_stream(const open_stream& stream, bool with_text) {
    const format::stream_text& content = stream.content;
    if (with_text && !content.text.empty()) {
      constexpr std::size_t most = 2000;  // from either end
      std::string text = content.text;
      if (text.size() > 2 * most)
        text.replace(most, text.size() - 2 * most,
                     "\n... " + support::counted(text.size() - 2 * most, "more character") + " ...\n");
      record_.send(report::listed(core::listing{stream.name, text}));
    }
    if (content.dropped_operands + content.dropped_flushes == 0) return;
    record_.note(stream.name + " dropped what did not fit: " + support::counted(content.dropped_operands, "operand") +
                 " and " + std::to_string(content.dropped_flushes) +
                 (content.dropped_flushes == 1 ? " flush" : " flushes"));
  }

  recorder& record_;
  std::atomic<bool> has_failed_{false};
  std::atomic<bool> has_fresh_failure_{false};  // since the test's own stream was cleared
  bool has_shown_ = false;                      // the test's own stream
};

}  // namespace ktest::detail::runner::execution
