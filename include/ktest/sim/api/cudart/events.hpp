// Events.
#pragma once

#include <memory>

#include <ktest/sim/api/common/streams.hpp>
#include <ktest/sim/api/cudart/errors.hpp>
#include <ktest/sim/device/ordering.hpp>

namespace ktest::detail::sim::api::cudart {

inline void create_event_with_flags(call& now, cudaEvent_t* result, unsigned flags) {
  require_only(flags, cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess);
  require(result != nullptr && ((flags & cudaEventInterprocess) == 0 || (flags & cudaEventDisableTiming) != 0));
  const auto made = std::make_shared<event>(event{(flags & cudaEventDisableTiming) == 0, now.site()});
  *result = now.device().events.add(made, made->number);
}

inline void create_event(call& now, cudaEvent_t* result) { create_event_with_flags(now, result, cudaEventDefault); }

inline void record_event_with_flags(call& now, cudaEvent_t handle, cudaStream_t in, unsigned flags) {
  require_only(flags, cudaEventRecordExternal);
  record_event(now, handle, in, flags != 0);
}

inline void record_plain_event(call& now, cudaEvent_t handle, cudaStream_t in) {
  record_event_with_flags(now, handle, in, cudaEventRecordDefault);
}

inline void make_stream_wait(call& now, cudaStream_t in, cudaEvent_t handle, unsigned flags) {
  require_only(flags, cudaEventWaitExternal);
  wait_for_event(now, in, handle, flags != 0);
}

inline cudaError_t query_event(call& now, cudaEvent_t handle) {
  return now.poll({now.device().events.at(handle)->last_record()}) ? cudaSuccess : cudaErrorNotReady;
}

inline cudaError_t get_elapsed_time(call& now, float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return time_between(now, start, end, given(milliseconds)) ? cudaSuccess : cudaErrorNotReady;
}

}  // namespace ktest::detail::sim::api::cudart
