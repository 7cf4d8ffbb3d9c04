// The operations that order streams: synchronization, events and stream capture.
#pragma once

#include <cstdint>
#include <memory>

#include <ktest/sim/device/call.hpp>

namespace ktest::detail::sim::device {

/// It is illegal during a capture, and invalidates all of them.
inline void synchronize_device(call& now) {
  for (const auto [number, each] : now.device().captures) each.is_invalidated = true;
  require(now.device().captures.size() == 0, error::capture_unsupported);
  now.wait_for_device();
}

/// For the host to wait on.
[[nodiscard]] inline task_list unfinished_work(call& now, const void* stream_key) {
  const std::shared_ptr<stream> queue = now.use_stream(stream_key);
  queue->forbid_capture();
  return now.device().defaults.unfinished_work(*queue);
}

/// In a capture an ordinary record and wait become edges, and external ones become nodes.
inline void record_event(call& now, const void* event_key, const void* stream_key, bool is_external) {
  const std::shared_ptr<event> target = now.device().events.at(event_key);
  const std::shared_ptr<stream> queue = now.use_stream(stream_key);
  const std::shared_ptr<capture> current = queue->active_capture();
  if (is_external) {
    require(current != nullptr, error::illegal_state);
    now.submit(*queue, {work_kind::record_event, target});
  } else if (current) {
    target->record(current, current->dependencies[queue->number]);
  } else {
    now.submit(*queue, work());
    target->record(queue->last);
  }
}

inline void wait_for_event(call& now, const void* stream_key, const void* event_key, bool is_external) {
  const std::shared_ptr<event> awaited = now.device().events.at(event_key);
  const std::shared_ptr<stream> queue = now.use_stream(stream_key);
  const std::shared_ptr<capture> current = queue->active_capture();
  if (is_external) {
    require(current != nullptr, error::illegal_state);
    return now.submit(*queue, {work_kind::wait_for_event, awaited});
  }
  if (!awaited->is_captured) {
    if (!current) return now.submit(*queue, work(), awaited->recorded);
    if (awaited->recorded) current->invalidate(error::capture_isolation);
    return;
  }
  const std::shared_ptr<capture> other = awaited->captured_in.lock();
  require(other != nullptr, error::captured_event);
  if (now.is_legacy(*queue)) other->invalidate(error::capture_implicit);
  if (current && current != other) current->invalidate(error::capture_merge);
  queue->join(other, awaited->nodes);
}

/// Returns false if either event is not done yet.
[[nodiscard]] inline bool time_between(call& now, const void* start, const void* end, float& milliseconds) {
  const auto timed_record = [&](const void* key) {
    const std::shared_ptr<event> found = now.device().events.at(key);
    task_pointer record = found->last_record();
    require(record && found->has_timing, error::invalid_handle);
    return record;
  };
  const task_pointer first = timed_record(start);
  const task_pointer second = timed_record(end);
  if (!now.poll({first, second})) return false;
  const auto nanoseconds = static_cast<std::int64_t>(second->done_at - first->done_at);
  milliseconds = static_cast<float>(static_cast<double>(nanoseconds) / 1e6);
  return true;
}

/// Captures into a new graph where `into` is null.
inline void begin_capture(call& now, const void* stream_key, capture_mode mode, const std::shared_ptr<graph>& into,
                          const node_list& after) {
  require(mode <= capture_mode::relaxed);
  const std::shared_ptr<stream> queue = now.find_stream(stream_key);
  require(!now.is_legacy(*queue), error::capture_unsupported);
  require(queue->capturing.expired(), error::illegal_state);
  const auto begun = std::make_shared<capture>(
      capture{into ? into : std::make_shared<graph>(), mode, this_thread().number, queue->number});
  begun->owns_graph = !into;
  if (begun->owns_graph) now.device().add_graph(begun->built);
  now.device().captures.put(begun->number, begun);
  queue->join(begun, after);
}

/// The capture ends even if it was invalidated or is not joined. Unless `keeps_graph`, a new graph is destroyed.
inline handle end_capture(call& now, const void* stream_key, bool keeps_graph) {
  const std::shared_ptr<stream> queue = now.find_stream(stream_key);
  const std::shared_ptr<capture> ended = queue->capturing.lock();
  require(ended != nullptr, error::illegal_state);
  if (ended->origin != queue->number) ended->invalidate(error::capture_unmatched);
  require(ended->mode == capture_mode::relaxed || ended->thread == this_thread().number, error::capture_wrong_thread);

  const bool is_complete = !ended->is_invalidated && ended->is_joined();
  if (is_complete && keeps_graph) ended->owns_graph = false;
  now.device().drop_capture(*ended);
  require(!ended->is_invalidated, error::capture_invalidated);
  require(is_complete, error::capture_unjoined);
  return {ended->built->number};
}

/// The stream's capture, even an invalidated one, or null. Asking invalidates none.
[[nodiscard]] inline std::shared_ptr<capture> query_capture(call& now, const stream& queue) {
  for (const auto [number, each] : now.device().captures) {
    require(!now.is_legacy(queue) || !each.has_blocking_stream, error::capture_implicit);
  }
  return queue.capturing.lock();
}

}  // namespace ktest::detail::sim::device
