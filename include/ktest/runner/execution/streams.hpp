// A running test's text streams, and KTEST_CHECK_TEXT.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <ktest/codegen/codegen.hpp>
#include <ktest/runner/execution/assertions.hpp>

namespace ktest::detail::runner::execution {

[[nodiscard]] inline core::stream_handle make_stream(running_test& test, std::size_t size,
                                                     std::size_t work_item_buffer_size, core::location where) {
  const std::string heading = "cannot make a text stream of " + support::counted(size, "character") + ", " +
                              std::to_string(work_item_buffer_size) + " for each thread";
  if (size == 0 || work_item_buffer_size == 0)
    test.fail_and_stop(failure_at(where, heading, "it has no capacity: both sizes must be above 0"));
  if (size > PTRDIFF_MAX || work_item_buffer_size > INT32_MAX)
    test.fail_and_stop(failure_at(where, heading, "that is too large; was a size negative?"));

  const std::lock_guard device_lock(test.device_mutex);
  const core::backend& backend = require_session(test).backend();
  synchronize(test, where);  // a reset of the device must be noticed first
  stream_set& streams = program_streams();
  std::unique_lock lock(streams.mutex);
  open_stream& made = streams.all.emplace_back(backend, "the text stream made at " + format::place_text(where), size,
                                               work_item_buffer_size);
  const core::status status = made.open();
  if (status.ok()) return made.handle;
  streams.remove(made);
  lock.unlock();
  test.fail_and_stop(failure_at(where, heading, error_text(status)));
}

/// `test` is null for a stream that outlives its test.
inline void release_stream(running_test* test, const core::stream_handle& handle) {
  stream_set& streams = program_streams();
  std::unique_lock lock(streams.mutex);
  open_stream& stream = open_stream::of(handle);
  if (--stream.references != 0) return;
  lock.unlock();
  if (test != nullptr) collect(*test, test->where());
  lock.lock();
  if (test != nullptr) test->streams.report_released(stream, std::uncaught_exceptions() > 0);
  streams.remove(stream);
}

inline void check_text(running_test& test, const char* site, std::string_view text, std::size_t dropped,
                       const std::vector<core::expectation>& written) {
  if (skips_check(&test, site)) return;
  const codegen::text_verdict verdict =
      codegen::check_text(text, dropped != 0, written, static_cast<unsigned>(test.device.limits().architecture));
  if (verdict.problem.empty()) return pass_check(&test, "");
  core::failure failure = failure_at_site(site, verdict.problem);
  failure.of_check = !verdict.is_misuse;
  fail_check(&test, failure);
}

}  // namespace ktest::detail::runner::execution
