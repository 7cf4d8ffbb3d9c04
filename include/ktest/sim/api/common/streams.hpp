// Streams, events, host functions and stream capture.
#pragma once

#include <memory>

#include <ktest/sim/api/common/basics.hpp>
#include <ktest/sim/device/ordering.hpp>

namespace ktest::detail::sim::api::common {

inline void destroy_stream(call& now, stream_handle handle) { now.device().destroy_stream(handle); }

inline void get_stream_priority(call& now, stream_handle handle, int* result) {
  given(result) = now.find_stream(handle)->priority;
}

inline void get_stream_id(call& now, stream_handle handle, unsigned long long* result) {
  given(result) = now.find_stream(handle)->number;
}

inline void get_stream_device(call& now, stream_handle handle, int* result) {
  static_cast<void>(now.find_stream(handle));
  given(result) = 0;
}

inline void synchronize_stream(call& now, stream_handle handle) { now.wait_for(unfinished_work(now, handle)); }

using host_function_pointer = void (*)(void* data);

[[nodiscard]] inline host_work host_function(host_function_pointer function, void* data) {
  require(function != nullptr);
  const auto invoke = [](const host_work& self, error) {
    reinterpret_cast<host_function_pointer>(self.function)(self.data);
  };
  return {invoke, reinterpret_cast<void (*)()>(function), data};
}

inline void launch_host_function(call& now, stream_handle handle, host_function_pointer function, void* data) {
  const host_work what = host_function(function, data);
  now.submit(*now.use_stream(handle), what);
}

inline void destroy_event(call& now, event_handle handle) { now.device().events.remove(handle); }

inline void synchronize_event(call& now, event_handle handle) {
  now.wait_for({now.device().events.at(handle)->last_record()});
}

inline void begin_new_capture(call& now, stream_handle handle, capture_mode mode) {
  begin_capture(now, handle, mode, nullptr, {});
}

inline void finish_capture(call& now, stream_handle handle, graph_handle* result) {
  if (result != nullptr) *result = nullptr;
  graph_handle built = end_capture(now, handle, result != nullptr);
  if (result != nullptr) *result = built;
}

/// In the legacy stream even work that does nothing orders the blocking streams.
inline void take_place_in_stream(call& now, stream& queue) {
  if (!queue.active_capture()) now.submit(queue, work());
}

}  // namespace ktest::detail::sim::api::common
