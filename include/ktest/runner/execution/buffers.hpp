// A running test's buffers.
#pragma once

#include <cstddef>
#include <exception>
#include <mutex>
#include <string>

#include <ktest/core/location.hpp>
#include <ktest/data/guarded_heap.hpp>
#include <ktest/runner/execution/running_test.hpp>
#include <ktest/runner/execution/synchronization.hpp>

namespace ktest::detail::runner::execution {

[[nodiscard]] inline void* allocate_buffer(running_test& test, const data::buffer_layout& layout) {
  const std::lock_guard lock(test.device_mutex);
  test.poison.note_buffer();
  launch::device_session& session = require_session(test);
  // A reset must be noticed first, or the new buffer would be forgotten with the old ones.
  if (session.log().was_reset()) synchronize(test, layout.made_at);
  void* elements = nullptr;
  require_ok(test, session.heap().allocate(layout, elements), layout.made_at,
             "cannot make a buffer of " + std::to_string(layout.count) + " elements of " +
                 support::counted(layout.element_bytes, "byte") + " on a device with " +
                 std::to_string(test.device.limits().memory_bytes) + " bytes");
  return elements;
}

inline void fill_buffer(running_test& test, void* elements, const void* from, std::size_t bytes) {
  const std::lock_guard lock(test.device_mutex);
  data::guarded_heap& heap = require_session(test).heap();
  require_ok(test, heap.fill(elements, from, bytes), test.where(), "cannot fill a buffer");
  test.poison.note_data(from, bytes, heap.find(elements)->element_bytes);
  prepare_log(test);
}

inline void watch_buffer(running_test& test, const void* elements) {
  const std::lock_guard lock(test.device_mutex);
  if (launch::device_session* const session = test.device.session()) session->heap().watch(elements);
}

/// `test` is null for a buffer that outlives its test.
inline void release_buffer(running_test* test, const void* elements) {
  std::unique_lock<std::recursive_mutex> lock;
  if (test != nullptr) {
    lock = std::unique_lock(test->device_mutex);
    // This is the last chance to check its guards.
    watch_buffer(*test, elements);
    collect(*test, test->where());
  }
  launch::device_session* const session = this_process != nullptr ? this_process->device.session() : nullptr;
  if (session != nullptr) session->heap().release(elements);
}

inline void prepare_read(running_test& test, const void* elements, std::size_t count, std::size_t available,
                         core::location where) {
  watch_buffer(test, elements);
  synchronize(test, where);
  if (count <= available) return;
  test.fail_and_stop(failure_at(where, "to_host() was asked for more elements than the buffer has",
                                std::to_string(count) + " of " + std::to_string(available)));
}

inline void read_buffer(running_test& test, void* to, const void* elements, std::size_t bytes, core::location where) {
  if (bytes == 0 || (test.record.is_closed() && std::uncaught_exceptions() > 0)) return;
  const std::lock_guard lock(test.device_mutex);
  launch::device_session& session = require_session(test);
  const data::buffer_layout* const layout = session.heap().find(elements);
  if (layout == nullptr)
    test.fail_and_stop(failure_at(where, "the buffer's memory was freed by a reset of the device"));
  require_ok(test, session.backend().copy(to, elements, bytes), where, "cannot read a buffer");
  test.poison.note_download(find_simulator(), to, elements, bytes, layout->element_bytes);
}

inline void read_device(running_test& test, void* to, const void* from, std::size_t bytes, core::location where) {
  const std::lock_guard lock(test.device_mutex);
  const core::backend& backend = require_session(test).backend();
  synchronize(test, where);
  if (bytes == 0) return;
  require_ok(test, backend.copy(to, from, bytes), where, "cannot read a range from the device");
  test.poison.note_download(find_simulator(), to, from, bytes, 1);
}

}  // namespace ktest::detail::runner::execution
