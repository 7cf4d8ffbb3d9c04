// A running test's buffers and tensors.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <mutex>
#include <string>
#include <vector>

#include <ktest/core/location.hpp>
#include <ktest/data/guarded_heap.hpp>
#include <ktest/runner/execution/running_test.hpp>
#include <ktest/runner/execution/synchronization.hpp>

namespace ktest::detail::runner::execution {

[[nodiscard]] inline std::vector<std::size_t> sizes_of(core::array_shape shape) {
  return {shape.sizes, shape.sizes + shape.rank};
}

[[nodiscard]] inline void* allocate_buffer(running_test& test, const data::buffer_layout& layout) {
  const std::lock_guard lock(test.device_mutex);
  test.poison.note_buffer();
  launch::device_session& session = require_session(test);
  // A reset must be noticed first, or the new buffer would be forgotten with the old ones.
  if (session.log().was_reset()) synchronize(test, layout.made_at);
  void* elements = nullptr;
  constexpr core::status overflow{core::error_kind::other, "too large",
                                  "its size in bytes overflows; was the count negative?"};
  const bool fits = layout.count <= PTRDIFF_MAX / layout.element_bytes;
  require_ok(test, fits ? session.heap().allocate(layout, elements) : overflow, layout.made_at,
             (layout.is_tensor ? "cannot make a tensor of " : "cannot make a buffer of ") +
                 std::to_string(layout.count) + " elements of " + support::counted(layout.element_bytes, "byte") +
                 " on a device with " + std::to_string(test.device.limits().memory_bytes) + " bytes");
  return elements;
}

/// `layout` lacks only what follows from the other arguments.
[[nodiscard]] inline void* allocate_tensor(running_test& test, data::buffer_layout layout, core::array_shape shape,
                                           long long padding, long long offset) {
  // Guards are kept on the host too.
  constexpr long long most_gap = 1 << 24;
  const auto require = [&](bool holds, const std::string& rule) {
    if (!holds) test.fail_and_stop(with_context(failure_at(layout.made_at, "cannot make a tensor", rule)));
  };
  for (const long long gap : {padding, offset}) {
    require(gap >= 0 && gap <= most_gap, "ktest::padded and ktest::offset take 0 to " + std::to_string(most_gap) +
                                             " elements, not " + std::to_string(gap));
  }
  layout.is_tensor = true;
  layout.shape = sizes_of(shape);
  layout.padding = static_cast<std::size_t>(padding);
  layout.offset = static_cast<std::size_t>(offset);
  layout.count = 1;
  std::size_t room = PTRDIFF_MAX / layout.element_bytes;
  for (std::size_t axis = 0; axis < shape.rank; ++axis) {
    const std::size_t size = shape.sizes[axis];
    require(size <= PTRDIFF_MAX,
            "axis " + std::to_string(axis) + " has the size " + std::to_string(static_cast<long long>(size)));
    room /= std::max<std::size_t>(size + (axis + 1 == shape.rank ? layout.padding : 0), 1);
    layout.count *= size;
  }
  require(room > 0, "the shape " + data::list_text(layout.shape) + " is too large for any device");
  return allocate_buffer(test, layout);
}

[[nodiscard]] inline std::size_t find_axis(running_test& test, core::array_shape shape, int axis,
                                           core::location where) {
  const auto index = static_cast<std::size_t>(axis < 0 ? axis + static_cast<int>(shape.rank) : axis);
  if (index < shape.rank) return index;
  test.fail_and_stop(failure_at(
      where, "a tensor of shape " + data::list_text(sizes_of(shape)) + " has no axis " + std::to_string(axis)));
}

inline void require_element_count(running_test& test, core::array_shape shape, std::size_t count,
                                  core::location where) {
  std::size_t needed = 1;
  for (const std::size_t size : sizes_of(shape)) needed *= size;
  if (count == needed) return;
  test.fail_and_stop(with_context(failure_at(where, "cannot make a tensor",
                                             "the shape " + data::list_text(sizes_of(shape)) + " has " +
                                                 support::counted(needed, "element") + ", and it was given " +
                                                 support::counted(count, "value"))));
}

/// The caller holds the device's mutex.
[[nodiscard]] inline data::guarded_block& require_block(running_test& test, const void* elements,
                                                        core::location where) {
  if (data::guarded_block* const found = require_session(test).heap().find(elements)) return *found;
  test.fail_and_stop(failure_at(where, elements != nullptr ? "the buffer's memory was freed by a reset of the device"
                                                           : "the buffer has been moved from"));
}

inline void fill_buffer(running_test& test, void* elements, const void* from, std::size_t bytes) {
  const std::lock_guard lock(test.device_mutex);
  const data::guarded_block& block = require_block(test, elements, test.where());
  require_ok(test, block.fill(from, bytes), test.where(), "cannot fill a buffer");
  test.poison.note_data(from, bytes, block.layout.element_bytes);
  prepare_log(test);
}

inline void name_buffer(running_test& test, const void* elements, const std::string& name) {
  const std::lock_guard lock(test.device_mutex);
  require_block(test, elements, test.where()).rename(format::printable(name));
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
    collect(*test, test->where(), {nullptr, data::guard_scope::latest_in_full});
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

/// Whether there is nothing to read, or an exception is ending the test after a fault.
[[nodiscard]] inline bool skips_read(const running_test& test, std::size_t bytes) {
  return bytes == 0 || (test.record.is_closed() && std::uncaught_exceptions() > 0);
}

[[nodiscard]] inline data::write_record find_writes(running_test& test, const void* elements, std::size_t bytes) {
  if (skips_read(test, bytes)) return {};
  const std::lock_guard lock(test.device_mutex);
  return require_block(test, elements, test.where()).find_unwritten(bytes);
}

/// `first` and `bytes` do not count padding.
inline void read_elements(running_test& test, void* to, const void* elements, std::size_t first, std::size_t bytes,
                          core::location where) {
  if (skips_read(test, bytes)) return;
  const std::lock_guard lock(test.device_mutex);
  require_ok(test, require_block(test, elements, where).read(to, first, bytes), where, "cannot read a buffer");
}

inline void read_buffer(running_test& test, void* to, const void* elements, std::size_t bytes, core::location where,
                        core::read_by reader) {
  if (skips_read(test, bytes)) return;
  const std::lock_guard lock(test.device_mutex);
  const data::guarded_block& block = require_block(test, elements, where);
  const data::write_record writes = block.find_unwritten(bytes);
  if (writes.is_partial && reader == core::read_by::test) test.refuse_left_out(failure_at(where, "to_host()"));
  read_elements(test, to, elements, 0, bytes, where);
  test.poison.note_download(writes, to, bytes, block.layout.element_bytes);
}

/// For a range check.
inline void read_device(running_test& test, void* to, const void* from, std::size_t bytes, core::location where) {
  const std::lock_guard lock(test.device_mutex);
  const core::backend& backend = require_session(test).backend();
  synchronize(test, where);
  if (bytes == 0) return;
  if (test.simulator != nullptr) test.simulator->exempt_copy(to);
  require_ok(test, backend.copy(to, from, bytes), where, "cannot read a range from the device");
  data::write_record writes;
  writes.is_known = test.simulator != nullptr && writes.add_from(*test.simulator, from, bytes, 0);
  writes.is_partial = !writes.unwritten.empty() && test.simulator->has_left_out(from);
  test.poison.note_download(writes, to, bytes, 1);
}

}  // namespace ktest::detail::runner::execution
