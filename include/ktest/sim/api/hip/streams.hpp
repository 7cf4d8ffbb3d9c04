// The calls for streams, events and stream capture that take HIP's own flags and give its own results.
#pragma once

#include <algorithm>
#include <memory>
#include <utility>

#include <ktest/sim/api/common/streams.hpp>
#include <ktest/sim/api/hip/errors.hpp>

namespace ktest::detail::sim::api::hip {

inline constexpr int least_priority = 1;
inline constexpr int greatest_priority = -1;

inline void get_priority_range(call&, int* least, int* greatest) {
  if (least != nullptr) *least = least_priority;
  if (greatest != nullptr) *greatest = greatest_priority;
}

inline void create_stream_with_priority(call& now, stream_handle* result, unsigned flags, int priority) {
  require_only(flags, hipStreamNonBlocking);
  require(result != nullptr);
  *result = now.device().add_stream(flags == hipStreamDefault, std::clamp(priority, greatest_priority, least_priority),
                                    now.site());
}

inline void create_stream_with_flags(call& now, stream_handle* result, unsigned flags) {
  create_stream_with_priority(now, result, flags, 0);
}
inline void create_stream(call& now, stream_handle* result) { create_stream_with_flags(now, result, hipStreamDefault); }

inline void get_stream_flags(call& now, stream_handle handle, unsigned* result) {
  given(result) = now.find_stream(handle)->is_blocking() ? hipStreamDefault : hipStreamNonBlocking;
}

inline int device_of_stream(call& now, stream_handle handle) {
  static_cast<void>(now.find_stream(handle));
  return 0;
}

[[nodiscard]] inline hipError_t readiness(bool is_done) { return is_done ? hipSuccess : hipErrorNotReady; }

inline hipError_t query_stream(call& now, stream_handle handle) {
  return readiness(now.poll(unfinished_work(now, handle)));
}

inline void add_callback(call& now, stream_handle handle, hipStreamCallback_t callback, void* data, unsigned flags) {
  require(callback != nullptr && flags == 0);
  const std::shared_ptr<stream> queue = now.use_stream(handle);
  queue->forbid_capture();
  const auto invoke = [](const host_work& self, error status) {
    reinterpret_cast<hipStreamCallback_t>(self.function)(static_cast<hipStream_t>(self.stream), to_hip(status),
                                                         self.data);
  };
  now.submit(*queue, host_work{invoke, reinterpret_cast<void (*)()>(callback), data, handle, true});
}

inline void create_event_with_flags(call& now, event_handle* result, unsigned flags) {
  require(result != nullptr && ((flags & hipEventInterprocess) == 0 || (flags & hipEventDisableTiming) != 0));
  const auto made = std::make_shared<event>(event{(flags & hipEventDisableTiming) == 0, now.site()});
  *result = now.device().events.add(made, made->number);
}

inline void create_event(call& now, event_handle* result) { create_event_with_flags(now, result, hipEventDefault); }
inline void record_plain_event(call& now, event_handle handle, stream_handle in) {
  record_event(now, handle, in, false);
}

inline void make_stream_wait(call& now, stream_handle in, event_handle handle, unsigned flags) {
  require(flags == 0);
  wait_for_event(now, in, handle, false);
}

inline hipError_t query_event(call& now, event_handle handle) {
  return readiness(now.poll({now.device().events.at(handle)->last_record()}));
}

inline hipError_t get_elapsed_time(call& now, float* milliseconds, event_handle start, event_handle end) {
  return readiness(time_between(now, start, end, given(milliseconds)));
}

inline void exchange_capture_mode(call&, capture_mode* mode) {
  require(given(mode) <= capture_mode::relaxed);
  std::swap(this_thread().mode, *mode);
}

inline void get_capture(call& now, stream_handle handle, hipStreamCaptureStatus* status, unsigned long long* id) {
  const std::shared_ptr<capture> current = query_capture(now, *now.find_stream(handle));
  given(status) = !current                  ? hipStreamCaptureStatusNone
                  : current->is_invalidated ? hipStreamCaptureStatusInvalidated
                                            : hipStreamCaptureStatusActive;
  if (current && id != nullptr) *id = current->number;
}

inline void get_capture_status(call& now, stream_handle handle, hipStreamCaptureStatus* status) {
  get_capture(now, handle, status, nullptr);
}

}  // namespace ktest::detail::sim::api::hip
